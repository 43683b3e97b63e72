package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// installTimeouts is how many step timeouts an install gets, since it downloads.
const installTimeouts = 5

// An installKey is the same for runs that can share an install.
type installKey struct {
	tarball *pack.Tarball
	way     string
}

// installed is the result of one `pi install`: an install, or the finding that says why there is none.
type installed struct {
	install *sandbox.Install
	finding *report.Finding
	phase   report.Phase
}

// install installs a tarball for a Pi, once for all that ask with the same way.
func (j *job) install(ctx context.Context, tarball *pack.Tarball, ready *readyPi, way string) (*installed, error) {
	// A script can call pi, and Pis are known to agree only on how they install a tarball.
	if tarball.Repository != "" || hasInstallScript(tarball.Manifest) {
		way += ready.Entry
	}
	return j.installs.Get(ctx, installKey{tarball, way}, func() (*installed, error) {
		source := sandbox.Source{Name: tarball.Manifest.Name, Tarball: tarball.Path, Repository: tarball.Repository, Commit: tarball.Commit}
		options := sandbox.InstallOptions{Runtime: ready.runtime, Registry: j.registry(), Way: way, Timeout: installTimeouts * j.timeout()}
		if tarball != j.tarball {
			options.Way += tarball.Integrity
		}
		result := &installed{}
		var err error
		result.phase, err = j.work(ctx, stageInstall, "install", ready.Version, func() (ok bool, err error) {
			result.install, result.finding, err = j.installWithSiblings(ctx, source, options)
			return result.install != nil, err
		})
		if result.finding != nil {
			result.finding.Line = lineOf(cmp.Or(j.member.Manifest, tarball.Manifest), result.finding.Name)
		}
		return result, err
	})
}

// registry returns the install step's access to npm.
func (j *job) registry() sandbox.Registry {
	return sandbox.Registry{Npmrc: j.npm.Npmrc(), Env: j.npm.Env(), Read: j.npm.Files(), CacheDir: j.npm.CacheDir, Offline: j.v.Offline}
}

func hasInstallScript(manifest *pack.Manifest) bool {
	return slices.ContainsFunc([]string{"preinstall", "install", "postinstall"}, func(name string) bool { return manifest.Scripts[name] != "" })
}

// lineOf returns the line of the dependency or script with that name, or 0.
func lineOf(manifest *pack.Manifest, name string) int {
	for _, table := range []struct {
		key     string
		entries map[string]string
	}{
		{"dependencies", manifest.Dependencies},
		{"optionalDependencies", manifest.OptionalDependencies},
		{"peerDependencies", manifest.PeerDependencies},
		{"scripts", manifest.Scripts},
	} {
		if _, found := table.entries[name]; found {
			return manifest.Line(table.key, name)
		}
	}
	return 0
}

// companion installs another package for a scenario. Its faults are not the verified package's.
func (r *run) companion(ctx context.Context, spec string) (*sandbox.Install, error) {
	j := r.job
	tarball, err := j.companions.Get(ctx, spec, func() (*pack.Tarball, error) { return j.packCompanion(ctx, spec) })
	if err != nil {
		return nil, err
	}
	result, err := j.install(ctx, tarball, r.pi, r.pi.way)
	if err != nil {
		return nil, err
	}
	if result.finding != nil {
		return nil, unusableCompanion(spec, *result.finding)
	}
	// Nothing checks afterwards whether a companion wrote to its folder, so it is never shared.
	return result.install.For(r.pi.runtime).Unshared(), nil
}

func (j *job) packCompanion(ctx context.Context, spec string) (tarball *pack.Tarball, err error) {
	member := &workspace.Member{Dir: spec}
	if strings.HasPrefix(spec, "npm:") {
		member = &workspace.Member{Spec: spec}
	} else if pack.IsArchive(spec) {
		member = &workspace.Member{File: spec}
	}
	_, err = j.work(ctx, stagePack, "pack a companion", "", func() (ok bool, err error) {
		var findings []report.Finding
		if tarball, findings, err = j.packMember(ctx, member, config.Package{}); tarball == nil && err == nil {
			err = unusableCompanion(spec, findings[0])
		}
		return true, err
	})
	return tarball, err
}

func unusableCompanion(spec string, finding report.Finding) error {
	return fmt.Errorf("the companion %s cannot be installed: %s\n  fix: run `piverify %[1]s` to see why", spec, finding.Message)
}
