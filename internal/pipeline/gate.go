package pipeline

import (
	"context"
	"slices"

	"github.com/piverify/piverify/internal/monorepo/gate"
	"github.com/piverify/piverify/report"
)

// clearOut removes the last run's tarballs before anything is packed, unless they are this run's targets.
func (v *verifier) clearOut() error {
	if v.Out == "" {
		return nil
	}
	return gate.Clear(v.Out, v.Targets)
}

// shipped returns the verified packages that have a tarball, and the unpublished siblings that they need.
func (v *verifier) shipped() (all []*packing) {
	// A job that a Watcher has kept knows its siblings as members of an earlier run, which have no packing.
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

// writeOut fills the --out folder if the report is a pass.
func (v *verifier) writeOut(ctx context.Context, decided *report.Report) {
	if decided.ExitCode() != 0 {
		v.note("Nothing was written to %s, because not every package passed.", v.Out)
		return
	}
	var releases []gate.Release
	for _, p := range v.shipped() {
		published, err := v.resolver.IsPublished(ctx, p.member, p.tarball)
		if err != nil {
			v.note("%s is listed to be published, though the registry could not say whether it is already: %v", p.member.Name, err)
		}
		releases = append(releases, gate.Release{Tarball: p.tarball, Verified: v.isSelected(p.member), Published: published})
	}
	err := context.Cause(ctx)
	if err == nil {
		err = gate.Write(v.Out, releases)
	}
	if err != nil {
		v.observed.Trouble = err.Error()
		return
	}
	v.note("Wrote %s and its tarballs (%d) to %s.", gate.ListFile, len(releases), v.Out)
}
