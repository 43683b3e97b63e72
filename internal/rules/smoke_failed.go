package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "smoke-failed", Severity: report.Error,
			Summary:     "A scenario or a guard did not hold.",
			Explanation: "The finding points at the line of piverify.yaml, and shows what was expected above what happened.",
			Example:     "- calls: greet\n  with: {name: Ada}\n  expect: {text: Hello Ada}    # and the tool says Goodbye Ada",
			Fix:         "Correct the package or the scenario. `--run NAME --keep` runs it alone and keeps its sandbox.",
		},
		Needs:    []evidence.Kind{evidence.OfScenarios},
		CheckRun: checkScenarios,
	})
}

func checkScenarios(r run) (found []Diagnostic) {
	for i, s := range r.Scenarios {
		for _, miss := range s.Unforgiven() {
			d := diagnostic(fmt.Sprintf("In the scenario %q, %s.", s.Name, miss.What), miss.Fix).about(s.Name)
			if miss.Guard != "" {
				d = diagnostic(fmt.Sprintf("The guard %q did not hold.", miss.Guard), miss.Fix).about(miss.Guard)
			}
			d.Expected, d.Actual, d.Detail, d.Scenario = miss.Expected, miss.Actual, withScreen(miss.Detail, miss.Screen), i+1
			if d.Key, d.Whole = miss.Key(), miss.Whole; miss.Console != "" {
				d.Detail = strings.TrimSpace(d.Detail + "\nThe package printed:\n" + miss.Console)
			}
			// If Pi died, that is what cut the scenario short.
			d.Halted = s.CutShort && !s.Traces.Died()
			found = append(found, withCause(r, d.at(s.File, miss.Line), s, miss))
		}
	}
	return found
}

// withCause adds what the traces say of a miss: the hook, tool or command that did not return, and what the sandbox had refused.
func withCause(r run, d Diagnostic, s evidence.Scenario, miss evidence.Miss) Diagnostic {
	traces := s.Traces[:cmp.Or(miss.Trace, len(s.Traces))]
	var denials []evidence.Denial
	for _, t := range traces {
		denials = append(denials, slicex.Filter(t.Effects.Denials, func(d evidence.Denial) bool { return d.Grant != "" && !d.Anyway })...)
		for _, e := range t.Errors {
			if e.Denial != nil && e.Went != evidence.Caught {
				denials = append(denials, *e.Denial)
			}
		}
	}
	if len(denials) > 0 {
		d.Fix = denialAdvice(denials[len(denials)-1]) + " If that is not the cause, " + d.Fix
	} else {
		d = withProgramDenial(r, d, miss.Actual+"\n"+miss.Detail)
	}
	if stuck := (fault{Error: slicex.First(traces.Last().Errors, evidence.Error.IsFatal)}); stuck.Went == evidence.Stuck && stuck.source() != "" {
		d.Detail = strings.TrimSpace(capitalized(stuck.source()) + " had not returned.\n" + d.Detail)
	}
	return d
}
