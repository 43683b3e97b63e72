package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/build"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// A key is a list of the things that a result depends on.
type key struct {
	parts []string
	err   error
}

func (k *key) add(values ...any) { k.parts = append(k.parts, fmt.Sprintf("%#v", values)) }

func (k *key) addDigest(digest string, err error) {
	k.add(digest)
	k.err = cmp.Or(k.err, err)
}

func (k *key) addPi(p *readyPi) {
	k.add(p.Version, p.Resolved, p.NodeVersion, p.NPMVersion, p.bun, fmt.Sprint(p.runtime.Protection))
}

// sum returns "" with an error.
func (k *key) sum() (string, error) {
	if k.err != nil {
		return "", k.err
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, k.parts))), nil
}

// passFile is the same for one package with the same flags, so that each pass takes the place of the last.
func (j *job) passFile() string {
	v, m := j.v, j.member
	var k key
	k.add(m.Dir, m.Spec, m.File, m.Target, v.Pi, v.Config, fmt.Sprint(v.Run), v.Strict, v.Offline, v.NoTour, v.Seed, v.Timeout, v.Node, v.Baseline)
	name, _ := k.sum() // It has no digest that could fail.
	return v.pis.PassFile(name)
}

// inputsKey covers what is known before anything is installed.
func (j *job) inputsKey() (string, error) {
	var k key
	k.addDigest(build.ID())
	k.add(j.tarball.Integrity, j.slot.Inherited(), j.config.Texts)
	for _, r := range j.runs {
		k.add(r.release.Version, r.advisory)
	}
	paths := configFiles(j.v.Config, j.member, j.config)
	slices.Sort(paths)
	companions := slicex.Map(j.companionSpecs(), fsx.Real)
	for _, path := range slices.Compact(paths) {
		// A companion counts as it is installed, and not with its whole checkout.
		if !slices.Contains(companions, path) {
			k.add(path)
			k.addDigest(fsx.Digest(path))
		}
	}
	return k.sum()
}

// companionSpecs returns the companions of the tour and of the selected scenarios.
func (j *job) companionSpecs() (specs []string) {
	for _, s := range append(slices.Clone(j.config.Playbook), scenario.Scenario{Shared: j.config.World}) {
		if s.Name == "" || j.v.selectsScenario(s.Name) {
			specs = slicex.AppendNew(specs, s.Whole().Companions...)
		}
	}
	return specs
}

// installsKey covers each Pi with its Node, and every file that was installed for it. So a dependency
// that was published since the last run changes it. A run that follows gets the same installs.
func (j *job) installsKey(ctx context.Context) (string, error) {
	var k key
	digested := map[string]bool{}
	for _, r := range j.runs {
		if err := r.getPi(ctx); err != nil {
			return "", err
		}
		k.addPi(r.pi)
		installs, err := r.everyInstall(ctx)
		if err != nil {
			return "", err
		}
		for _, install := range installs {
			if !digested[install.Dir] {
				k.addDigest(install.Digest())
			}
			digested[install.Dir] = true
		}
	}
	return k.sum()
}

var errNotInstalled = errors.New("the package does not install")

// everyInstall returns those of the package, its companions and its baseline.
func (r *piRun) everyInstall(ctx context.Context) (installs []*sandbox.Install, err error) {
	j := r.job
	parcels := []Parcel{j.own()}
	if r == j.newest() && j.baselineSpec() != "" {
		old, err := j.baselineParcel(ctx)
		if err == nil {
			parcels = append(parcels, old)
		} else if !errors.As(err, new(noBaseline)) {
			return nil, err
		}
	}
	for _, p := range parcels {
		result, err := j.installParcel(ctx, p, r.pi, r.pi.way)
		if err != nil || result.install == nil {
			return nil, cmp.Or(err, errNotInstalled)
		}
		installs = append(installs, result.install)
	}
	for _, spec := range j.companionSpecs() {
		companion, err := j.companion(ctx, spec, r.pi)
		if err != nil {
			return nil, err
		}
		installs = append(installs, companion)
	}
	return installs, nil
}
