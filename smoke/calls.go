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
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// decide runs, mocks or withholds a call that the hooks have let through. One
// that its author did not expect to run may be destructive, so it never does.
func (p *Player) decide(call evidence.Call) pi.Directive {
	scripted := slicex.First(p.script.waiting, func(made madeCall) bool { return made.id == call.ID })
	if scripted.Outcome == scenario.Blocked || len(p.scenario.Guards) > 0 {
		return pi.Directive{Withhold: true}
	}
	directive := p.mock(call)
	if directive.Mock == nil && scripted.Mocked != nil && *scripted.Mocked {
		directive.Withhold = true
	}
	directive.Abort = scripted.Abort
	return directive
}

func (p *Player) judgeCall(scripted scenario.Call, call evidence.Call) {
	if scripted.Guard != nil {
		p.judgeRow(scripted.Guard, call)
		return
	}
	if p.step.Action == scenario.CallTool {
		p.addText(scenario.Text, call.Text)
	}
	if p.unmatched[call.ID] || !p.judgeOutcome(scripted, call) {
		p.halted = p.halted || len(scripted.Save) > 0
		return
	}
	call.Text, call.Details = p.unlink(call.Text), []byte(p.unlink(string(call.Details)))
	matchValue := func(what string, matcher *match.Matcher, value gjson.Result) {
		if matcher != nil {
			p.expect(scripted.ExpectLine, *matcher, valueSample(fmt.Sprintf("the %s of the call of %s", what, call.Name), value))
		}
	}
	details := gjson.ParseBytes(call.Details)
	matchValue("text", scripted.Text, jsonText(call.Text))
	matchValue("reason", scripted.Reason, jsonText(call.Reason))
	matchValue("details", scripted.Details, details)
	matchList := func(what string, matcher *match.Matcher, items []match.Item) {
		if matcher != nil {
			p.expect(scripted.ExpectLine, *matcher, sample{what: fmt.Sprintf("the list of %s of the call of %s", what, call.Name), items: items})
		}
	}
	matchList("updates", scripted.Updates, objectItems(call.Updates, "text"))
	matchList("images", scripted.Images, objectItems(call.Images, "mimeType"))
	p.save(scripted.Save, call.Text, details)
}

// judgeOutcome reports whether the call ended in a way that makes its result worth looking at.
func (p *Player) judgeOutcome(scripted scenario.Call, call evidence.Call) bool {
	settle := func(written, held bool, expected, actual string) bool {
		return p.settle(written, held, func() evidence.Miss {
			what := fmt.Sprintf("the call of %s did not end as expected", call.Name)
			miss := evidence.Miss{Line: cmp.Or(scripted.ExpectLine, scripted.Line), What: what, Fix: outcomeFix(call)}
			miss.Expected, miss.Actual, miss.Detail = expected, actual, p.callDetail(call)
			return miss
		})
	}
	if call.Outcome == evidence.Withheld && scripted.Outcome != scenario.Blocked {
		return settle(true, false, "mocked: true", "no mock")
	}
	if !settle(expectsOutcome(scripted), accepts(scripted, call), outcomeWords[scripted.Outcome], describeOutcome(call)) {
		return false
	}
	if mocked := scripted.Mocked; mocked != nil {
		settle(true, *mocked == call.Mocked, fmt.Sprint("mocked: ", *mocked), fmt.Sprint("mocked: ", call.Mocked))
	}
	return true
}

func accepts(c scenario.Call, call evidence.Call) bool {
	thrown := call.Outcome == evidence.Threw || call.Outcome == evidence.Ran && call.IsError
	switch c.Outcome {
	case scenario.Succeeds:
		return !call.IsError || c.Abort && thrown
	case scenario.Blocked:
		return call.Outcome == evidence.Blocked
	case scenario.Thrown:
		return thrown
	case scenario.Invalid:
		return call.Outcome == evidence.Invalid
	case scenario.Unknown:
		return call.Outcome == evidence.Unknown
	case scenario.Checked:
		return call.Started() || call.Outcome == evidence.Blocked
	}
	// A misspelt or missing tool must not pass for one that refuses its input.
	return thrown || call.Outcome == evidence.Invalid || call.Outcome == evidence.Unknown && c.Text != nil
}

var outcomeWords = map[scenario.Outcome]string{
	scenario.Succeeds: "a result that is no error", scenario.Blocked: "blocked", scenario.Fails: "an error from the tool",
	scenario.Thrown: "thrown by the tool", scenario.Invalid: "invalid arguments", scenario.Unknown: "an unknown tool",
	scenario.Checked: "a call that runs or is blocked",
}

// describeOutcome leaves out Pi's own wording, which differs between versions.
func describeOutcome(call evidence.Call) string {
	switch call.Outcome {
	case evidence.Blocked:
		return match.Clip(fmt.Sprintf("blocked: %q", call.Reason))
	case evidence.Withheld:
		return "allowed"
	case evidence.HookThrew:
		return match.Clip(fmt.Sprintf("a hook threw: %q", call.Text))
	case evidence.Aborted:
		return "the turn was aborted before it"
	case evidence.Invalid:
		return outcomeWords[scenario.Invalid]
	case evidence.Unknown:
		return outcomeWords[scenario.Unknown]
	}
	if call.IsError {
		return match.Clip(fmt.Sprintf("the tool failed: %q", call.Text))
	}
	return match.Clip(fmt.Sprintf("it succeeded: %q", call.Text))
}

func outcomeFix(call evidence.Call) string {
	switch {
	case call.Outcome == evidence.Unknown && slices.Contains(dormantTools, call.Name):
		return fmt.Sprintf("Pi does not activate %s by default: mock it, or name it after --tools in `args`.", call.Name)
	case call.Outcome == evidence.Unknown:
		return "check the tool's name, and that it is active."
	case call.Outcome == evidence.Invalid:
		return "make `with` fit the tool's schema, or correct the schema."
	case call.Outcome == evidence.Withheld:
		return "correct the hook, or the expectation. The call was not run."
	}
	return fixEither
}

func (p *Player) callDetail(call evidence.Call) string {
	for _, e := range p.trace.Errors {
		if e.CallID == call.ID && e.Line != 0 {
			return strings.TrimSpace(fmt.Sprintf("thrown at %s:%d\n%s", e.File, e.Line, e.Detail))
		}
	}
	if call.Outcome == evidence.Invalid || len(call.Text) > shownRunes {
		return excerpt.Of(call.Text, shownLines)
	}
	return ""
}

// save keeps values. The scenario halts at one that is missing, since what follows depends on it.
func (p *Player) save(saves []scenario.Save, text string, details gjson.Result) {
	for _, save := range saves {
		source, path, _ := strings.Cut(save.Path, ".")
		whole := details
		if source == "text" {
			if whole = jsonText(match.Chomp(text)); path != "" {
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
			p.fault(save.Line, "there is nothing to save as "+save.Name, "correct the path or the pattern, or the package.", excerpt.Of(text, shownLines))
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
