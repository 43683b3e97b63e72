package rules

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "leak", Severity: report.Warning,
			Summary: "Something piles up with each reload or session.",
			Explanation: "Pi runs the package anew for each reload and each session, and ends nothing that the last one made. The tour counts intervals, " +
				"watchers, servers, programs and listeners on the process over three reloads. A program that starts while the package loads and " +
				"goes on running counts too, since `pi --list-models` begins no session and ends none.",
			Example: `pi.on("session_start", () => { process.on("SIGWINCH", redraw); });`,
			Fix:     "Start it in `session_start`, and end it in `session_shutdown`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(leakWordings), Compare: []comparison{pilesUp},
	})
}

var leakWordings = map[string]wording{
	evidence.PilesUp: {
		message: "Each reload leaves {value} behind, on top of the last.", fix: "end it in a session_shutdown hook.",
	},
	evidence.EarlyProgram: {
		message: "This program starts while the package loads, so a Pi that begins no session, such as `pi --list-models`, leaves it running.",
		fix:     "start it in a session_start hook, and end it in session_shutdown.",
	},
}

// pilesUp compares what was open after the first of some reloads with what is left once their work has finished.
func pilesUp(traces evidence.Traces) (found []evidence.Error) {
	reloads := lastOf(slicex.Filter(traces, func(t evidence.Trace) bool { return t.Does(scenario.Reload) }), evidence.Reloads)
	last := traces.Last()
	if reloads == nil || !last.Does(scenario.FinishWork) {
		return nil
	}
	endsAtExit := slices.ContainsFunc(last.Open, func(h evidence.Handle) bool { return h.Event == "exit" })
	for _, h := range last.Open {
		first := slicex.First(reloads[0].Open, func(was evidence.Handle) bool { return was.Place == h.Place && was.What == h.What })
		switch {
		case h.Count-first.Count >= evidence.Reloads-1 && first.Count > 0:
			found = append(found, breachAt(h.Place, evidence.PilesUp, h.What)...)
		case h.Program && h.Loading && !endsAtExit:
			found = append(found, breachAt(h.Place, evidence.EarlyProgram, "")...)
		}
	}
	return found
}
