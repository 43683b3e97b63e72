package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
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
	companions memo.Map[string, *pack.Tarball]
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

// install installs a tarball for a Pi, once for all that ask with the same way.
func (in *installer) install(ctx context.Context, tarball *pack.Tarball, ready *readyPi, way string) (*installed, error) {
	// A script can call pi, and Pis are known to agree only on how they install a tarball.
	if tarball.Repository != "" || hasInstallScript(tarball.Manifest) {
		way += ready.Entry
	}
	return in.installs.Get(ctx, installKey{tarball, way}, func() (*installed, error) {
		source := sandbox.Source{Name: tarball.Manifest.Name, Tarball: tarball.Path, Repository: tarball.Repository, Commit: tarball.Commit}
		registry := sandbox.Registry{Npmrc: in.npm.Npmrc(), Env: in.npm.Env(), Read: in.npm.Files(), CacheDir: in.npm.CacheDir, Offline: in.v.Offline}
		options := sandbox.InstallOptions{Runtime: ready.runtime, Registry: registry, Way: way, Timeout: installTimeouts * in.timeout()}
		if tarball != in.tarball {
			options.Way += tarball.Integrity
		}
		result := &installed{}
		var err error
		result.phase, err = in.work(ctx, stageInstall, "install", ready.Version, func() (ok bool, err error) {
			result.install, result.fault, err = in.installWithSiblings(ctx, source, options)
			return result.install != nil, err
		})
		return result, err
	})
}

// installWithSiblings runs `pi install`, against a registry that has the package's unpublished siblings.
func (in *installer) installWithSiblings(ctx context.Context, source sandbox.Source, options sandbox.InstallOptions) (*sandbox.Install, *report.Finding, error) {
	if len(in.siblings.Unpublished) == 0 || source.Tarball != in.tarball.Path {
		return in.slot.Install(ctx, source, options)
	}
	registry, err := sibling.Serve(ctx, in.npm, in.siblings.Unpublished, in.v.Offline)
	if err != nil {
		return nil, nil, err
	}
	defer registry.Close()
	options.Registry.Npmrc, options.Registry.Offline = registry.Npmrc(), false
	install, finding, err := in.slot.Install(ctx, source, options)
	if fault := registry.Err(); fault != nil {
		return nil, nil, errors.Join(ctx.Err(), fault)
	}
	return install, finding, err
}

func hasInstallScript(manifest *pack.Manifest) bool {
	return slices.ContainsFunc([]string{"preinstall", "install", "postinstall"}, func(name string) bool { return manifest.Scripts[name] != "" })
}

// companion installs another package for a scenario. Its faults are not the verified package's.
func (in *installer) companion(ctx context.Context, spec string, ready *readyPi) (*sandbox.Install, error) {
	tarball, err := in.companions.Get(ctx, spec, func() (*pack.Tarball, error) { return in.packCompanion(ctx, spec) })
	if err != nil {
		return nil, err
	}
	result, err := in.install(ctx, tarball, ready, ready.way)
	if err != nil {
		return nil, err
	}
	if result.fault != nil {
		return nil, unusableCompanion(spec, *result.fault)
	}
	// Nothing checks afterwards whether a companion wrote to its folder, so it is never shared.
	return result.install.For(ready.runtime).Unshared(), nil
}

func (in *installer) packCompanion(ctx context.Context, spec string) (tarball *pack.Tarball, err error) {
	member := &workspace.Member{Dir: spec}
	if strings.HasPrefix(spec, "npm:") {
		member = &workspace.Member{Spec: spec}
	} else if pack.IsArchive(spec) {
		member = &workspace.Member{File: spec}
	}
	_, err = in.work(ctx, stagePack, "pack a companion", "", func() (ok bool, err error) {
		var faults []report.Finding
		if tarball, faults, err = in.packMember(ctx, member, config.Package{}); tarball == nil && err == nil {
			err = unusableCompanion(spec, faults[0])
		}
		return true, err
	})
	return tarball, err
}

func unusableCompanion(spec string, fault report.Finding) error {
	return fmt.Errorf("the companion %s cannot be installed: %s\n  fix: run `piverify %[1]s` to see why", spec, fault.Message)
}
