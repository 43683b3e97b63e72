package rules

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "api-changed", Severity: report.Warning,
			Summary: "A call or a callback does not fit this Pi's API.",
			Explanation: "Pi ignores an option that it does not know, so the call succeeds and does something else: a model gets no system prompt, " +
				"or a child session gets other models. Each call to one of Pi's functions is compared with that Pi's declarations. " +
				"The rule also covers too few arguments, and a missing option or a `null` that Pi's code cannot cope with. " +
				"A method that is called without its object, and a callback whose parameters are not those that Pi passes, are errors " +
				"where the code throws. The type of a value is otherwise no fault.",
			Example: `await createAgentSession({ cwd: ctx.cwd, modelRegistry: ctx.modelRegistry });`,
			Fix:     "Pass what this Pi expects, or narrow the peer range. If the package copes without the option, `ignore` it by name.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfAPI},
		CheckRun: checkAPICalls,
	})
}

func checkAPICalls(r run) (found []Diagnostic) {
	for _, m := range r.API.Mismatches {
		if m.Kind.IsOfMember() || wasHit(r, m) {
			continue
		}
		message, fix := describeCall(m)
		d := diagnostic(message, mismatchFix(r, m, fix)).about(m.Member).at(m.File, m.Line)
		if m.Throws && !m.Caught {
			d.Severity = report.Error
		}
		d.Explains = doubtedEffects(r, m)
		found = append(found, d)
	}
	return found
}

func describeCall(m evidence.Mismatch) (message, fix string) {
	const narrow = "or narrow the peer range to the versions that take this call."
	switch m.Kind {
	case apiuse.UnknownOption:
		return fmt.Sprintf("In these Pi versions %s does not read %s, so the value is silently lost.", m.Callee, m.Member),
			withSuggestion(m, fmt.Sprintf("pass it in the way that Pi's type %s has for it, %s", m.Owner, narrow))
	case apiuse.MissingOption:
		return fmt.Sprintf("In these Pi versions %s cannot do without the option %s, which it does not get here.", m.Name, m.Member),
			fmt.Sprintf("pass %s, %s", m.Member, narrow)
	case apiuse.NullValue:
		return fmt.Sprintf("%s gets null as its %s, and Pi fails to use that value.", m.Name, m.Member),
			"pass a value, or undefined where Pi takes that to mean none."
	case apiuse.Unbound:
		return fmt.Sprintf("%s is taken from its object and called without it. The method needs `this`, so the call throws.", m.Name),
			fmt.Sprintf("call it on its object, as in (...args) => %s(...args).", m.Name)
	case apiuse.WrongParameters:
		return describeParameters(m), fmt.Sprintf("declare the parameters as (%s).", strings.Join(m.Known, ", "))
	}
	return fmt.Sprintf("In these Pi versions %s needs more arguments than the %d that it gets here.", m.Name, m.Given),
		fmt.Sprintf("pass all %d, %s", m.Required, narrow)
}

func describeParameters(m evidence.Mismatch) string {
	gets := "is undefined"
	if m.Given <= len(m.Known) {
		gets = "gets Pi's " + m.Known[m.Given-1]
	}
	message := fmt.Sprintf("These Pi versions call %s with (%s), so %s %s.", m.Name, strings.Join(m.Known, ", "), m.Member, gets)
	if m.OldOrder {
		message += " The parameters are in the old order, which Pi gave up in 0.51.0."
	}
	return message
}

// comesOfCall reports whether a fault is that of a call or a callback that does not fit.
func comesOfCall(f fault, m evidence.Mismatch) bool {
	inLines := len(m.Lines) == 2 && f.File == m.File && m.Lines[0] <= f.Line && f.Line <= m.Lines[1]
	switch {
	case f.Class != "TypeError" || f.RaisedBy != evidence.ByEngine:
		return false
	case m.Kind == apiuse.WrongParameters:
		return inLines || m.Tool != "" && f.Origin == evidence.ToolCall && f.Name == m.Tool
	case m.Kind == apiuse.Unbound:
		return inLines || hasWord(f.Message, m.Word)
	case m.Kind == apiuse.NullValue:
		// Pi may keep the value, and throw later with none of the package's code on the stack.
		return inLines || f.Line == 0 && hasWord(f.Message, m.Word)
	}
	// An object may keep a missing path for a later call, and a provider keeps its models for a turn.
	later := f.Code == "ERR_INVALID_ARG_TYPE" && f.File == m.File && f.Line > m.Line || f.Line == 0 && f.Origin == evidence.Stream
	return inLines || later
}
