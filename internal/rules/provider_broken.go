package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config/yamltext"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "provider-broken", Severity: report.Error,
			Summary: "A provider that the package registers cannot carry a turn.",
			Explanation: "The [tour](tour.md#providers-and-mcp-servers) selects the provider's first model, answers its request locally, and looks in that " +
				"request for the prompt, the system prompt and the tools. It is a warning if the provider never reads the tools, as one for chat alone " +
				"may not, or if Pi's own turns work and only other packages' calls of pi-ai fail.",
			Example: `streamSimple: (model, context) => send({ system: context.systemPrompt, tools: context.tools })`,
			Fix:     "Read the system prompt and the tools with `getCurrentSystemPrompt(context.messages)` and `getCurrentTools(context.messages)`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour},
		CheckRun: checkProviders,
	})
}

// noStream is how Pi says that nothing implements a model's API.
var noStream = regexp.MustCompile(`No API provider registered|[Uu]nknown API|has no API implementation`)

func checkProviders(r run) (found []Diagnostic) {
	for _, turn := range r.ProviderTurns {
		var d Diagnostic
		switch failure := turn.Failure; {
		case failure != nil && (failure.IsBug() || noStream.MatchString(failure.Message)):
			d = diagnostic(fmt.Sprintf("A turn with the model %s fails: %s", turn.Model, failure.Message),
				"correct the provider's stream, or give the model an api that Pi implements.").at(declaration(r, turn.Claim))
			d.Repeat = providerScenario(turn)
		case len(turn.Lost) > 0:
			d = lostParts(r, turn)
		case turn.UnknownAPI != "" && failure == nil:
			d = diagnostic(fmt.Sprintf("The provider %s carries Pi's own turns, but a package that calls pi-ai's complete() or stream() with one of its models "+
				"gets \"No API provider registered for api: %s\".", turn.Name, turn.UnknownAPI),
				"also pass the stream to pi-ai's registerApiProvider.").at(declaration(r, turn.Claim)).asWarning()
		default:
			continue
		}
		found = append(found, d.about(turn.Name))
	}
	return found
}

// contextMembers are the members of a stream's context in which older Pis gave each part.
var contextMembers = map[string]string{evidence.SystemPart: "systemPrompt", evidence.ToolsPart: "tools"}

func lostParts(r run, turn evidence.ProviderTurn) Diagnostic {
	d := diagnostic(fmt.Sprintf("The provider %s sends its model a request without %s.", turn.Name, strings.Join(turn.Lost, " or ")),
		"put all of the stream's context into the request.").at(declaration(r, turn.Claim))
	d.Repeat = providerScenario(turn)
	for _, m := range slices.Backward(r.API.Mismatches) {
		if isMissing(m) && slices.ContainsFunc(turn.Lost, func(part string) bool { return contextMembers[part] == m.Member }) {
			d.Fix = "read them with pi-ai's getCurrentSystemPrompt(context.messages) and getCurrentTools(context.messages); the context no longer has systemPrompt or tools."
			d.File, d.Line, d.Explains = m.File, m.Line, append(d.Explains, readsUndefined(m))
		}
	}
	if slices.Equal(turn.Lost, []string{evidence.ToolsPart}) && !readsTools(r) {
		return d.asWarning()
	}
	return d
}

var toolsOfContext = regexp.MustCompile(`\.tools\b|getCurrentTools`)

func readsTools(r run) bool {
	for file := range r.Imports.Files {
		if toolsOfContext.MatchString(r.Text[file]) {
			return true
		}
	}
	return false
}

func providerScenario(turn evidence.ProviderTurn) string {
	return fmt.Sprintf("- provider: {model: %s, url: \"${model}\"}\n  files: {AGENTS.md: %[2]s}\n  steps:\n    - {when: %[3]s, expect: {system: %[2]s, tools: read}}",
		yamltext.Scalar(turn.Model), yamltext.Scalar(evidence.ProviderRule), yamltext.Scalar(evidence.ProviderPrompt))
}
