package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "api-changed", Severity: report.Warning,
			Summary: "The code passes an option that this Pi does not read, or too few arguments.",
			Explanation: "Pi ignores an option that it does not know, so the call succeeds and does something else: a model gets no system prompt, " +
				"or a child session gets other models. Each call to one of Pi's functions is compared with that Pi's declarations. " +
				"The type of a value is never a fault.",
			Example: `await createAgentSession({ cwd: ctx.cwd, modelRegistry: ctx.modelRegistry });`,
			Fix:     "Pass what this Pi expects, or narrow the peer range. If the package copes without the option, `ignore` it by name.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfAPI},
		CheckRun: checkAPICalls,
	})
}

func checkAPICalls(r run) (found []Diagnostic) {
	const narrow = "or narrow the peer range to the versions that take this call."
	for _, m := range r.API.Mismatches {
		var d Diagnostic
		switch m.Kind {
		case apiuse.UnknownOption:
			d = diagnostic(
				fmt.Sprintf("In these Pi versions %s does not read %s, so the value is silently lost.", m.Callee, m.Member),
				withSuggestion(m, fmt.Sprintf("pass it in the way that Pi's type %s has for it, %s", m.Owner, narrow)))
		case apiuse.TooFewArguments:
			if wasHit(r, m) {
				continue
			}
			d = diagnostic(
				fmt.Sprintf("In these Pi versions %s needs more arguments than the %d that it gets here.", m.Name, m.Given),
				fmt.Sprintf("pass all %d, %s", m.Required, narrow))
		default:
			continue
		}
		found = append(found, d.about(m.Member).at(m.File, m.Line))
	}
	return foldRepeats(found)
}
