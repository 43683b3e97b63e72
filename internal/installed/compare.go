package installed

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func isError(f report.Finding) bool { return f.Severity == report.Error }

// allFindings includes those that the package's comments silence, which break it for the user all the same.
func allFindings(p report.Package) []report.Finding { return slices.Concat(p.Findings, p.Ignored) }

// news returns the findings that the other Pi has, and that the present one has not among the earlier, or only as a doubt.
func (u *upgrade) news(findings, earlier []report.Finding) (news []report.Finding) {
	for _, f := range findings {
		hadIt := slices.ContainsFunc(earlier, func(old report.Finding) bool {
			return old.ID == f.ID && slices.Contains(old.Pi, u.from.Version) && (isError(old) || !isError(f))
		})
		if slices.Contains(f.Pi, u.to.Version) && !hadIt {
			f.Pi, f.Reason, f.Repeat = []string{u.to.Version}, "", ""
			news = append(news, f)
		}
	}
	return news
}

// newlyBroken returns a report on the other Pi alone, with only what the present one does not show.
func (u *upgrade) newlyBroken(both pipeline.Result) *report.Report {
	whole := both.Report
	result := &report.Report{
		Confined: whole.Confined, Findings: u.news(whole.Findings, whole.Findings),
		Notes: []string{fmt.Sprintf("This shows only what Pi %s breaks and your Pi %s does not.", u.to.Version, u.from.Version)},
	}
	if both.Evidence.Trouble != "" {
		result.Status, result.Reason = report.Errored, whole.Reason
	}
	for i, p := range whole.Packages {
		result.Packages = append(result.Packages, u.compare(p, both.Evidence.Packages[i], p))
	}
	return result
}

// compare returns how a package fares on the other Pi, beside how an earlier result has it on the present one.
func (u *upgrade) compare(p report.Package, seen *evidence.Package, earlier report.Package) report.Package {
	result := report.Package{Name: p.Name, Findings: u.news(allFindings(p), allFindings(earlier))}
	if p.Version != noVersion {
		result.Version = p.Version
	}
	if trouble := slicex.First(earlier.Runs, func(run report.Run) bool { return run.Status == report.Errored && run.Pi == u.from.Version }); trouble.Reason != "" {
		return report.Package{Name: result.Name, Version: result.Version, Status: report.Errored, Reason: trouble.Reason}
	}
	run := slicex.First(p.Runs, func(run report.Run) bool { return run.Pi == u.to.Version })
	finished := slices.ContainsFunc(seen.Runs, func(r *evidence.Run) bool { return r.Pi == u.to.Version && r.Finished() })
	switch breaks := slices.ContainsFunc(result.Findings, isError); {
	case breaks:
	case finished:
		run.Status, run.Stages.Checks = report.Passed, report.Passed
	default:
		cause := "it does not work in the sandbox on your present Pi either: " + slicex.First(p.Findings, isError).Message
		result.Status, result.Reason = report.Errored, cmp.Or(run.Reason, p.Reason, cause)
		return result
	}
	run.Phases = nil
	result.Runs = []report.Run{run}
	return result
}
