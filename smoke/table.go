package smoke

import (
	"context"
	"slices"

	"github.com/piverify/piverify/internal/config/grammar"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
)

// Grammar describes the actions and subjects that [Run] knows. The config
// reader and the JSON schema are derived from it.
func Grammar() (actionTerms, subjectTerms []grammar.Term) {
	return mapped(actions, func(a action) grammar.Term { return a.Term }), mapped(subjects, func(s subject) grammar.Term { return s.Term })
}

// An action is one thing that a step can do.
type action struct {
	grammar.Term
	// play acts on the Pi that is running, or that has ended if worksWithoutPi is set.
	play           func(*stepRunner, context.Context) error
	worksWithoutPi bool
	// print acts in print mode, where no Pi runs between steps. Without it there is nothing to do.
	print func(*stepRunner, context.Context) error
	// judge checks what every step with this action must satisfy.
	judge func(*stepRunner, []observation)
}

var actions = []action{
	{
		Term:  grammar.Term{Key: "when", Form: grammar.Text, Description: "What the user types: a prompt or a /command."},
		play:  func(p *stepRunner, _ context.Context) error { return p.session.Prompt(p.step.Input) },
		print: (*stepRunner).promptInPrintMode, judge: (*stepRunner).judgeCommand,
	},
	{
		Term:  grammar.Term{Key: "bash", Form: grammar.Text, Exits: true, Description: "The user's own shell command, through Pi."},
		play:  func(p *stepRunner, _ context.Context) error { return p.session.Bash(p.step.Input) },
		print: (*stepRunner).playOverRPC,
	},
	{
		Term: grammar.Term{Key: "run", Form: grammar.Text, Exits: true, Description: "Any command, against the installed copy."},
		play: (*stepRunner).exec, print: (*stepRunner).exec, worksWithoutPi: true,
	},
	{
		Term:  do(NewSession, "starts an empty session."),
		play:  func(p *stepRunner, _ context.Context) error { return p.session.NewSession() },
		print: (*stepRunner).forgetSession,
	},
	{
		Term: do(Reload, "loads the extensions again."),
		play: func(p *stepRunner, _ context.Context) error { return p.session.Reload() },
	},
	{
		Term: do(Restart, "continues the session in a new Pi process."),
		play: (*stepRunner).restart, worksWithoutPi: true,
	},
	{
		Term: do(Upgrade, "replaces the baseline, on which the steps before it ran, and continues the session."),
		play: (*stepRunner).upgrade, print: (*stepRunner).upgrade, worksWithoutPi: true,
	},
	inSession(evidence.Compact, "compacts the session, however short it is."),
	inSession(evidence.Fork, "forks the session before its last prompt."),
	inSession(evidence.GoBack, "goes back in the session's tree to before its last prompt, with a summary."),
	inSession(evidence.Resume, "resumes the session before this one."),
	inSession(evidence.SwitchModel, "changes to a second scripted model, which thinks, or back."),
	inSession(evidence.Rename, "names the session."),
	inSession(evidence.ExtensionTurn, "starts a turn as another extension would, with no prompt."),
	inSession(evidence.PauseWork, "makes each program and request that starts from now on seem to run until finish-work."),
	inSession(evidence.FinishWork, "lets those end, and fires the package's timers at once."),
	inTerminal(inSession(evidence.Narrow, "makes the terminal 40 columns wide.")),
	inTerminal(inSession(evidence.Widen, "gives the terminal its width again.")),
	{
		Term: grammar.Term{Key: "keys", Form: grammar.Texts, Only: grammar.Terminal, Description: "Keys to press, in tui mode."},
		play: (*stepRunner).press,
	},
	{
		Term: grammar.Term{Key: string(Wait), Form: grammar.Wait, Description: "A time to let pass, or expectations to wait for."},
		play: (*stepRunner).wait, print: (*stepRunner).wait, worksWithoutPi: true,
	},
}

