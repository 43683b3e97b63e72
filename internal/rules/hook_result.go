package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "hook-result", Severity: report.Warning,
			Summary: "A hook returns what Pi does not read.",
			Explanation: "Each event has its own result, and Pi ignores any other without a word. The keys come from that Pi's declarations. It is an " +
				"error if the result spoils the request: `before_provider_request` must return a whole payload or nothing, and a `transform` of " +
				"the input needs its `text`.",
			Example: `pi.on("tool_call", () => ({ cancel: true }));`,
			Fix:     "Return the keys of the event's own result, which the finding lists.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(hookResultWordings),
	})
}

var hookResultWordings = map[string]wording{
	evidence.UnreadResult: {
		message: "{source} returns {value}, which these Pi versions do not read, so it has no effect.", line: `\b{value}\b`,
		fix: "return the result of this event, or do it in a hook that has that result.",
	},
	evidence.BadPayload: {
		message: "{source} returns {value}, which Pi sends to the provider in the place of the request.", severity: report.Error,
		fix: "return the whole payload, as in { ...event.payload, temperature: 0 }, or nothing.",
	},
	evidence.LostPrompt: {
		message: "{source} transforms the input and gives no text, so the user's prompt is lost.", severity: report.Error, line: `"transform"`,
		fix: `return { action: "transform", text: event.text }, with the text even if only the images change.`,
	},
}
