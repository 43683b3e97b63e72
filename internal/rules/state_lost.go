package rules

import (
	"bytes"
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "state-lost", Severity: report.Warning,
			Summary: "What the package remembers does not follow the session.",
			Explanation: "The tour gives a tool something to remember, and compares its answer with that of a fresh Pi after a resume, after `/tree` and " +
				"after `/new`. It does so only for tools that keep no file and start no work. A `Map` or a `Set` comes back empty from a saved " +
				"session. An object that is changed after it was saved shows its later state on an earlier branch.",
			Example: `let todos = [];    // and no session_start hook reads them back`,
			Fix: "Save plain copies in `details` or with `appendEntry`, and rebuild from `ctx.sessionManager.getBranch()` in `session_start` and " +
				"`session_tree` hooks.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(stateLostWordings), Compare: []comparison{losesState},
	})
}

var stateLostWordings = map[string]wording{
	evidence.LostState: {
		message: "{source} forgets what it was told when the session is resumed, while the model still remembers it.",
		fix:     "return the state in details, and rebuild it from ctx.sessionManager.getBranch() in a session_start hook.",
	},
	evidence.KeptOnTree: {
		message: "{source} still answers from a branch that the user has left with /tree.",
		fix:     "rebuild the state from ctx.sessionManager.getBranch() in a session_tree hook too.",
	},
	evidence.KeptOnNew: {
		message: "{source} still answers from the last session after /new.", fix: "empty the state in the session_start hook, before it is rebuilt.",
	},
	evidence.NotJSON: {
		message: "{source} saves {value} in the session, which comes back empty after a restart.", fix: "save a list or a plain object, as in [...set].",
	},
	evidence.ChangedLater: {
		message: "{source} saves an object in the session and changes it later, so after /tree an earlier branch has the later state.",
		fix:     "save a copy, made with structuredClone, and copy what you read back too.",
	},
}

// An answer is what a call gave, and the word of the last `do` since it was made before.
type answer struct{ text, after string }

// stateCodes are by what happened to the session before the answer that a fresh Pi does not give.
var stateCodes = map[string]string{"": evidence.LostState, scenario.Rewind: evidence.KeptOnTree, scenario.NewSession: evidence.KeptOnNew}

// losesState finds a call that gave the same answer twice, and after a restart gives that of an empty session again.
func losesState(traces evidence.Traces) []evidence.Error {
	last := traces.Last()
	if len(last.Calls()) != 1 || len(last.Entered) != 1 {
		return nil
	}
	var answers []answer
	var after string
	for _, t := range traces {
		if calls := t.Calls(); len(calls) == 1 && isSameCall(calls[0], last.Calls()[0]) {
			answers, after = append(answers, answer{calls[0].Text, after}), ""
		} else if t.Action == scenario.Do {
			after = t.Input
		}
	}
	n := len(answers)
	if n < 4 {
		return nil
	}
	empty, earlier, live, fresh := answers[0], answers[n-3], answers[n-2], answers[n-1]
	if fresh.after != scenario.Restart || fresh.text != empty.text || live.text == fresh.text || live.text != earlier.text || stateCodes[live.after] == "" {
		return nil
	}
	found := breachBy(last.Entered[0], stateCodes[live.after], "")
	found[0].Detail = fmt.Sprintf("It answers %q, and after a restart %q.", match.Clip(live.text), match.Clip(fresh.text))
	return found
}

func isSameCall(a, b evidence.Call) bool {
	return a.Name == b.Name && bytes.Equal(a.Arguments, b.Arguments)
}
