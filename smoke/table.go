package smoke

import (
	"context"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// Grammar describes the actions and subjects that [Run] knows. The config
// reader and the JSON schema are derived from it.
func Grammar() (actionTerms, subjectTerms []grammar.Term) {
	return slicex.Map(actions, func(a action) grammar.Term { return a.Term }), slicex.Map(subjects, func(s subject) grammar.Term { return s.Term })
}

// An action is one thing that a step can do.
type action struct {
	grammar.Term
	// play acts on the Pi that is running, or that has ended if worksWithoutPi is set.
	play           func(*Player, context.Context) error
	worksWithoutPi bool
	// print acts in print mode, where no Pi runs between steps. Without it there is nothing to do.
	print func(*Player, context.Context) error
	// judge checks what every step with this action must satisfy.
	judge func(*Player, []observation)
}

var actions = []action{
	{
		Term:  grammar.Term{Key: "when", Form: grammar.Text, Description: "What the user types: a prompt or a /command."},
		play:  func(p *Player, _ context.Context) error { return p.session.Prompt(p.step.Input) },
		print: (*Player).promptInPrintMode, judge: (*Player).judgeCommand,
	},
	{
		Term:  grammar.Term{Key: string(scenario.CallTool), Form: grammar.Text, Description: "A tool for the model to call, through Pi's validation and hooks."},
		play:  func(p *Player, _ context.Context) error { return p.session.Prompt(p.prompt()) },
		print: (*Player).promptInPrintMode,
	},
	{
		Term:  grammar.Term{Key: "bash", Form: grammar.Text, Exits: true, Description: "The user's own shell command, through Pi."},
		play:  func(p *Player, _ context.Context) error { return p.session.Bash(p.step.Input) },
		print: (*Player).playOverRPC,
	},
	{
		Term: grammar.Term{Key: "run", Form: grammar.Text, Exits: true, Description: "Any command, against the installed copy."},
		play: (*Player).exec, print: (*Player).exec, worksWithoutPi: true,
	},
	{
		Term:  do(scenario.NewSession, "starts an empty session."),
		play:  func(p *Player, _ context.Context) error { return p.session.NewSession() },
		print: (*Player).forgetSession,
	},
	{
		Term: do(scenario.Reload, "loads the extensions again."),
		play: func(p *Player, _ context.Context) error { return p.session.Reload() },
	},
	{
		Term: do(scenario.Restart, "continues the session in a new Pi process."),
		play: (*Player).restart, worksWithoutPi: true,
	},
	{
		Term: do(scenario.Upgrade, "replaces the baseline, on which the steps before it ran, and continues the session."),
		play: (*Player).upgrade, print: (*Player).upgrade, worksWithoutPi: true,
	},
	inSession(scenario.Compact, "compacts the session, however short it is."),
	inSession(scenario.Fork, "forks the session before its last prompt."),
	inSession(scenario.GoBack, "goes back in the session's tree to before its last prompt, with a summary."),
	inSession(scenario.Rewind, "goes back in the session's tree to before its first prompt, with no summary."),
	inSession(scenario.Resume, "resumes the session before this one."),
	inSession(scenario.SwitchModel, "changes to a second scripted model, which thinks, or back."),
	inSession(scenario.Rename, "names the session."),
	inSession(scenario.ExtensionTurn, "starts a turn as another extension would, with no prompt."),
	inSession(scenario.SendImage, "gives a prompt with an image."),
	inSession(scenario.Login, "logs in to the package's providers through their OAuth callbacks, whose requests get a made-up token."),
	inSession(scenario.HoldTurn, "starts a turn in which the model is not asked until finish-work or an abort."),
	inSession(scenario.PauseWork, "makes each program and request that starts from now on seem to run until finish-work."),
	inSession(scenario.FinishWork, "lets those end, and fires the package's timers at once."),
	inSession(scenario.Abort, "aborts the turn, as Escape does."),
	inTerminal(inSession(scenario.Theme, "changes between the dark and the light theme.")),
	inTerminal(inSession(scenario.Narrow, "makes the terminal 40 columns wide.")),
	inTerminal(inSession(scenario.Widen, "gives the terminal its width again.")),
	{
		Term: grammar.Term{Key: string(scenario.Activate), Form: grammar.Text, Description: "A tool that is registered and inactive, to offer to the model."},
		play: func(p *Player, _ context.Context) error { return p.session.Activate(p.step.Input) },
		print: func(p *Player, _ context.Context) error {
			p.piSetup.Tools = slicex.AppendNew(p.piSetup.Tools, p.step.Input)
			return nil
		},
	},
	faulting(scenario.Refused, "has each server that stands in close its connections with no answer."),
	faulting(scenario.Hung, "has it keep them open with no answer."),
	faulting(scenario.Broken, "has it break them halfway through the reply."),
	faulting(scenario.Unauthorized, "has it answer 401."),
	faulting(scenario.RateLimited, "has it answer 429."),
	faulting(scenario.ErrorPage, "has it answer 502, in HTML."),
	faulting(scenario.HugePage, "has it answer with two megabytes of HTML."),
	faulting(scenario.ProgramFails, "has each program that stands in exit with 1."),
	faulting(scenario.ProgramIsQuiet, "has it succeed with no output."),
	faulting(scenario.NoFault, "ends the fault, and makes the files that were cut whole again."),
	{
		Term: grammar.Term{Key: string(scenario.CutFile), Form: grammar.Text, Description: "A file to cut in half, as a crash or a full disk leaves it."},
		play: (*Player).cutFile, print: (*Player).cutFile, worksWithoutPi: true,
	},
	{
		Term: grammar.Term{Key: string(scenario.Visit), Form: grammar.Text, Description: "A path to request of each web server that the package has open."},
		play: func(p *Player, _ context.Context) error { return p.session.Visit(p.step.Input) }, print: (*Player).playOverRPC,
	},
	{
		Term: grammar.Term{Key: "keys", Form: grammar.Texts, Only: grammar.Terminal, Description: "Keys to press, in tui mode."},
		play: (*Player).press,
	},
	{
		Term: grammar.Term{Key: string(scenario.Wait), Form: grammar.Wait, Description: "A time to let pass, or expectations to wait for."},
		play: (*Player).wait, print: (*Player).wait, worksWithoutPi: true,
	},
}

func inSession(word, description string) action {
	play := func(p *Player, _ context.Context) error { return p.session.Do(word) }
	if slices.Contains([]string{scenario.HoldTurn, scenario.PauseWork, scenario.FinishWork, scenario.Abort}, word) {
		return action{Term: do(word, description), play: play} // In print mode no work outlasts its step.
	}
	return action{Term: do(word, description), play: play, print: (*Player).playOverRPC}
}

func inTerminal(a action) action {
	a.Only = grammar.Terminal
	return a
}

func do(word, description string) grammar.Term {
	return grammar.Term{Key: string(scenario.Do), Form: grammar.Word, Word: word, Description: description}
}

// A subject is one thing that an expectation can look at.
type subject struct {
	grammar.Term
	// inEvent returns the subject's items in an event of Pi's, which go into the log.
	inEvent func(evidence.Event) []match.Item
	// read returns the items that a check looks at. Without it they are those in the log.
	read func(*Player, []observation, scenario.Check) []match.Item
	// absent says why there are no items, if that is none of the package's doing.
	absent func(*Player, []observation, scenario.Check) *flaw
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
		Modes: []string{string(scenario.Print)}, Actions: []string{string(scenario.Exec)},
		Why: "is only seen in print mode and in run steps", Fix: "add `mode: print` to the scenario, or use `text`.",
	}
)