func inSession(word evidence.Word, description string) action {
	play := func(p *stepRunner, _ context.Context) error { return p.session.Do(word) }
	if word == evidence.PauseWork || word == evidence.FinishWork {
		return action{Term: do(string(word), description), play: play} // In print mode no work outlasts its step.
	}
	return action{Term: do(string(word), description), play: play, print: (*stepRunner).playOverRPC}
}

func inTerminal(a action) action {
	a.Only = grammar.Terminal
	return a
}

func do(word, description string) grammar.Term {
	return grammar.Term{Key: string(Do), Form: grammar.Word, Word: word, Description: description}
}

// A subject is one thing that an expectation can look at.
type subject struct {
	grammar.Term
	// inEvent returns the subject's items in an event of Pi's, which go into the log.
	inEvent func(pi.Event) []item
	// read returns the items that a check looks at. Without it they are those in the log.
	read func(*stepRunner, []observation, Check) []item
	// absent says why there are no items, if that is none of the package's doing.
	absent func(*stepRunner, []observation, Check) *flaw
	values fieldValues
	// state says that the items are how things are now, rather than what has happened. single says that a step has at most one.
	state, single bool
	// showsPrompt says that what the user typed is among the items.
	showsPrompt bool
}

// fieldValues lists, for each field that has only a few values, all of them.
type fieldValues map[string][]string

const (
	stringField  = grammar.String
	booleanField = grammar.Boolean
	jsonField    = grammar.JSON
)

var (
	requestFields = grammar.Fields{"model": stringField, "system": stringField, "user": stringField, "body": jsonField}
	statusFields  = grammar.Fields{"key": stringField, "text": stringField, "cleared": booleanField}
	httpValues    = fieldValues{"method": {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}}
	outputScope   = grammar.Scope{
		Modes: []string{string(Print)}, Actions: []string{string(Exec)},
		Why: "is only seen in print mode and in run steps", Fix: "add `mode: print` to the scenario, or use `text`.",
	}
)

