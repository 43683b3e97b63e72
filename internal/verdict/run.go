package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/report"
)

// decideRun is given the run's diagnostics twice: all that the policy kept, and those of them that the report shows.
func decideRun(r *evidence.Run, judged, shown []rules.Diagnostic, policy Policy) report.Run {
	result := report.Run{Pi: r.Pi, Node: r.Node, Bun: r.Bun, Path: r.Path, NPM: r.NPM, Advisory: r.Advisory, Resolved: r.Resolved, Inventory: r.Inventory(), Phases: r.Phases, Open: r.Open}
	if policy.Source {
		result.Tour = stops(r, findingsByKey(judged, shown, 0))
	}
	// stop is the status of work that did not end.
	stop, reason := report.Failed, ""
	if trouble := cmp.Or(r.Trouble, rules.Denied(r.Traces)); trouble != "" || !slices.ContainsFunc(shown, policy.counts) {
		stop, reason = report.Errored, cmp.Or(trouble, unexplained)
	}
	if !r.Finished() && stop == report.Errored {
		result.Status, result.Reason = stop, reason
	}
	result.Stages = report.Stages{Install: report.Passed, Load: report.Passed, Checks: report.Passed}
	switch {
	case !r.Installed:
		result.Stages = report.Stages{Install: stop, Load: report.Skipped, Checks: report.Skipped}
	case !r.Started:
		result.Stages.Load, result.Stages.Checks = stop, report.Skipped
	case !r.Finished():
		result.Stages.Checks = stop
	case slices.ContainsFunc(shown, func(d rules.Diagnostic) bool { return d.Rule != report.SmokeFailed && policy.counts(d) }):
		result.Stages.Checks = report.Failed
	}
	for i, s := range r.Scenarios {
		failures := slices.DeleteFunc(slices.Clone(judged), func(d rules.Diagnostic) bool {
			return d.Scenario != i+1 || d.Known || !isError(d) && (d.Rule != report.SmokeFailed || !policy.counts(d))
		})
		result.Scenarios = append(result.Scenarios, decideScenario(s, failures))
		if policy.Source {
			result.Scenarios[i].Timeline = newChronicle(findingsByKey(judged, shown, i+1)).timeline(rules.Compared(s.Traces), s.Misses)
		}
	}
	return result
}

func decideScenario(s evidence.Scenario, failures []rules.Diagnostic) report.Scenario {
	result := report.Scenario{Name: s.Name, Status: report.Passed, Usage: s.Usage, DurationMS: s.DurationMS, Trace: s.Trace, Open: s.Open}
	switch {
	case s.Skip != "":
		result.Status, result.Reason = report.Skipped, s.Skip
		return result
	case s.Trouble != "":
		result.Status, result.Reason = report.Errored, s.Trouble
		return result
	case len(failures) > 0:
		result.Status = report.Failed
	case s.CutShort:
		result.Status, result.Reason = report.Errored, cmp.Or(rules.Denied(s.Traces), unexplained)
	}
	if result.Score = s.Score(); result.Status == report.Failed && result.Score < s.Threshold {
		result.Reason = fmt.Sprintf("its score of %.2f is below its threshold of %g", result.Score, s.Threshold)
	}
	if repeat := s.Plays; repeat.Times > 0 {
		result.Repeat = report.Repeat{Times: repeat.Times, Passed: repeat.Passed}
		if !repeat.Met() {
			result.Reason = fmt.Sprintf("it passed %d of %d times, below its pass rate of %g", repeat.Passed, repeat.Times, repeat.Rate)
		}
	}
	for _, g := range s.Guards {
		row := report.Guard{Name: g.Name, Line: g.Line, Status: report.Passed, Expected: g.Expected, Actual: g.Actual}
		if !g.Reached || !g.Held && slices.ContainsFunc(failures, func(d rules.Diagnostic) bool { return d.Name == g.Name && d.Line == g.Line }) {
			row.Status = report.Failed
		}
		result.Guards = append(result.Guards, row)
	}
	return result
}
