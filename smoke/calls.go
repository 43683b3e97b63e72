package smoke

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/pi"
	"github.com/piverify/piverify/internal/proc"
	"github.com/piverify/piverify/report"
)

// decide runs, mocks or withholds a call that the hooks have let through. One
// that its author did not expect to run may be destructive, so it never does.
func (p *player) decide(call pi.Call) pi.Directive {
	scripted := p.script.waiting[call.ID]
	if scripted.Outcome == Blocked {
		return pi.Directive{Withhold: true}
	}
	directive := p.mock(call)
	if directive.Mock == nil && scripted.Mocked != nil && *scripted.Mocked {
		directive.Withhold = true
	}
	return directive
}

func (p *player) judgeCall(scripted Call, call pi.Call) {
	if p.unmatched[call.ID] {
		p.halted = p.halted || len(scripted.Save) > 0
		return
	}
	line := cmp.Or(scripted.ExpectLine, scripted.Line)
	failure := func(what, expected, actual string) func() report.Finding {
		return func() report.Finding {
			finding := p.scenario.failure(line, fmt.Sprintf("the call of %s %s", call.Name, what), outcomeFix(call))
			finding.Expected, finding.Actual, finding.Detail = expected, actual, p.evidence(call)
			return finding
		}
	}
	if scripted.Mocked != nil && *scripted.Mocked && scripted.Outcome != Blocked && call.Outcome == pi.Withheld {
		p.tally.settle(true, false, failure("has no mock", "a mocked call", "no mock, so it was not run"))
		p.halted = p.halted || len(scripted.Save) > 0
		return
	}
	if !p.tally.settle(scripted.expectsOutcome(), scripted.accepts(call),
		failure("did not end as expected", outcomeWords[scripted.Outcome], describeOutcome(call))) {
		p.halted = p.halted || len(scripted.Save) > 0
		return
	}
	if mocked := scripted.Mocked; mocked != nil {
		p.tally.settle(true, *mocked == call.Mocked,
			failure("did not end as expected", fmt.Sprint("mocked: ", *mocked), fmt.Sprint("mocked: ", call.Mocked)))
	}
	details := gjson.ParseBytes(call.Details)
	for what, part := range map[string]struct {
		matcher *Matcher
		value   gjson.Result
	}{"text": {scripted.Text, jsonText(call.Text)}, "reason": {scripted.Reason, jsonText(call.Reason)}, "details": {scripted.Details, details}} {
		if part.matcher != nil {
			p.matchValue(line, fmt.Sprintf("the %s of the call of %s", what, call.Name), *part.matcher, part.value)
		}
	}
	p.save(scripted.Save, call.Text, details)
}

func (c Call) accepts(call pi.Call) bool {
	thrown := call.Outcome == pi.Threw || call.Outcome == pi.Ran && call.IsError
	switch c.Outcome {
	case Succeeds:
		return !call.IsError
	case Blocked:
		return call.Outcome == pi.Blocked
	case Thrown:
		return thrown
	case Invalid:
		return call.Outcome == pi.Invalid
	case Unknown:
		return call.Outcome == pi.Unknown
	}
	// A misspelt or missing tool must not pass for one that refuses its input.
	return thrown || call.Outcome == pi.Invalid || call.Outcome == pi.Unknown && c.Text != nil
}

var outcomeWords = map[Outcome]string{
	Succeeds: "a result that is no error", Blocked: "blocked", Fails: "an error from the tool",
	Thrown: "thrown by the tool", Invalid: "invalid arguments", Unknown: "an unknown tool",
}

// describeOutcome leaves out Pi's own wording, which differs between versions.
func describeOutcome(call pi.Call) string {
	switch call.Outcome {
	case pi.Blocked:
		return clip(fmt.Sprintf("blocked: %q", call.Reason))
	case pi.Withheld:
		return "allowed"
	case pi.HookThrew:
		return clip(fmt.Sprintf("a hook threw: %q", call.Text))
	case pi.Invalid:
		return outcomeWords[Invalid]
	case pi.Unknown:
		return outcomeWords[Unknown]
	}
	if call.IsError {
		return clip(fmt.Sprintf("the tool failed: %q", call.Text))
	}
	return clip(fmt.Sprintf("it succeeded: %q", call.Text))
}

func outcomeFix(call pi.Call) string {
	switch {
	case call.Outcome == pi.Unknown && slices.Contains(dormantTools, call.Name):
		return fmt.Sprintf("Pi does not activate %s by default: mock it, or name it after --tools in `args`.", call.Name)
	case call.Outcome == pi.Unknown:
		return "check the tool's name, and that it is active."
	case call.Outcome == pi.Invalid:
		return "make `with` fit the tool's schema, or correct the schema."
	case call.Outcome == pi.Withheld:
		return "correct the hook, or the scenario. The call was not run."
	}
	return fixEither
}

func (s *stage) evidence(call pi.Call) string {
	if call.Error != nil {
		placed := pi.Place(s.home, report.Finding{}, *call.Error)
		if placed.Line != 0 {
			return strings.TrimSpace(fmt.Sprintf("thrown at %s:%d\n%s", placed.File, placed.Line, placed.Detail))
		}
	}
	if call.Outcome == pi.Invalid || len(call.Text) > shownRunes {
		return proc.Excerpt(call.Text, shownLines)
	}
	return ""
}

// save keeps values. The scenario halts at one that is missing, since what follows depends on it.
func (p *player) save(saves []Save, text string, details gjson.Result) {
	for _, save := range saves {
		source, path, _ := strings.Cut(save.Path, ".")
		whole := details
		if source == "text" {
			if whole = jsonText(chomp(text)); path != "" {
				whole = gjson.Parse(text)
			}
		}
		value := whole
		if path != "" {
			value = whole.Get(path)
		}
		if value.Exists() && save.Pattern != "" {
			value = capture(p.vars.replace(save.Pattern, regexp.QuoteMeta), value.String())
		}
		if !value.Exists() {
			if source == "details" {
				text = cmp.Or(details.Raw, "no details")
			}
			p.fault(save.Line, "there is nothing to save as "+save.Name, "correct the path or the pattern, or the package.", proc.Excerpt(text, shownLines))
			p.halted = true
			return
		}
		p.vars[save.Name] = value
	}
}

// capture returns a pattern's first group, or else its whole match.
func capture(pattern, text string) gjson.Result {
	if re, err := regexp.Compile(pattern); err == nil {
		if groups := re.FindStringSubmatch(text); groups != nil {
			return jsonText(groups[min(1, len(groups)-1)])
		}
	}
	return gjson.Result{}
}

func jsonText(text string) gjson.Result {
	return gjson.Parse(toJSON(text))
}
