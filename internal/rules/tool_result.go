package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "tool-result", Severity: report.Error,
			Summary: "A tool gives a result that Pi cannot use or save.",
			Explanation: "`content` must be a list of text and image blocks, also when a `tool_result` hook replaces it. Pi clones `details` for each " +
				"request and saves them as JSON. It cuts nothing, so a result of over 100 kB, twice what its own tools keep, is a warning. So is " +
				"`structuredContent` that does not fit `outputSchema`.",
			Example: `async execute() { return "3"; }`,
			Fix: "Return `{content: [{type: \"text\", text}], details}`, with plain data as details, and cut long text with `truncateHead` or " +
				"`truncateTail`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(toolResultWordings),
	})
}

var toolResultWordings = map[string]wording{
	evidence.BadResult: {
		message: "{source} returns {value}, so the model gets an error or nothing.",
		fix:     `return { content: [{ type: "text", text }], details: {} }, with a string as text.`,
	},
	evidence.BadDetails: {
		message: "{source} returns details that Pi cannot clone or save, which fails the rest of the session.", detail: "{value}",
		fix: "keep only plain data in details: no function, cycle or BigInt.",
	},
	evidence.LongResult: {
		message: "{source} returns over 100 kB, all of which goes into the model's context.", detail: "It returned {value} bytes.",
		fix: "cut the text with truncateHead or truncateTail from Pi, and say where the rest is.", severity: report.Warning,
	},
	evidence.BadOutput: {
		message: "{source} returns a result that does not fit its outputSchema, so a script that calls it gets the wrong shape.", detail: "{value}",
		fix: "return structuredContent as the schema has it, or correct the schema.", severity: report.Warning,
	},
}
