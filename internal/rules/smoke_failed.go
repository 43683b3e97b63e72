package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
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
			if miss.Console != "" {
				d.Detail = strings.TrimSpace(d.Detail + "\nThe package printed:\n" + miss.Console)
			}
			// If Pi died, that is what cut the scenario short.
			d.Halted = s.CutShort && !slices.ContainsFunc(s.Processes, evidence.Process.Dead)
			found = append(found, withDenialAdvice(r, d.at(s.File, miss.Line), miss.Actual+"\n"+miss.Detail))
		}
	}
	return found
}
