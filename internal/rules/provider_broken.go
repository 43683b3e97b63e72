package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "provider-broken", Severity: report.Error,
			Summary: "A provider that the package registers cannot carry a turn.",
			Explanation: "The [tour](checks.md#the-tour) selects the provider's first model, answers its request locally, and looks in that " +
				"request for the prompt, the system prompt and the tools. It is a warning if the provider never reads the tools, as one for chat alone " +
				"may not, or if Pi's own turns work and only other packages' calls of pi-ai fail. A provider with its own stream also meets an answer in pieces, " +
				"a 429, an image, a cut connection and an abort, and its OAuth callbacks are called.",
			Example: `streamSimple: (model, context) => send({ system: context.systemPrompt, tools: context.tools })`,
			Fix:     "Read the system prompt and the tools with `getCurrentSystemPrompt(context.messages)` and `getCurrentTools(context.messages)`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checkProviders, Compare: []comparison{needsWholeStream, neverEnds},
	})
}

func checkProviders(r run) (found []Diagnostic) {
	for _, f := range faults(r) {
		switch {
		case f.Went == evidence.Noticed || f.IsFatal():
		case f.Origin == evidence.Login:
			d := fromFault(r, f, fmt.Sprintf("An OAuth callback of the provider %s threw: %s", f.Name, f.Message), "correct the code there.")
			found = append(found, d.about(f.Name))
		case f.Origin == evidence.Stream && f.use != nil:
			d := fromFault(r, f, fmt.Sprintf("A turn with the model %s fails: %s", f.Repeat.Scenario.Provider, f.Message),
				"correct the provider's stream, or give the model an api that Pi implements.")
			found = append(found, d.about(f.use.Subject.Name))
		}
	}
	for _, use := range r.Tour.Uses {
		failed := slices.ContainsFunc(use.Traces.Errors(), func(e evidence.Error) bool { return e.Origin == evidence.Stream && e.Went != evidence.Noticed })
		switch turn, name := use.Turn, use.Subject.Name; {
		case turn == nil || slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Name == name }):
		case len(turn.Lost) > 0:
			found = append(found, lostParts(r, use.Subject, *turn).about(name))
		case turn.UnknownAPI != "" && !failed:
			d := diagnostic(fmt.Sprintf("The provider %s carries Pi's own turns, but a package that calls pi-ai's complete() or stream() with one of its models "+
				"gets \"No API provider registered for api: %s\".", name, turn.UnknownAPI), "also pass the stream to pi-ai's registerApiProvider.")
			found = append(found, d.at(declaration(r, use.Subject)).about(name).asWarning())
		}
	}
	return append(found, breaches(r, providerWordings)...)
}

// contextMembers are the members of a stream's context in which older Pis gave each part.
var contextMembers = map[string]string{evidence.SystemPart: "systemPrompt", evidence.ToolsPart: "tools"}

func lostParts(r run, provider evidence.Claim, turn evidence.ProviderTurn) Diagnostic {
	d := diagnostic(fmt.Sprintf("The provider %s sends its model a request without %s.", provider.Name, strings.Join(turn.Lost, " or ")),
		"put all of the stream's context into the request.").at(declaration(r, provider))
	d.Repeat = strings.Join(turn.Scenario.Print(), "\n")
	for _, m := range slices.Backward(r.API.Mismatches) {
		if isMissing(m) && slices.ContainsFunc(turn.Lost, func(part string) bool { return contextMembers[part] == m.Member }) {
			d.Fix = "read them with pi-ai's getCurrentSystemPrompt(context.messages) and getCurrentTools(context.messages); the context no longer has systemPrompt or tools."
			d.File, d.Line, d.Explains = m.File, m.Line, append(d.Explains, readsUndefined(m))
		}
	}
	if slices.Equal(turn.Lost, []string{evidence.ImagePart}) {
		d.Fix = `send the image blocks of each message, or take "image" out of the model's input.`
		return d.asWarning()
	}
	if turn.Lost[0] == evidence.ToolsPart && len(matches(r, toolsOfContext)) == 0 {
		return d.asWarning()
	}
	return d
}

var toolsOfContext = regexp.MustCompile(`\.tools\b|getCurrentTools`)