var subjects = []subject{
	{Term: term(Text, grammar.Matcher, "The text of the result.", nil), inEvent: resultText, absent: withoutRequest},
	{Term: term(System, grammar.Matcher, "The system prompt that the model received.", nil), read: received(systemItems), absent: withoutRequest},
	{
		Term: term(User, grammar.Matcher, "The user-role messages that the model received.", nil),
		read: received(userItems), absent: withoutRequest, showsPrompt: true,
	},
	{
		Term: term(Messages, grammar.Counted, "All messages that the model received.", grammar.Fields{"role": stringField, "text": stringField}),
		read: received(messageItems), absent: withoutRequest, showsPrompt: true, values: fieldValues{"role": {"user", "assistant", "tool"}},
	},
	{
		Term: term(Tools, grammar.Counted, "The tools that the model was offered.",
			grammar.Fields{"name": stringField, "description": stringField, "parameters": jsonField}),
		read: received(toolItems), absent: withoutRequest,
	},
	{Term: term(Requests, grammar.Count, "The requests to the model, or their number.", requestFields), absent: withoutPi, showsPrompt: true},
	{Term: term(Side, grammar.Counted, "The requests that the package itself made to a model.", requestFields)},
	{
		Term: term(Calls, grammar.Counted, "The tool calls that ran. Blocked ones count in a live scenario, or where `blocked` is named.", grammar.Fields{
			"tool": stringField, "with": grammar.Arguments, "text": stringField, "details": jsonField,
			"error": booleanField, "mocked": booleanField, "blocked": booleanField, "updates": jsonField, "images": jsonField,
		}),
		inEvent: ofKind(pi.KindCall, callItem), read: (*stepRunner).calls, absent: withoutCall,
	},
	{
		Term:    term(Notify, grammar.Counted, "The notices that were shown.", grammar.Fields{"text": stringField, "level": stringField}),
		inEvent: ofKind(pi.KindNotify, noticeItem), absent: withoutUI, values: fieldValues{"level": {"info", "warning", "error"}},
	},
	{
		Term: term(Dialogs, grammar.Counted, "The dialogs that were opened.",
			grammar.Fields{"kind": stringField, "title": stringField, "message": stringField, "options": stringField, "answer": jsonField}),
		inEvent: ofKind(pi.KindDialog, dialogItem), absent: withoutUI, values: fieldValues{"kind": {"confirm", "select", "input", "editor"}},
	},
	{Term: term(Status, grammar.Matcher, "The status texts that were set.", statusFields), inEvent: ofKind(pi.KindStatus, statusItem), absent: withoutUI},
	{Term: term(Widget, grammar.Matcher, "The widgets that were set.", statusFields), inEvent: ofKind(pi.KindWidget, statusItem), absent: withoutUI},
	{
		Term:    term(Entries, grammar.Counted, "The entries that were added to the session.", grammar.Fields{"type": stringField, "data": jsonField}),
		inEvent: ofKind(pi.KindEntry, entryItem), absent: withoutPi,
	},
	{
		Term: term(Sent, grammar.Counted, "The custom messages that the package sent.",
			grammar.Fields{"type": stringField, "text": stringField, "details": jsonField}),
		inEvent: customMessage, absent: withoutPi,
	},
	{
		Term:    term(Console, grammar.Counted, "What the package printed, through console or to stdout or stderr.", grammar.Fields{"text": stringField, "level": stringField}),
		inEvent: ofKind(pi.KindConsole, noticeItem), absent: withoutPi,
		values: fieldValues{"level": {"log", "info", "warn", "error", "debug", "stdout", "stderr"}},
	},
	{Term: term(Editor, grammar.Matcher, "The text in the editor.", nil), read: current(pi.KindEditor), absent: withoutUI, state: true, single: true},
	{Term: term(Active, grammar.Counted, "The names of the tools that are active.", nil), read: current(pi.KindActive), absent: withoutPi, state: true},
	{
		Term:    term(Events, grammar.Counted, "The events of Pi's, and those sent through pi.events.", grammar.Fields{"type": stringField, "data": jsonField}),
		inEvent: ofKind(pi.KindEvent, eventItem), absent: withoutPi,
	},
	output(Stdout, "Standard output, in print mode and run steps."),
	output(Stderr, "Standard error, in print mode and run steps."),
	{
		Term: grammar.Term{Key: string(Screen), Form: grammar.Matcher, Only: grammar.Terminal, Description: "What the terminal shows, in tui mode."},
		read: func(p *stepRunner, _ []observation, _ Check) []item { return textItems(p.screen) }, state: true, single: true,
	},
	{
		Term: term(Files, grammar.Paths, "Contents by path or glob, or a matcher on the project's paths.", grammar.Fields{"json": jsonField}),
		read: func(p *stepRunner, _ []observation, check Check) []item { return p.files(check.Name) }, absent: withoutFile, state: true, single: true,
	},
	{Term: term(Bin, grammar.Stubs, "The calls that each stub program received.", grammar.Fields{"args": stringField, "cwd": stringField})},
	{
		Term: term(HTTP, grammar.Stubs, "The requests that each server received.", grammar.Fields{
			"method": stringField, "path": stringField, "query": jsonField, "headers": jsonField, "body": jsonField, "json": jsonField,
		}),
		values: httpValues,
	},
}

func output(key Subject, description string) subject {
	return subject{Term: grammar.Term{Key: string(key), Form: grammar.Matcher, Only: outputScope, Description: description}, absent: withoutOutput, single: true}
}

func term(key Subject, form grammar.Form, description string, fields grammar.Fields) grammar.Term {
	return grammar.Term{Key: string(key), Form: form, Description: description, Fields: fields}
}

// action returns the step's entry in the table, or the zero value.
func (s Step) action() action {
	return first(actions, func(a action) bool { return a.Key == string(s.Action) && (a.Form != grammar.Word || a.Word == s.Input) })
}

// subject returns the check's entry in the table, or the zero value.
func (c Check) subject() subject {
	return first(subjects, func(s subject) bool { return s.Key == string(c.Subject) })
}

func first[T any](list []T, test func(T) bool) (found T) {
	if i := slices.IndexFunc(list, test); i >= 0 {
		return list[i]
	}
	return found
}
