package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/piverify/piverify/internal/compat"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/report"
)

// Compat finds the Pi releases on which the one package of the targets passes.
// Each round of the search is a Run. As there, the only error is a *report.InputError.
func Compat(ctx context.Context, options Options) (compat.Result, error) {
	options.Baseline = "false" // An upgrade says nothing of which Pis the package works on.
	v := newVerifier(options)
	defer v.cleanUp(ctx)
	member, releases, err := v.planCompat(ctx)
	s := &compatSearch{options: options, name: member.Name, version: member.Version}
	var found []compat.Release
	if err == nil {
		found, err = compat.Search(ctx, versionsOf(releases), hints(member, releases), s.try)
	}
	if isInput(err) {
		return compat.Result{}, err
	}
	result := compat.Conclude(found, cmp.Or(context.Cause(ctx), err))
	var secrets mask.Set
	secrets.Add(v.observed.Credentials...)
	result.Name, result.Version, result.Reason = s.name, s.version, secrets.Text(result.Reason)
	for i, release := range found {
		// Pi's name on npm has changed, and only the later one has the later versions.
		if release.Status == report.Passed && result.Range != "" {
			result.Peer = releases[i].Package
		}
	}
	return result, nil
}

// planCompat returns a member even with an error.
func (v *verifier) planCompat(ctx context.Context) (*workspace.Member, []toolchain.Release, error) {
	j, err := v.planOne(ctx, "compat searches for")
	if j == nil {
		return &workspace.Member{}, nil, err
	} else if err != nil {
		return j.member, nil, err
	}
	releases, err := v.pis.Releases(ctx)
	return j.member, releases, err
}

func versionsOf(releases []toolchain.Release) []string {
	versions := make([]string, len(releases))
	for i, release := range releases {
		versions[i] = release.Version
	}
	return versions
}

// hints returns the likely edges: where Pi changed its name, and the releases
// that the package is declared for and developed against.
func hints(member *workspace.Member, releases []toolchain.Release) []string {
	var versions []string
	if i := slices.IndexFunc(releases, func(r toolchain.Release) bool { return r.Package != releases[0].Package }); i >= 0 {
		versions = append(versions, releases[i].Version)
	}
	if m := member.Manifest; m != nil {
		versions = slices.Concat(versions, toolchain.Claimed(releases, m.PeerDependencies), toolchain.Claimed(releases, m.DevDependencies))
	}
	return versions
}

// A compatSearch runs the rounds, and learns the package's name from its tarball.
type compatSearch struct {
	options       Options
	name, version string
}

func (s *compatSearch) try(ctx context.Context, versions []string) ([]compat.Release, error) {
	s.options.Pi = versions
	result, err := Run(ctx, s.options)
	if err != nil {
		return nil, err
	}
	verified := result.Report
	i := slices.IndexFunc(verified.Packages, func(p report.Package) bool { return p.Status != report.Skipped })
	if i < 0 {
		return nil, errors.New(cmp.Or(verified.Reason, "the package was skipped"))
	}
	p := verified.Packages[i]
	s.name, s.version = p.Name, p.Version
	failures := slices.DeleteFunc(p.Findings, func(f report.Finding) bool { return !f.Fails(s.options.Strict) })
	switch {
	case len(p.Runs) == len(versions):
		releases := releasesOf(p.Runs, failures)
		if p.NeedsPi != nil {
			releases[len(releases)-1].NeedsPi = p.NeedsPi.Version
		}
		return releases, nil
	case p.Status == report.Failed:
		return nil, &compat.PackageFault{Findings: failures}
	}
	return nil, errors.New(cmp.Or(p.Reason, verified.Reason))
}

func releasesOf(runs []report.Run, failures []report.Finding) []compat.Release {
	releases := make([]compat.Release, len(runs))
	for i, run := range runs {
		releases[i] = compat.Release{Pi: run.Pi, Status: run.Status, Reason: run.Reason}
		for _, f := range failures {
			if slices.Contains(f.Pi, run.Pi) {
				f.Pi = []string{run.Pi}
			} else if len(f.Pi) > 0 {
				continue
			}
			releases[i].Findings = append(releases[i].Findings, f)
		}
	}
	return releases
}
