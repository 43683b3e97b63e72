package rules

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "crash", Severity: report.Error,
			Summary: "Pi died after it started.",
			Explanation: "An error that nothing catches, in a timer, a promise or a component's `render`, ends Pi and the user's work with " +
				"it. So do `process.exit()`, an error while `ctx.newSession`, `ctx.fork` or `ctx.switchSession` replaces the session, and a line " +
				"that is wider than the screen. Where Pi cut that line off and lived, it is a warning.",
			Example: `pi.on("agent_end", (_event, ctx) => {
  setTimeout(() => ctx.ui.setStatus("demo", "idle"), 800);
});`,
			Fix: "Catch errors in background work, and cancel it in a `session_shutdown` hook.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfTour, evidence.OfScenarios},
		CheckRun: checkCrashes,
	})
}

func checkCrashes(r run) (found []Diagnostic) {
	all := faults(r)
	for _, f := range all {
		diedOfIt := func(other fault) bool { return other.IsFatal() && other.File == f.File && other.Line == f.Line }
		if f.IsFatal() && f.end().End == evidence.Died {
			message, fix := describeCrash(f)
			found = append(found, fromFault(r, f, message, fix))
		} else if f.Code == evidence.CodeWideLine && !slices.ContainsFunc(all, diedOfIt) {
			message := "What this draws has a line that is wider than the screen. Pi dies of that, unless it is in fullscreen mode or draws the whole screen anew."
			found = append(found, fromFault(r, f, message, truncateFix).about(f.Name).asWarning())
		}
	}
	return found
}

const truncateFix = "cut each line to the width that render() is given, with truncateToWidth from pi-tui."

func describeCrash(f fault) (message, fix string) {
	// The line says where it came from, if there is one.
	var from string
	if source := f.source(); source != "" && f.Line == 0 {
		from = " from " + source
	}
	died := fmt.Sprintf("Pi died of an uncaught error%s: %s", from, f.Message)
	switch {
	case f.Replacing:
		return "Pi exited, because replacing the session failed: " + f.Message,
			"ask for a new session, a fork or a switch only when it can work, and catch errors inside withSession. A try around the call does not help."
	case f.Code == evidence.CodeExit:
		return "The package ends Pi with process.exit().", "call ctx.shutdown(), or return."
	case f.Code == evidence.CodeSilence:
		return fmt.Sprintf("Pi exited with code %d in the middle of its work%s.", f.end().ExitCode, from),
			"correct what Pi's output names. With none, look for a hook that awaits a promise that never settles."
	case f.Code == evidence.CodeWideLine:
		return died, truncateFix
	case f.Code == evidence.CodeNoInvalidate:
		return fmt.Sprintf("Pi dies when it draws everything anew, as after a change of theme, because what %s draws has no invalidate().", f.source()),
			"give the component `invalidate() {}`, or return one of pi-tui's, such as Text."
	case f.Code == evidence.CodeStale:
		return died, "cancel timers and other pending work in a session_shutdown hook, and keep no ctx beyond its session."
	case isBug(f.Error):
		return died, "correct the code there."
	case f.RaisedBy == evidence.ByWorld:
		return died, `handle the failure, which users will meet too: give a promise a catch, and a child process or a stream an "error" listener.`
	}
	return died, "catch the error: one that nothing catches ends Pi."
}
