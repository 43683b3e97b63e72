package pipeline

import (
	"context"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/monorepo/gate"
	"github.com/piverify/piverify/report"
)

// planWithOut is plan, and takes the last run's release out of the --out folder. Its list goes whatever
// comes of the plan. Its tarballs go only once the configs have shown which of them this run reads.
func (v *verifier) planWithOut(ctx context.Context) error {
	if v.Out == "" {
		return v.plan(ctx)
	}
	if err := gate.Withdraw(v.Out); err != nil {
		return err
	}
	if err := v.makeJobs(); err != nil {
		return err
	}
	if err := gate.Clear(v.Out, v.inputs()); err != nil { // --since would take those files for changes.
		return err
	}
	return v.narrow(ctx)
}

// shipped returns the verified packages that have a tarball, and the unpublished siblings that they need.
func (v *verifier) shipped() (all []*packing) {
	// A job that a Series has kept knows its siblings as members of an earlier run, which have no packing.
	add := func(p *packing) {
		if p != nil && p.tarball != nil && p.tarball.Path != "" && !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	for _, j := range v.selected() {
		for _, s := range j.siblings.Unpublished {
			add(v.packings[s.Member])
		}
		add(j.packing)
	}
	return all
}

// writeOut fills the --out folder if the report is a pass. Its only error is a *report.InputError.
func (v *verifier) writeOut(ctx context.Context, decided *report.Report) error {
	if decided.ExitCode() != 0 {
		v.note("Nothing was written to %s, because not every package passed.", v.Out)
		return nil
	}
	var releases []gate.Release
	for _, p := range v.shipped() {
		published, err := v.resolver.IsPublished(ctx, p.member, p.tarball)
		if err != nil && !p.tarball.Manifest.Private {
			v.note("%s is listed to be published, though the registry could not say whether it is already: %v", p.member.Name, err)
		}
		release := gate.Release{Tarball: p.tarball, Verified: v.isSelected(p.member), Published: published}
		if warning := release.RepositoryWarning(os.Getenv("GITHUB_REPOSITORY")); warning != "" {
			v.note("%s", warning)
		}
		releases = append(releases, release)
	}
	err := context.Cause(ctx)
	if err == nil {
		err = gate.Write(v.Out, releases, v.inputs())
	}
	switch {
	case isInput(err):
		return err
	case err != nil:
		v.observed.Trouble = err.Error()
	default:
		v.note("Wrote %s and its tarballs (%d) to %s.", gate.ListFile, len(releases), v.Out)
	}
	return nil
}
