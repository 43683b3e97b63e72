package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "exit-hang", Severity: report.Error,
			Summary: "Pi would not exit.",
			Explanation: "`pi -p` exits only when nothing is left open, so a timer, watcher, server or child process hangs every script " +
				"that calls it. A Pi that has finished gets 5 seconds.",
			Example: `pi.on("session_start", () => { setInterval(poll, 1000); });`,
			Fix:     "Close it in a `session_shutdown` hook, or call `unref()` on it.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfScenarios},
		CheckRun: checkExit,
	})
}

func checkExit(r run) (found []Diagnostic) {
	for scenario, t := range meantTraces(r) {
		// A shutdown hook that never returns hangs every mode, and is one fault.
		if t.Ended != nil && t.Ended.End == evidence.Lingered && (scenario > 0 || len(found) == 0) {
			d := describeExitHang(r, t)
			d.Scenario = scenario
			found = append(found, d)
		}
	}
	return found
}

func describeExitHang(r run, t evidence.Trace) Diagnostic {
	if stuck := slicex.First(t.Errors, evidence.Error.IsFatal); stuck.Went == evidence.Stuck {
		f := fault{Error: stuck}
		return diagnostic("Pi does not exit, because "+f.source()+" does not return.", "give the wait a limit, or do not await it.").at(placeOf(r, f))
	}
	if !t.Ended.Print {
		return diagnostic(fmt.Sprintf("Pi had not exited %s after it was told to.", evidence.ExitGrace), "make every session_shutdown hook return.")
	}
	for _, handle := range t.Errors {
		if handle.Origin == evidence.OpenHandle && handle.File != "" {
			return diagnostic("`pi -p` answers and then does not exit, because "+handle.Message+" keeps it alive.",
				"close it in a session_shutdown hook, or call unref() on it.").at(handle.File, handle.Line)
		}
	}
	return diagnostic("`pi -p` answers and then does not exit.",
		"close timers, watchers, sockets and child processes in a session_shutdown hook, and make that hook return.")
}
