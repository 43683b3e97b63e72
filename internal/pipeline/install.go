package pipeline

import (
	"context"
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// installTimeouts is how many step timeouts an install gets, since it downloads.
const installTimeouts = 5

// An installer installs one package and its companions, once for all the Pis that install alike.
type installer struct {
	*packing
	siblings   sibling.Set
	installs   memo.Map[installKey, *installed]
	companions memo.Map[string, Parcel]
}

// A Parcel is a tarball with what it needs from its monorepo.
type Parcel struct {
	Tarball  *pack.Tarball
	Siblings sibling.Set
}

// An installKey is the same for runs that can share an install.
type installKey struct {
	tarball *pack.Tarball
	way     string
}

// installed is the result of one `pi install`: an install, or the fault that says why there is none.
type installed struct {
	install *sandbox.Install
	fault   *report.Finding
	phase   report.Phase
}

// prepare packs the package and finds out what it gets from its monorepo.
func (in *installer) prepare(ctx context.Context) (err error) {
	if err = in.pack(ctx); err == nil && in.tarball != nil {
		in.siblings, err = in.v.resolver.Resolve(ctx, in.member, in.tarball)
	}
	return err
}

func (in *installer) canInstall() bool { return in.tarball != nil && !in.siblings.Blocked() }

// install installs the package for a Pi, once for all that ask with the same way.
func (in *installer) install(ctx context.Context, ready *readyPi, way string) (*installed, error) {
	return in.installParcel(ctx, in.own(), ready, way)
}

func (in *installer) own() Parcel { return Parcel{in.tarball, in.siblings} }

func (in *installer) installParcel(ctx context.Context, p Parcel, ready *readyPi, way string) (*installed, error) {
	// A script can call pi, and Pis are known to agree only on how they install a tarball.
	if p.Tarball.Repository != "" || len(evidence.Manifest(p.Tarball.Manifest.Raw).InstallScripts()) > 0 {
		way += ready.Entry
	}
	return in.installs.Get(ctx, installKey{p.Tarball, way}, func() (*installed, error) {
		options := in.installOptions(ready, way, p)
		if p.Tarball != in.tarball {
			options.Way += p.Tarball.Integrity
		}
		var result installed
		phase, err := in.work(ctx, rankInstall, "install", ready.Version, func() (ok bool, err error) {
			if in.v.cachesPasses && !in.v.mustRun() && len(p.Siblings.Unpublished) == 0 {
				result.install, result.fault, err = in.slot.InstallOrReuse(ctx, p.Tarball.Integrity, p.Source(), options)
			} else {
				result.install, result.fault, err = in.v.watcher.Install(ctx, in.slot, p, options)
			}
			return result.install != nil, err
		})
		result.phase = phase
		return &result, err
	})
}

// Source returns what Pi is asked to install.
func (p Parcel) Source() sandbox.Source {
	tarball := p.Tarball
	return sandbox.Source{Name: tarball.Manifest.Name, Tarball: tarball.Path, Repository: tarball.Repository, Commit: tarball.Commit}
}

func (in *installer) installOptions(ready *readyPi, way string, p Parcel) sandbox.InstallOptions {
	registry := sandbox.Registry{Npmrc: in.npm.Npmrc(), Env: in.npm.Env(), Read: in.npm.Files(), CacheDir: in.npm.CacheDir, Offline: in.v.Offline}
	options := sandbox.InstallOptions{Runtime: ready.runtime, Registry: registry, Way: way, Timeout: installTimeouts * in.timeout()}
	manifest := p.Tarball.Manifest
	if profile := host.OfPackage(manifest.Raw, p.Tarball.Files); !profile.LoadedByPi() {
		var settings any // A companion gets its defaults.
		if manifest.Name == in.tarball.Manifest.Name {
			settings = in.config.Plugin.Config
		}
		options.Plugin = &sandbox.Plugin{Peers: profile.Peers(manifest.Raw), Extension: profile.Extension(manifest.Name, settings)}
	}
	for _, s := range p.Siblings.Unpublished {
		options.Unpublished = append(options.Unpublished, s.Tarball.Path)
	}
	return options
}

// companion installs another package for a scenario. Its faults are not the verified package's.
func (in *installer) companion(ctx context.Context, spec string, ready *readyPi) (*sandbox.Install, error) {
	p, err := in.companions.Get(ctx, spec, func() (Parcel, error) { return in.packCompanion(ctx, spec) })
	if err != nil {
		return nil, err
	}
	result, err := in.installParcel(ctx, p, ready, ready.way)
	if err != nil {
		return nil, err
	}
	if result.fault != nil {
		return nil, unusableCompanion(spec, *result.fault)
	}
	// Nothing checks afterwards whether a companion wrote to its folder, so it is never shared.
	return result.install.For(ready.runtime).Unshared(), nil
}

func (in *installer) packCompanion(ctx context.Context, spec string) (p Parcel, err error) {
	member := &workspace.Member{Dir: spec}
	if strings.HasPrefix(spec, "npm:") {
		member = &workspace.Member{Spec: spec}
	} else if pack.IsArchive(spec) {
		member = &workspace.Member{File: spec}
	}
	for other, packing := range in.v.packings {
		if other.Workspace != nil && other.Dir == fsx.Real(spec) {
			return packing.asCompanion(ctx, spec)
		}
	}
	_, err = in.work(ctx, rankPack, "pack a companion", "", func() (ok bool, err error) {
		var faults []report.Finding
		if p.Tarball, faults, err = in.packOnce(ctx, member, config.Package{}); p.Tarball == nil && err == nil {
			err = unusableCompanion(spec, faults[0])
		}
		return true, err
	})
	return p, err
}

// asCompanion returns a member of a monorepo as it is itself verified, with its unpublished siblings.
func (p *packing) asCompanion(ctx context.Context, spec string) (Parcel, error) {
	if err := p.pack(ctx); err != nil {
		return Parcel{}, err
	}
	if p.tarball == nil {
		return Parcel{}, unusableCompanion(spec, p.faults[0])
	}
	siblings, err := p.v.resolver.Resolve(ctx, p.member, p.tarball)
	return Parcel{p.tarball, siblings}, err
}

func unusableCompanion(spec string, fault report.Finding) error {
	return fmt.Errorf("the companion %s cannot be installed: %s\n  fix: run `piverify %[1]s` to see why", spec, fault.Message)
}
