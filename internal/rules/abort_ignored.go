package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "abort-ignored", Severity: report.Warning,
			Summary: "Escape does not stop a tool.",
			Explanation: "Pi waits for a tool even after the user has aborted the turn. The tour aborts each tool that is still running when Pi has sat " +
				"idle for a second, and gives it another second.",
			Example: `async execute(id, params, signal) { while (!existsSync(done)) await sleep(200); }`,
			Fix:     "Pass `signal` on to `fetch`, `pi.exec` and timers, and test `signal.aborted` in loops.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(abortIgnoredWordings), Compare: []comparison{ignoresAbort},
	})
}

var abortIgnoredWordings = map[string]wording{
	evidence.AbortIgnored: {
		message: "{source} goes on after Escape, and Pi waits for it.",
		fix:     "pass execute's signal on to fetch, pi.exec and timers, and test signal.aborted in each loop.",
	},
}

func ignoresAbort(traces evidence.Traces) []evidence.Error {
	if tool, outlasts := outlastsAbort(traces); outlasts && tool.Kind == evidence.Tools && waitsOnFactory(traces) == nil {
		return breachBy(tool, evidence.AbortIgnored, "")
	}
	return nil
}
