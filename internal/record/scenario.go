package record

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/keyboard"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// Steps returns what a person did in a session as the steps of a scenario, with what each should expect.
func Steps(session Session) (steps []scenario.Step) {
	parts := split(session.Events)
	c := newCleaner(session, parts)
	// A later input may add a `save` to an earlier call, so the first pass only finds those.
	for _, part := range parts {
		c.step(part)
	}
	c.made = nil
	for _, part := range parts {
		if step := c.step(part); step.Action != "" {
			steps = append(steps, step)
		}
	}
	return steps
}

// words are what `do` calls some of Pi's own commands.
var words = map[string]string{"/new": scenario.NewSession, "/reload": scenario.Reload, "/compact": scenario.Compact}

// step returns the zero value for a wait in which nothing happened.
func (c *cleaner) step(p *part) (step scenario.Step) {
	step.Expect, step.Exit = c.expectations(p)
	switch command, isBash := strings.CutPrefix(p.typed, "!"); {
	case p.wait && len(p.replies)+len(step.Expect) == 0:
		return scenario.Step{}
	case p.wait && len(step.Expect) == 0:
		step.Action, step.Until = scenario.Wait, []scenario.Check{{Subject: scenario.Requests, Matcher: match.Matcher{Count: &match.Range{Min: 1, Max: -1}}}}
	case p.wait:
		step.Action, step.Until, step.Expect = scenario.Wait, step.Expect, nil
	case p.keys != nil:
		step.Action, step.Keys = scenario.Keys, slices.Concat(slicex.Map(p.keys, c.keys)...)
	case isBash:
		step.Action, step.Input = scenario.Bash, c.input(strings.TrimSpace(strings.TrimPrefix(command, "!")))
	case words[p.typed] != "":
		step.Action, step.Input = scenario.Do, words[p.typed]
	default:
		step.Action, step.Input = scenario.When, c.input(p.typed)
	}
	step.UI = scenario.UI{}
	for _, d := range p.dialogs {
		step.UI[d.Method] = append(step.UI[d.Method], c.answer(d))
	}
	// A prompt with no script gets a default reply.
	if n := len(p.replies); n > 1 || n == 1 && (p.typed == "" || p.replies[0].says != c.DefaultReply) {
		step.Model = slicex.Map(p.replies, c.reply)
	}
	return step
}

func (c *cleaner) keys(k key) []string {
	switch {
	case k.name != "":
		return []string{strings.ToLower(k.name)}
	// A word such as "up" would be read as a key's name.
	case len([]rune(k.text)) > 1 && len(keyboard.Strokes(k.text)) == 1:
		return []string{k.text[:1], k.text[1:]}
	}
	return []string{c.input(k.text)}
}

func (c *cleaner) reply(r reply) scenario.Reply {
	if r.says == c.DefaultReply {
		r.says = "OK."
	}
	scripted := scenario.Reply{Says: c.input(r.says), Calls: slicex.Map(r.calls, c.call)}
	c.made = append(c.made, r.calls...)
	return scripted
}

// ownTools are Pi's. What they print is not the package's doing.
var ownTools = []string{"read", "bash", "edit", "write", "grep", "find", "ls"}

func (c *cleaner) call(made *call) scenario.Call {
	scripted := scenario.Call{Tool: made.Name, With: scenario.Arguments(made.Arguments, c.input)}
	if scripted.Abort = made.aborted || made.result == nil; scripted.Abort {
		return scripted
	}
	having := func(text string) *match.Matcher {
		if text = c.expected(text); text == "" {
			return nil
		}
		return &match.Matcher{Contains: []string{text}}
	}
	switch result := made.result; result.Outcome {
	case evidence.Blocked:
		scripted.Outcome, scripted.Reason = scenario.Blocked, having(result.Reason)
	case evidence.Invalid, evidence.Unknown:
		scripted.Outcome = scenario.Outcome(result.Outcome)
	default:
		if result.IsError {
			scripted.Outcome = scenario.Fails
		}
		if !slices.Contains(ownTools, made.Name) {
			scripted.Text = having(result.Text)
		}
	}
	scripted.Save = made.saves
	return scripted
}

func (c *cleaner) answer(d *dialog) scenario.Answer {
	given := gjson.ParseBytes(d.answer)
	switch {
	case d.Method == "confirm":
		return scenario.Answer{Yes: given.Bool()}
	case given.Type != gjson.String:
		return scenario.Answer{Cancel: true}
	case d.Method == "select" && c.expected(given.Str) != given.Str:
		return scenario.Answer{Index: new(max(0, slices.Index(d.Options, given.Str)))}
	}
	return scenario.Answer{Text: c.input(given.Str)}
}

// maxPerSubject is how many texts of one subject a step expects.
const maxPerSubject = 4

// expectations returns what a step showed, and the exit code of its shell command.
func (c *cleaner) expectations(p *part) (checks []scenario.Check, exit int) {
	texts := map[scenario.Subject][]string{
		scenario.Screen: {p.drawn}, scenario.Dialogs: slicex.Map(p.dialogs, func(d *dialog) string { return d.Title }),
	}
	for _, event := range p.seen {
		switch event.Kind {
		case evidence.KindBash:
			exit = event.ExitCode
		case evidence.KindEntry:
			texts[scenario.Entries] = append(texts[scenario.Entries], event.Key)
		case evidence.KindMessage:
			texts[scenario.Sent] = append(texts[scenario.Sent], event.Text)
		case evidence.KindNotify:
			texts[scenario.Notify] = append(texts[scenario.Notify], event.Text)
		default: // Those before the last may be a spinner's.
			texts[scenario.Subject(event.Kind)] = []string{event.Text}
		}
	}
	for _, subject := range []scenario.Subject{scenario.Dialogs, scenario.Notify, scenario.Status, scenario.Widget, scenario.Entries, scenario.Sent, scenario.Screen} {
		steady := slicex.AppendNew([]string{""}, slicex.Map(texts[subject], c.expected)...)[1:]
		if len(steady) > 0 {
			checks = append(checks, scenario.Expecting(subject, steady[:min(len(steady), maxPerSubject)]...))
		}
	}
	return checks, exit
}
