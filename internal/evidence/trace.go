package evidence

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// A Trace holds all that happened in a step. Nothing is filtered on the way in, though long texts are cut.
// Pi's start and its shutdown have traces of their own, with no Action.
type Trace struct {
	// Step counts from 1 in the scenario. Input is what was typed or done, with its variables replaced.
	Step   int
	Action scenario.Action
	Input  string
	Intent scenario.Intent
	// Fault is what the stand-ins did wrong during it, and CutFile the file that had been cut short.
	Fault   scenario.Fault
	CutFile string

	Events []Event
	// Entered are the package's tools, commands and shortcuts that Pi called.
	Entered []Claim
	Effects Effects
	Errors  []Error
	Outcome Outcome
	// Running is the innermost entry point that had not returned at its end.
	Running Claim
	// Open is what the package has made, and is still there at its end. It is watched in a terminal.
	Open []Handle
	// PromptChange is set if the model got another system prompt than in the request before.
	PromptChange *Change
	// Declined is Pi's reason for not taking the step.
	Declined string
	// Ended is set if a Pi process ended here.
	Ended *Process
	// Screen is the terminal at the end, if pictures were asked for.
	Screen [][]report.Span
	// Sent are the requests to the model, if pictures were asked for.
	Sent []Sent `json:"-"`
	// Seen is set if the step is to be compared with another release's.
	Seen *Seen `json:"-"`
}

// An Outcome says how a step left Pi.
type Outcome string

// The outcomes.
const (
	Idle    Outcome = ""
	Working Outcome = "working" // it still has work in hand
	Open    Outcome = "open"    // a component waits for keys
	Held    Outcome = "held"    // a turn waits for the model, as `do: hold-turn` left it
	Gone    Outcome = "gone"    // it has ended
)

// A Place is a line of the package.
type Place struct {
	File string
	Line int
}

// A Handle counts the lasting things that one line has made.
type Handle struct {
	Place
	// What is such as "an interval". Event is a listener's. Program says that it is one, and Loading that Pi was loading the package then.
	What, Event      string
	Program, Loading bool
	Count            int
}

// A Change is the first line in which two texts differ.
type Change struct{ Before, After string }

// A Write is the package's attempt to write a file or make a folder.
type Write struct {
	Place
	// Path is relative to the project, or begins with AgentFolder or "~/". Size is that at the end of the step.
	Path string
	Size int64
}

// AgentFolder begins a path in Pi's own folder, wherever that is.
const AgentFolder = "$PI_CODING_AGENT_DIR/"

var usersFile = regexp.MustCompile(`^(\$PI_CODING_AGENT_DIR/|\.pi/|~/\.pi/agent/)(settings|auth|models|keybindings|mcp)\.json$|^package\.json$`)

// IsUsersFile reports whether a path is that of a JSON file which holds more than one package's data.
func IsUsersFile(path string) bool { return usersFile.MatchString(path) }

// Effects are what the package did beside what it showed.
type Effects struct {
	// Programs are the names of those that were started, and Hosts the outside ones that the sandbox refused.
	Programs, Hosts []string
	// Timers counts those that the package set, Fetches its requests, and SideRequests those of them that the scripted model answered.
	Timers, Fetches, SideRequests int
	// Drew says that it made a component.
	Drew bool
	// Opened is where it called ui.custom. AskedSessionFile says that it asked where the session is saved.
	Opened           Place
	AskedSessionFile bool
	Writes           []Write
	// Marked says that [scenario.Marker] was made.
	Marked  bool
	Denials []Denial
	Asked
}

// Plus returns the effects of both.
func (e Effects) Plus(more Effects) Effects {
	return Effects{
		Programs: slicex.AppendNew(e.Programs, more.Programs...), Hosts: slicex.AppendNew(e.Hosts, more.Hosts...),
		Timers: e.Timers + more.Timers, Fetches: e.Fetches + more.Fetches, SideRequests: e.SideRequests + more.SideRequests,
		Drew: e.Drew || more.Drew, Denials: slicex.AppendNew(e.Denials, more.Denials...),
		Opened: cmp.Or(more.Opened, e.Opened), AskedSessionFile: e.AskedSessionFile || more.AskedSessionFile, Writes: slices.Concat(e.Writes, more.Writes),
		Marked: e.Marked || more.Marked, Asked: e.plus(more.Asked),
	}
}

// StartedWork reports whether the package began something that can outlast the step.
func (e Effects) StartedWork() bool { return len(e.Programs)+e.Timers+e.Fetches > 0 }

// Does reports whether the step was a `do` with this word.
func (t Trace) Does(word string) bool { return t.Action == scenario.Do && t.Input == word }

// Answer returns the model's last message in the step, or the zero value.
func (t Trace) Answer() (answer Event) {
	for _, event := range t.Events {
		if event.Kind == KindMessage && event.Role == "assistant" {
			answer = event
		}
	}
	return answer
}

// Calls returns the tool calls that ended in the step.
func (t Trace) Calls() (calls []Call) {
	for _, event := range t.Events {
		if event.Call != nil {
			calls = append(calls, *event.Call)
		}
	}
	return calls
}

// Traces are those of some steps, in order.
type Traces []Trace

// Last returns the last trace, or the zero value.
func (all Traces) Last() (last Trace) {
	if len(all) > 0 {
		last = all[len(all)-1]
	}
	return last
}

// Processes returns how each Pi process ended.
func (all Traces) Processes() (ended []*Process) {
	for _, t := range all {
		if t.Ended != nil {
			ended = append(ended, t.Ended)
		}
	}
	return ended
}

// Died reports whether a Pi ended by a fault of its own process.
func (all Traces) Died() bool { return slices.ContainsFunc(all.Processes(), (*Process).Dead) }

// CutShort reports whether the end of a Pi kept checks from running.
func (all Traces) CutShort() bool {
	return slices.ContainsFunc(all.Processes(), func(p *Process) bool { return p.CutShort })
}

// Errors returns those of every step.
func (all Traces) Errors() []Error {
	return slices.Concat(slicex.Map(all, func(t Trace) []Error { return t.Errors })...)
}

// Events returns those of every step.
func (all Traces) Events() []Event {
	return slices.Concat(slicex.Map(all, func(t Trace) []Event { return t.Events })...)
}

// Entered returns the names of the entry points of one kind that Pi called.
func (all Traces) Entered(kind string) (names []string) {
	for _, t := range all {
		for _, claim := range t.Entered {
			if claim.Kind == kind {
				names = slicex.AppendNew(names, claim.Name)
			}
		}
	}
	return names
}

// A State is what a Pi that is between two steps says of itself.
type State struct {
	// Active are the tools that the model is offered. OtherModel says that the package has selected a model of its own.
	Active     []string
	OtherModel bool
	// Requests are those that the scripted model got in the last step.
	Requests []Request
	// Context is what Pi gave a provider of the package's to send, as JSON. UnknownAPI is that provider's, if pi-ai does not know it.
	Context, UnknownAPI string
	// TakesImages says that the provider's model declares so.
	TakesImages bool
}

// A Request is one that the scripted model got.
type Request struct {
	// Main says that the main agent asked, and Answered that it was in an API that the model speaks.
	Main, Answered bool
	Body           []byte
	Tools          []Tool
}

// CommandArguments are what a command may be given.
type CommandArguments struct {
	// Ignored says that its code never looks at them, and Completes that it offers completions.
	Ignored, Completes bool
	// Words are those that its code or description names.
	Completions, Words []string
}
