package smoke

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// Limits on a trace, since a package can loop and its texts can be of any length.
const (
	maxEvents = 1000
	maxErrors = 200
	maxText   = 1500
)

// noteError adds an error to the trace. What is thrown is seen first as caught, and takes its place once its fate is known.
func (p *Player) noteError(e evidence.Error) {
	p.traced("error", e)
	i := slices.IndexFunc(p.trace.Errors, func(known evidence.Error) bool {
		sameThrow := known.File == e.File && known.Line == e.Line && known.Message == e.Message
		return sameThrow && (known.Went == evidence.Caught || e.Went == evidence.Caught || known.Went == e.Went && known.Origin == e.Origin && known.CallID == e.CallID)
	})
	switch {
	case i < 0 && (len(p.trace.Errors) < maxErrors || e.IsFatal()):
		p.trace.Errors = append(p.trace.Errors, e)
	case i >= 0 && p.trace.Errors[i].Went == evidence.Caught && e.Went != evidence.Caught:
		p.trace.Errors[i] = e
	}
}

func (p *Player) noteLook(look pi.Look) {
	t := &p.trace
	p.seeCommands(look.Commands)
	t.Entered = slicex.AppendNew(t.Entered, look.Entered...)
	t.Effects, t.Running, t.Open = t.Effects.Plus(look.Effects), look.Running, look.Handles
	switch p.look = look; {
	case look.Open:
		t.Outcome = evidence.Open
	case look.Working:
		t.Outcome = evidence.Working
	case look.Held:
		t.Outcome = evidence.Held
	}
}

// notePrompt compares the main agent's system prompt with its last.
func (p *Player) notePrompt(system string) {
	if before, after := p.system, system; before != "" && before != after {
		var change evidence.Change
		for change.Before == change.After && before != after {
			change.Before, before, _ = strings.Cut(before, "\n")
			change.After, after, _ = strings.Cut(after, "\n")
		}
		p.trace.PromptChange = &evidence.Change{Before: match.Clip(p.home.Mask(change.Before)), After: match.Clip(p.home.Mask(change.After))}
	}
	p.system = system
}

// label makes the trace that of the current step.
func (p *Player) label() {
	p.locked(func() { p.trace.Action, p.trace.Input = p.step.Action, p.step.Text() })
}

// cut ends the trace, unless it has nothing to tell.
func (p *Player) cut(picture [][]report.Span) {
	t := p.trace
	if p.trace = (evidence.Trace{}); reflect.ValueOf(t).IsZero() && picture == nil {
		return
	}
	t.Step, t.Intent, t.Screen, t.Seen = p.number, p.step.Intent, picture, p.takeSeen()
	t.Fault, t.CutFile, t.Effects.Marked = p.damage.fault, p.damage.cutFile, p.takeMarker()
	p.markShown(&t)
	// A recording is made of the whole texts.
	if p.options.user == nil {
		t.Events = slicex.Map(t.Events, p.shorten)
	}
	p.result.Traces = append(p.result.Traces, t)
}

// markShown finds the errors that the package caught and then gave as text to the user or the model.
func (p *Player) markShown(t *evidence.Trace) {
	show := func(text string, as evidence.Error) {
		for i := range t.Errors {
			if e := &t.Errors[i]; e.Went == evidence.Caught && quotes(text, *e) {
				e.Went, e.Origin, e.Name = evidence.Shown, cmp.Or(as.Origin, e.Origin), cmp.Or(as.Name, e.Name)
			}
		}
		if crash, found := pi.CrashIn(p.home, text); found && as.Went != evidence.Caught {
			crash.Origin, crash.Name = as.Origin, as.Name
			t.Errors = append(t.Errors, crash)
		}
	}
	for _, e := range slices.Clone(t.Errors) {
		if e.Went == evidence.ToPi && e.Origin != evidence.Server {
			show(e.Message+"\n"+e.Detail, e)
		}
	}
	for _, event := range t.Events {
		switch call := event.Call; {
		case call != nil && call.Outcome == evidence.Ran && !call.Mocked && slices.ContainsFunc(t.Entered, isTool(call.Name)):
			show(call.Text, evidence.Error{Origin: evidence.ToolCall, Name: call.Name})
		case call != nil && call.Outcome != evidence.Threw && call.Outcome != evidence.HookThrew:
			show(call.Text+call.Reason, evidence.Error{Went: evidence.Caught}) // A hook may have added to it, and a crash in it is not the package's.
		case event.Failure != "" && !event.Aborted && p.scenario.Provider != "":
			before := slices.ContainsFunc(t.Errors, func(e evidence.Error) bool { return e.Went == evidence.Caught && quotes(event.Failure, e) })
			if show(event.Failure, evidence.Error{Origin: evidence.Stream}); !before {
				t.Errors = append(t.Errors, pi.StreamFailure(p.home, event.Failure))
			}
		case event.Kind == evidence.KindConsole:
			show(event.Text, evidence.Error{Went: evidence.Caught})
		case event.Kind == evidence.KindNotify, event.Kind == evidence.KindStatus, event.Kind == evidence.KindWidget, event.Role == "custom":
			show(event.Text, lastEntered(t))
		}
	}
}

// quotes reports whether a text has an error's message. A very short one could be there by chance.
func quotes(text string, e evidence.Error) bool {
	const shortest = 10
	return len(e.Message) >= shortest && strings.Contains(text, strings.TrimSuffix(e.Message, "…"))
}

func isTool(name string) func(evidence.Claim) bool {
	return func(c evidence.Claim) bool { return c.Kind == evidence.Tools && c.Name == name }
}

func lastEntered(t *evidence.Trace) (as evidence.Error) {
	if n := len(t.Entered); n > 0 {
		as.Origin, as.Name = evidence.Origins[t.Entered[n-1].Kind], t.Entered[n-1].Name
	}
	return as
}

// shorten cuts the long parts of an event.
func (p *Player) shorten(e evidence.Event) evidence.Event {
	short, call := p.cutEvent(e, maxText), cmp.Or(e.Call, &evidence.Call{})
	if size := max(len(e.Text), len(e.Data), len(call.Text), len(call.Arguments)); size > maxText && p.roomFor(min(size, maxWholeText)) {
		short.Whole = new(p.cutEvent(e, maxWholeText))
	}
	return short
}

func (p *Player) cutEvent(e evidence.Event, limit int) evidence.Event {
	text := func(text string) string { return p.cutText(text, limit) }
	data := func(raw json.RawMessage) json.RawMessage {
		if short := text(string(raw)); short != string(raw) {
			return json.RawMessage(jsonx.String(short))
		}
		return raw
	}
	e.Text, e.Failure, e.Data, e.Usage = text(e.Text), text(e.Failure), data(e.Data), report.Usage{}
	if e.Call != nil {
		call := *e.Call
		call.Text, call.Arguments, call.Details, call.Updates, call.Images = text(call.Text), data(call.Arguments), data(call.Details), nil, nil
		e.Call = &call
	}
	return e
}

// cutText hides the secrets first, since a cut could leave a part of one.
func (p *Player) cutText(text string, limit int) string {
	if text = p.home.Mask(text); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + " …"
	}
	return text
}
