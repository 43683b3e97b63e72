package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "prompt-unsteady", Severity: report.Warning,
			Summary: "The system prompt differs between like turns.",
			Explanation: "Providers cache the start of a request. A system prompt that changes with each turn makes the user pay for the whole " +
				"conversation again. The tour gives the same prompt three times, and both later turns must differ.",
			Example: `pi.on("before_agent_start", (event) => ({ systemPrompt: event.systemPrompt + new Date().toISOString() }));`,
			Fix:     "Keep the system prompt the same, and return what changes as a `message`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(promptUnsteadyWordings), Compare: []comparison{changesPrompt},
	})
}

var promptUnsteadyWordings = map[string]wording{
	evidence.UnsteadyPrompt: {
		message: "The system prompt changes with each turn, so the provider's cache is never hit.",
		fix:     "keep it the same, and return what changes as a message: { message: { customType, content, display: false } }.",
	},
}

func changesPrompt(traces evidence.Traces) []evidence.Error {
	turns := lastOf(slicex.Filter(traces, func(t evidence.Trace) bool { return t.Action != scenario.Wait }), 3)
	isAlike := func(t evidence.Trace) bool {
		return t.Action == scenario.When && t.Input == turns[0].Input && len(t.Calls())+len(t.Entered) == 0
	}
	if turns == nil || !slicex.Every(turns, isAlike) || turns[1].PromptChange == nil || traces.Last().PromptChange == nil {
		return nil
	}
	found, change := breachBy(evidence.Claim{Kind: evidence.Hooks, Name: "before_agent_start"}, evidence.UnsteadyPrompt, ""), turns[2].PromptChange
	found[0].Detail = "- " + change.Before + "\n+ " + change.After
	return found
}
