package pipeline

import (
	"context"
	"slices"

	"github.com/piverify/piverify/inspect"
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
func (v *verifier) shipped() []*job {
	var jobs []*job
	for _, j := range v.selected() {
		for _, s := range j.siblings.Unpublished {
			jobs = append(jobs, v.jobOf(s.Member))
		}
		jobs = append(jobs, j)
	}
	seen := map[*job]bool{}
	return slices.DeleteFunc(jobs, func(j *job) bool {
		repeated := seen[j]
		seen[j] = true
		return repeated || j.tarball == nil || j.tarball.Path == ""
	})
}

// screenSiblings keeps a secret from leaving in a tarball that the gate writes and nothing has verified.
func (v *verifier) screenSiblings() {
	if v.Out == "" {
		return
	}
	for _, j := range v.shipped() {
		if j.started {
			continue
		}
		for _, f := range j.judge(inspect.New(inspect.Package{Tarball: j.tarball, Checkout: j.member.Dir}).Tarball(), false) {
			if f.Rule == report.SecretPacked {
				f.Message, f.Packages = "In the sibling "+j.member.Name+": "+f.Message, []string{j.member.Name}
				f.File, f.Source = j.member.Target+"/"+f.File, ""
				v.report.Findings = append(v.report.Findings, f)
			}
		}
	}
}

// writeOut fills the --out folder if the concluded report is a pass.
func (v *verifier) writeOut(ctx context.Context) {
	if v.Out == "" {
		return
	}
	if v.report.ExitCode() != 0 {
		v.note("Nothing was written to %s, because not every package passed.", v.Out)
		return
	}
	var releases []gate.Release
	for _, j := range v.shipped() {
		published, err := v.resolver.IsPublished(ctx, j.member, j.tarball)
		if err != nil {
			v.note("%s is listed to be published, though the registry could not say whether it is already: %s", j.member.Name, v.secrets.Text(err.Error()))
		}
		releases = append(releases, gate.Release{Tarball: j.tarball, Verified: j.started, Published: published})
	}
	err := context.Cause(ctx)
	if err == nil {
		err = gate.Write(v.Out, releases)
	}
	if err != nil {
		v.report.Status, v.report.Reason = report.Errored, err.Error()
		return
	}
	v.note("Wrote %s and its tarballs (%d) to %s.", gate.ListFile, len(releases), v.Out)
}
