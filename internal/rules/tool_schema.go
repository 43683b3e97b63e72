package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/toolschema"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "tool-schema", Severity: report.Warning,
			Summary: "A tool has a name or schema that model providers refuse.",
			Explanation: "A provider that refuses one tool fails every request of the session. Schemas are checked as the model received " +
				"them, with their `$defs`. OpenAI refuses names outside `[A-Za-z0-9_-]{1,64}`, and a top level that is not a plain " +
				"object with `properties`. Anthropic refuses odd parameter names. Both refuse tuples and invalid JSON Schema, but from " +
				"Pi 1.6.1 Anthropic takes a tuple if `$schema` declares draft-07. Anthropic and Gemini refuse a `$ref` that leads " +
				"nowhere, and before 1.5.1 Pi sends Anthropic no top-level `$defs`. OpenAI and Gemini refuse an array with " +
				"no `items`. Gemini, on some routes, refuses untyped items, `uniqueItems`, and a required name that is not " +
				"defined. No provider is called, so these are doubts; most have been checked against error messages in public bug reports.",
			Example: `parameters: { type: "object", properties: { tags: { type: "array" } } }`,
			Fix:     "Change the schema as the finding says, or `ignore` the tool if it is not meant for that provider.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkToolSchemas,
	})
}

// checkToolSchemas checks each tool as the model received it or, if it was not active, as it was registered.
func checkToolSchemas(r run) (found []Diagnostic) {
	if r.Loaded == nil {
		return nil
	}
	for _, tool := range r.Loaded.Tools {
		schema, offered := r.Offered[tool.Name]
		if !offered {
			schema = tool.Parameters
		}
		for _, refusal := range toolschema.Check(r.Pi, tool.Name, schema) {
			message := fmt.Sprintf("The tool %s is refused by %s, which fails every request that offers it: %s.", tool.Name, refusal.Providers, refusal.Problem)
			claim := evidence.Claim{Kind: evidence.Tools, Name: tool.Name, File: tool.File}
			found = append(found, diagnostic(message, refusal.Fix).about(tool.Name).at(declaration(r, claim)))
		}
	}
	return found
}
