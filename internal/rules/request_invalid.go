package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "request-invalid", Severity: report.Error,
			Summary: "The package makes a request that providers refuse, or loses a message.",
			Explanation: "Providers refuse a tool's result whose call a `context` hook has removed. For a call with no result Pi makes up a failure, which " +
				"is a warning. A compaction whose `firstKeptEntryId` is not on the branch drops the recent messages. A message that is sent " +
				"during a turn with no `deliverAs` is dropped.",
			Example: `pi.on("context", (event) => ({ messages: event.messages.slice(-10) }));`,
			Fix:     "Keep each call with its result, pass on `preparation.firstKeptEntryId`, and give `sendUserMessage` a `deliverAs`.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(requestInvalidWordings),
	})
}

var requestInvalidWordings = map[string]wording{
	evidence.LoneResult: {
		message: "{source} keeps a tool's result and removes its call. Providers refuse such a request.",
		fix:     "remove a call and its result together, or shorten the result's content in place.",
	},
	evidence.LoneCall: {
		message: "{source} keeps a call and removes its result, so Pi tells the model that the call failed.", severity: report.Warning,
		fix: "remove a call and its result together, or shorten the result's content in place.",
	},
	evidence.BadKeptEntry: {
		message: "{source} gives a firstKeptEntryId that is not on the branch, so the recent messages leave the context.",
		fix:     `pass on event.preparation.firstKeptEntryId, or give "" to keep none.`, line: `firstKeptEntryId|compaction\s*:`,
	},
	evidence.CodeBusy: {
		message: "This message is lost if Pi is in a turn. Pi shows an error in its place.",
		fix:     `give sendUserMessage { deliverAs: "followUp" } or "steer", which does no harm when Pi is idle.`,
	},
}
