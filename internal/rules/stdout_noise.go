package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "stdout-noise", Severity: report.Warning,
			Summary: "The package writes into the RPC stream.",
			Explanation: "Editors and other programs read Pi's standard output as lines of JSON. Pi redirects `console.log`, but not a " +
				"write to the descriptor or a child that inherits it.",
			Example: `execSync("git status", { stdio: "inherit" });`,
			Fix:     "Capture the output, or send it to stderr or `ctx.ui.notify`.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfScenarios},
		CheckRun: checkStdout,
	})
}

func checkStdout(r run) (found []Diagnostic) {
	for scenario, t := range meantTraces(r) {
		if p := t.Ended; p != nil && p.Noise != "" {
			d := diagnostic("The package writes to standard output, where RPC clients expect only Pi's JSON.",
				"write to stderr or use ctx.ui.notify, and do not let child processes inherit stdout.")
			d.Detail, d.Scenario = p.Noise, scenario
			found = append(found, d)
		}
	}
	return found
}
