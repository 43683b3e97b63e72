package verdict

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/report"
)

const (
	overruledNote = "The config silences or softens an error that stops further checks. It stands, since those did not run."
	// unexplained is the reason for work that ended early with nothing to blame. No rule should leave such a gap.
	unexplained = "the checks were cut short, and no finding says why\n  fix: please report this to piverify"
)

func decidePackage(p *evidence.Package, found []rules.Diagnostic, policy Policy) report.Package {
	result := report.Package{Name: p.Name, Version: p.Version, Dir: p.Dir, Target: p.Target}
	if p.Skip != "" {
		result.Status, result.Reason = report.Skipped, p.Skip
		return result
	}
	result.Phases, result.Notes, result.Unreached = p.Phases, slices.Clone(p.Notes), unreached(p)
	result.NeedsPi = needsPi(p)
	if p.Manifest != "" {
		result.Tarball = &report.Tarball{Integrity: p.Integrity, Size: p.Size, Files: p.Files}
	}
	judged, overruled := applyPolicy(found, policy)
	shown := DropConsequences(judged, isError)
	for _, d := range shown {
		result.Findings = append(result.Findings, d.Finding)
	}
	for _, r := range p.Runs {
		result.Runs = append(result.Runs, decideRun(r, onPi(judged, r.Pi), onPi(shown, r.Pi), policy))
		result.Notes = appendNew(result.Notes, r.Notes...)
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
func applyPolicy(found []rules.Diagnostic, policy Policy) (judged []rules.Diagnostic, overruled map[report.RuleID]bool) {
	overruled = map[report.RuleID]bool{}
	for _, d := range found {
		d, kept := policy.apply(d)
		if d.Halted && (!kept || !isError(d)) {
			d.Severity, kept, overruled[d.Rule] = report.Error, true, true
		}
		if kept {
			judged = append(judged, d)
		}
	}
	return judged, overruled
}

// onPi returns the diagnostics that hold for one Pi, which includes those that hold for all.
func onPi(found []rules.Diagnostic, pi string) []rules.Diagnostic {
	return slices.DeleteFunc(slices.Clone(found), func(d rules.Diagnostic) bool { return len(d.Pi) > 0 && !slices.Contains(d.Pi, pi) })
}

// unreached lists what loaded on some Pi and ran on none.
func unreached(p *evidence.Package) (u report.Unreached) {
	var reached []evidence.Reached
	for _, r := range p.Runs {
		if inventory := r.Inventory(); inventory != nil {
			u.Tools, u.Commands = appendNew(u.Tools, inventory.Tools...), appendNew(u.Commands, inventory.Commands...)
			u.Terminal = u.Terminal || len(inventory.Extensions) > 0
		}
		reached = append(reached, r.Reached)
		for _, s := range r.Scenarios {
			reached = append(reached, s.Reached)
		}
	}
	for _, ran := range reached {
		u.Tools, u.Commands, u.Terminal = without(u.Tools, ran.Tools), without(u.Commands, ran.Commands), u.Terminal && !ran.Terminal
	}
	return u
}

// without returns the other names, sorted, or nil.
func without(names, these []string) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(these, name) })))
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
