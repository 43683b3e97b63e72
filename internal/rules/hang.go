package rules

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "hang", Severity: report.Error,
			Summary: "Pi stops answering, or asks the model for ever.",
			Explanation: "Pi waits for each hook, so one that does not return keeps the user waiting, and a loop anywhere freezes Pi. " +
				"A tool or command that only waits, as for a login, is no fault, unless it waits for a component over RPC. Turns without end are a warning if the user's own command began them.",
			Example: `pi.on("agent_end", () => new Promise((done) => pi.events.on("app:reply", done)));`,
			Fix:     "Let it return: leave the loop, give the wait a limit, or do the work without awaiting it.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfTour, evidence.OfScenarios},
		CheckRun: checkHangs, Compare: []comparison{waitsOnFactory},
	})
}

func checkHangs(r run) (found []Diagnostic) {
	for _, f := range faults(r) {
		if message, fix := describeHang(f); message != "" {
			d := fromFault(r, f, message, fix).about(f.subject().Name)
			if f.Went == evidence.Endless && d.File == "" && r.Loaded != nil {
				d = d.at(continuingHook(r))
			}
			if f.Went == evidence.Endless && beganByCommand(f) && !d.Halted {
				d = d.asWarning()
			}
			found = append(found, d)
		}
	}
	return append(found, breaches(r, map[string]wording{evidence.WaitsOnFactory: {
		message: "This waits for its component over RPC, where Pi never calls the factory, and so never ends.",
		fix:     `await what ui.custom() returns, and allow for undefined; or return early unless ctx.mode is "tui".`,
	}})...)
}

// beganByCommand also looks at the repeat, since the tour may notice the turns only in a later step.
func beganByCommand(f fault) bool {
	isCommand := func(step scenario.Step) bool {
		return step.Action == scenario.When && strings.HasPrefix(step.Input, "/")
	}
	return isCommand(scenario.Step{Action: f.trace.Action, Input: f.trace.Input}) || f.use != nil && f.Repeat.Result == evidence.Confirmed && repeatHas(f, isCommand)
}

func waitsOnFactory(traces evidence.Traces) []evidence.Error {
	// The step that opened it is followed by one that lets work finish, and the abort.
	steps := lastOf(traces, 3)
	if running, outlasts := outlastsAbort(steps); !outlasts || running.Kind == "" || steps[0].Effects.Opened.Line == 0 || steps[0].Effects.Drew {
		return nil
	}
	return breachAt(steps[0].Effects.Opened, evidence.WaitsOnFactory, "")
}

// describeHang returns "" for a fault of another kind.
func describeHang(f fault) (message, fix string) {
	source := f.source()
	switch {
	case f.Went == evidence.Endless:
		return "Pi asks the model again and again, and each request costs the user money.",
			"stop sending messages, or asking to continue, once the model has answered; or count the turns and stop."
	case f.Went != evidence.Stuck, f.end().End == evidence.NeverStarted:
	// A scenario reports the step that timed out, and exit-hang a Pi that was told to end.
	case f.scenario > 0, f.use == nil && f.end().End == evidence.Lingered:
	case source == "":
		return "Pi stops answering.", "look for a loop in a timer or a component; raise --timeout if Pi is only slow."
	default:
		return capitalized(source) + " does not return, and Pi stops answering.",
			"leave the loop, give the wait a limit, or do the work without awaiting it."
	}
	return "", ""
}

// continuingHook returns the place of a hook that can start another turn as one ends.
func continuingHook(r run) (file string, line int) {
	for _, hook := range r.Loaded.Of(evidence.Hooks) {
		if slices.Contains([]string{"turn_end", "agent_end", "agent_before_settle", "agent_settled"}, hook.Name) {
			return declaration(r, hook)
		}
	}
	return "", 0
}