var subjects = []subject{
	{Term: term(scenario.Text, grammar.Matcher, "The text of the result.", nil), inEvent: resultText, absent: withoutRequest},
	{Term: term(scenario.System, grammar.Matcher, "The system prompt that the model received.", nil), read: received(systemItems), absent: withoutRequest},
	{
		Term: term(scenario.User, grammar.Matcher, "The user-role messages that the model received.", nil),
		read: received(userItems), absent: withoutRequest, showsPrompt: true,
	},
	{
		Term: term(scenario.Messages, grammar.Counted, "All messages that the model received.", grammar.Fields{"role": stringField, "text": stringField}),
		read: received(messageItems), absent: withoutRequest, showsPrompt: true, values: fieldValues{"role": {"user", "assistant", "tool"}},
	},
	{
		Term: term(scenario.Tools, grammar.Counted, "The tools that the model was offered.",
			grammar.Fields{"name": stringField, "description": stringField, "parameters": jsonField}),
		read: received(toolItems), absent: withoutRequest,
	},
	{Term: term(scenario.Requests, grammar.Count, "The requests to the model, or their number.", requestFields, "user"), absent: withoutPi, showsPrompt: true},
	{Term: term(scenario.Side, grammar.Counted, "The requests that the package itself made to a model.", requestFields, "user")},
	{
		Term: term(scenario.Calls, grammar.Counted, "The tool calls that ran. Blocked ones count in a live scenario, or where `blocked` is named.", grammar.Fields{
			"tool": stringField, "with": grammar.Arguments, "text": stringField, "details": jsonField,
			"error": booleanField, "mocked": booleanField, "blocked": booleanField, "updates": jsonField, "images": jsonField,
		}),
		inEvent: ofKind(evidence.KindCall, callItem), read: (*Player).calls, absent: withoutCall,
	},
	{
		Term:    term(scenario.Notify, grammar.Counted, "The notices that were shown.", grammar.Fields{"text": stringField, "level": stringField}),
		inEvent: ofKind(evidence.KindNotify, noticeItem), absent: withoutUI, values: fieldValues{"level": {"info", "warning", "error"}},
	},
	{
		Term: term(scenario.Dialogs, grammar.Counted, "The dialogs that were opened.",
			grammar.Fields{"kind": stringField, "title": stringField, "message": stringField, "options": stringField, "answer": jsonField}, "options"),
		inEvent: ofKind(evidence.KindDialog, dialogItem), absent: withoutUI, values: fieldValues{"kind": {"confirm", "select", "input", "editor"}},
	},
	{Term: term(scenario.Status, grammar.Matcher, "The status texts that were set.", statusFields), inEvent: ofKind(evidence.KindStatus, statusItem), absent: withoutUI},
	{Term: term(scenario.Widget, grammar.Matcher, "The widgets that were set.", statusFields), inEvent: ofKind(evidence.KindWidget, statusItem), absent: withoutUI},
	{
		Term:    term(scenario.Entries, grammar.Counted, "The entries that were added to the session.", grammar.Fields{"type": stringField, "data": jsonField}),
		inEvent: ofKind(evidence.KindEntry, entryItem), absent: withoutPi,
	},
	{
		Term: term(scenario.Sent, grammar.Counted, "The custom messages that the package sent.",
			grammar.Fields{"type": stringField, "text": stringField, "details": jsonField}),
		inEvent: customMessage, absent: withoutPi,
	},
	{
		Term:    term(scenario.Console, grammar.Counted, "What the package printed, through console or to stdout or stderr.", grammar.Fields{"text": stringField, "level": stringField}),
		inEvent: ofKind(evidence.KindConsole, noticeItem), absent: withoutPi,
		values: fieldValues{"level": {"log", "info", "warn", "error", "debug", "stdout", "stderr"}},
	},
	{Term: term(scenario.Editor, grammar.Matcher, "The text in the editor.", nil), read: current(evidence.KindEditor), absent: withoutUI, state: true, single: true},
	{Term: term(scenario.Active, grammar.Counted, "The names of the tools that are active.", nil), read: current(evidence.KindActive), absent: withoutPi, state: true},
	{
		Term:    term(scenario.Events, grammar.Counted, "The events of Pi's, and those sent through pi.events.", grammar.Fields{"type": stringField, "data": jsonField}),
		inEvent: ofKind(evidence.KindEvent, eventItem), absent: withoutPi,
	},
	output(scenario.Stdout, "Standard output, in print mode and run steps."),
	output(scenario.Stderr, "Standard error, in print mode and run steps."),
	{
		Term: grammar.Term{Key: string(scenario.Screen), Form: grammar.Matcher, Only: grammar.Terminal, Description: "What the terminal shows, in tui mode."},
		read: func(p *Player, _ []observation, _ scenario.Check) []match.Item { return match.TextItems(p.screen) }, state: true, single: true,
	},
	{
		Term: term(scenario.Files, grammar.Paths, "Contents by path or glob, or a matcher on the project's paths.", grammar.Fields{"json": jsonField}),
		read: func(p *Player, _ []observation, check scenario.Check) []match.Item { return p.files(check.Name) }, absent: withoutFile, state: true, single: true,
	},
	{Term: term(scenario.Bin, grammar.Stubs, "The calls that each stub program received.", grammar.Fields{"args": stringField, "cwd": stringField, "stdin": stringField}, "args")},
	{
		Term: term(scenario.HTTP, grammar.Stubs, "The requests that each server received.", grammar.Fields{
			"method": stringField, "host": stringField, "path": stringField, "query": jsonField, "headers": jsonField, "body": jsonField, "json": jsonField,
		}),
		values: httpValues,
	},
}

func output(key scenario.Subject, description string) subject {
	return subject{Term: grammar.Term{Key: string(key), Form: grammar.Matcher, Only: outputScope, Description: description}, absent: withoutOutput, single: true}
}

func term(key scenario.Subject, form grammar.Form, description string, fields grammar.Fields, lists ...string) grammar.Term {
	return grammar.Term{Key: string(key), Form: form, Description: description, Fields: fields, Lists: lists}
}

// actionOf returns the step's entry in the table, or the zero value.
func actionOf(s scenario.Step) action {
	return slicex.First(actions, func(a action) bool { return a.Key == string(s.Action) && (a.Form != grammar.Word || a.Word == s.Input) })
}

// subjectOf returns the check's entry in the table, or the zero value.
func subjectOf(c scenario.Check) subject {
	return slicex.First(subjects, func(s subject) bool { return s.Key == string(c.Subject) })
}
