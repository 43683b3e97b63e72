package smoke

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/config/grammar"
	"github.com/piverify/piverify/report"
)

// validate refuses a word that the runner does not know, or that means nothing
// where it stands. A scenario that was built in Go has not been through the config reader.
func (s Scenario) validate() error {
	actionTerms, subjectTerms := Grammar()
	var err error
	fail := func(line int, message, fix string) {
		err = cmp.Or[error](err, &report.InputError{File: s.File, Line: line, Message: fmt.Sprintf("in the scenario %q, %s", s.Name, message), Fix: fix})
	}
	oneOf := func(line int, what, word string, known []string) {
		if !slices.Contains(known, word) {
			fail(line, fmt.Sprintf("%s cannot be %q", what, word), "use one of "+strings.Join(known, ", ")+".")
		}
	}
	mode := string(cmp.Or(s.Mode, RPC))
	inScope := func(line int, term grammar.Term, steps ...Step) {
		if !term.Only.Allows(mode, mapped(steps, func(step Step) string { return string(step.Action) })...) {
			fail(line, term.Key+" "+term.Only.Why, term.Only.Fix)
		}
	}
	checks := func(checks []Check, steps ...Step) {
		for _, check := range checks {
			oneOf(check.Line, "a subject", string(check.Subject), grammar.Keys(subjectTerms))
			inScope(check.Line, check.subject().Term, steps...)
		}
	}

	oneOf(s.Line, "the mode", mode, []string{string(RPC), string(Print), string(TUI)})
	if _, invalid := semver.NewConstraint(s.Pi); s.Pi != "" && invalid != nil {
		fail(s.Line, fmt.Sprintf("%q is no range of Pi versions", s.Pi), "give one such as >=0.85.")
	}
	for i, step := range s.Steps {
		if step.isUpgrade() && slices.ContainsFunc(s.Steps[:i], Step.isUpgrade) {
			fail(step.Line, "the package is upgraded a second time", "keep one `do: upgrade`.")
		}
		oneOf(step.Line, "an action", string(step.Action), grammar.Keys(actionTerms))
		if words := grammar.Words(actionTerms, string(step.Action)); words != nil {
			oneOf(step.Line, string(step.Action), step.Input, words)
		}
		inScope(step.Line, step.action().Term, step)
		checks(slices.Concat(step.Until, step.Expect), step)
		if step.Action == Wait && (step.Duration > 0) == (len(step.Until) > 0) {
			fail(step.Line, "a wait needs either a Duration or an Until", "set one of the two.")
		}
		for _, reply := range step.Model {
			for _, call := range reply.Calls {
				if _, known := outcomeWords[call.Outcome]; !known {
					fail(call.Line, fmt.Sprintf("an outcome cannot be %q", call.Outcome), fmt.Sprintf("use one of %q.", slices.Sorted(maps.Keys(outcomeWords))))
				}
			}
		}
	}
	checks(s.Expect, s.Steps...)
	return err
}
