package verdict

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

const (
	overruledNote = "The config silences or softens an error that stops further checks. It stands, since those did not run."
	// unexplained is the reason for work that ended early with nothing to blame. No rule should leave such a gap.
	unexplained = "the checks were cut short, and no finding says why\n  fix: please report this to piverify"
)

func decidePackage(p *evidence.Package, found []rules.Diagnostic, policy Policy) report.Package {
	result := report.Package{Name: p.Name, Version: p.Version, Dir: p.Dir, Target: p.Target, Cached: p.Cached}
	if p.Skip != "" {
		result.Status, result.Reason = report.Skipped, p.Skip
		return result
	}
	result.Phases, result.Notes = p.Phases, slices.Concat(p.Notes, coverageNotes(p), budgetNotes(p))
	result.Coverage, result.Unreached = coverage(p), unreached(p)
	result.Notes = append(result.Notes, unansweredNotes(p, result.Unreached.Blockers)...)
	result.NeedsPi = needsPi(p)
	if p.Manifest != "" {
		result.Tarball = &report.Tarball{Integrity: p.Integrity, Size: p.Size, Files: p.Files}
	}
	judged, silenced, overruled := applyPolicy(found, policy)
	earlier := policy.earlier(p.Name)
	earlier.Findings = withFolded(earlier.Findings, found)
	if markKnown(judged, policy.noNews(earlier.Findings)) {
		result.Notes = append(result.Notes, knownStandsNote)
	}
	shown := DropConsequences(judged, isError)
	result.Baseline = baseline(p, judged, policy)
	for _, d := range shown {
		result.Findings = append(result.Findings, d.Finding)
	}
	gone, notes := gone(p, earlier, found)
	result.Gone, result.Notes = gone, append(result.Notes, notes...)
	// One fault is one finding among the ignored too.
	for _, d := range slices.DeleteFunc(silenced, isConsequence(slices.Concat(judged, silenced), isError)) {
		result.Ignored = append(result.Ignored, d.Finding)
	}
	for _, r := range p.Runs {
		result.Runs = append(result.Runs, decideRun(r, onPi(judged, r.Pi), onPi(shown, r.Pi), policy))
		result.Notes = slicex.AppendNew(result.Notes, r.Notes...)
	}
	if slices.ContainsFunc(shown, func(d rules.Diagnostic) bool { return d.Halted && overruled[d.Rule] }) {
		result.Notes = append(result.Notes, overruledNote)
	}
	switch {
	case p.Trouble != "":
		result.Status, result.Reason = report.Errored, p.Trouble
	case !slices.ContainsFunc(p.Runs, func(r *evidence.Run) bool { return !r.Advisory }) && !slices.ContainsFunc(shown, func(d rules.Diagnostic) bool { return d.Fails(policy.Strict) }):
		result.Status, result.Reason = report.Errored, unexplained
	}
	return result
}

// applyPolicy keeps as an error whatever halted the checks, since silence would be a false pass.
// It also returns the rules for which it overruled the policy.
func applyPolicy(found []rules.Diagnostic, policy Policy) (judged, silenced []rules.Diagnostic, overruled map[report.RuleID]bool) {
	overruled = map[report.RuleID]bool{}
	for _, d := range found {
		d, kept := policy.apply(d)
		if d.Halted && (!kept || !isError(d)) {
			d.Severity, d.Reason, kept, overruled[d.Rule] = report.Error, "", true, true
		}
		if kept {
			judged = append(judged, d)
		} else {
			silenced = append(silenced, d)
		}
	}
	return judged, silenced, overruled
}

// onPi returns the diagnostics that hold for one Pi, which includes those that hold for all.
func onPi(found []rules.Diagnostic, pi string) []rules.Diagnostic {
	return slices.DeleteFunc(slices.Clone(found), func(d rules.Diagnostic) bool { return len(d.Pi) > 0 && !slices.Contains(d.Pi, pi) })
}
