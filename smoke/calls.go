package smoke

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// decide runs, mocks or withholds a call that the hooks have let through. One
// that its author did not expect to run may be destructive, so it never does.
func (p *stepRunner) decide(call pi.Call) pi.Directive {
	scripted := p.script.waiting[call.ID]
	if scripted.Outcome == Blocked {
		return pi.Directive{Withhold: true}
	}
	directive := p.mock(call)
	if directive.Mock == nil && scripted.Mocked != nil && *scripted.Mocked {
		directive.Withhold = true
	}
	directive.Abort = scripted.Abort
	return directive
}

func (p *stepRunner) judgeCall(scripted Call, call pi.Call) {
	if p.unmatched[call.ID] || !p.judgeOutcome(scripted, call) {
		p.halted = p.halted || len(scripted.Save) > 0
		return
	}
	call.Text, call.Details = p.unlink(call.Text), []byte(p.unlink(string(call.Details)))
	match := func(what string, matcher *Matcher, value gjson.Result) {
		if matcher != nil {
			p.match(scripted.ExpectLine, *matcher, valueSample(fmt.Sprintf("the %s of the call of %s", what, call.Name), value))
		}
	}
	details := gjson.ParseBytes(call.Details)
	match("text", scripted.Text, jsonText(call.Text))
	match("reason", scripted.Reason, jsonText(call.Reason))
	match("details", scripted.Details, details)
	matchList := func(what string, matcher *Matcher, items []item) {
		if matcher != nil {
			p.match(scripted.ExpectLine, *matcher, sample{what: fmt.Sprintf("the list of %s of the call of %s", what, call.Name), items: items})
		}
	}
	matchList("updates", scripted.Updates, objectItems(call.Updates, "text"))
	matchList("images", scripted.Images, objectItems(call.Images, "mimeType"))
	p.save(scripted.Save, call.Text, details)
}

// judgeOutcome reports whether the call ended in a way that makes its result worth looking at.
func (p *stepRunner) judgeOutcome(scripted Call, call pi.Call) bool {
	settle := func(written, held bool, expected, actual string) bool {
		return p.settle(written, held, func() evidence.Miss {
			what := fmt.Sprintf("the call of %s did not end as expected", call.Name)
			miss := evidence.Miss{Line: cmp.Or(scripted.ExpectLine, scripted.Line), What: what, Fix: outcomeFix(call)}
			miss.Expected, miss.Actual, miss.Detail = expected, actual, p.callDetail(call)
			return miss
		})
	}
	if call.Outcome == pi.Withheld && scripted.Outcome != Blocked {
		return settle(true, false, "mocked: true", "no mock")
	}
	if !settle(scripted.expectsOutcome(), scripted.accepts(call), outcomeWords[scripted.Outcome], describeOutcome(call)) {
		return false
	}
	if mocked := scripted.Mocked; mocked != nil {
		settle(true, *mocked == call.Mocked, fmt.Sprint("mocked: ", *mocked), fmt.Sprint("mocked: ", call.Mocked))
	}
	return true
}

func (c Call) accepts(call pi.Call) bool {
	thrown := call.Outcome == pi.Threw || call.Outcome == pi.Ran && call.IsError
	switch c.Outcome {
	case Succeeds:
		return !call.IsError || c.Abort && thrown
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
	case pi.Aborted:
		return "the turn was aborted before it"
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
		return "correct the hook, or the expectation. The call was not run."
	}
	return fixEither
}

func (s *scenarioEnv) callDetail(call pi.Call) string {
	if call.Error != nil {
		placed := pi.Place(s.home, evidence.ToolCall, *call.Error)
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
func (p *stepRunner) save(saves []Save, text string, details gjson.Result) {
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
	return gjson.Parse(jsonx.String(text))
}
