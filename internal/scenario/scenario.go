// Package scenario has the one type for a world and the steps that are played in it, its reader and its printer.
// A playbook, the life cycle, the tour, an upgrade and a recording are all scenarios.
//
// A scenario is plain data. Each Line is a line of its File, and places the findings. A value of
// type any is JSON: nil, bool, json.Number, string, []any or map[string]any. In any text,
// ${NAME} is a variable; see [Literal].
package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/scenario/match"
)

// Mode is the way in which Pi is driven.
type Mode string

// The modes. The zero value means RPC.
const (
	RPC   Mode = "rpc"
	Print Mode = "print"
	TUI   Mode = "tui"
)

// A Scenario is played in a fresh HOME and project folder. It has either Steps or Guards.
type Scenario struct {
	Name string
	// File is the config's path relative to the package.
	File string
	Line int
	// Pi is the range of versions that the scenario is for. It is skipped on others.
	Pi string
	// World adds to Shared, which may be nil. See [Scenario.Whole].
	World
	Shared *Shared `json:"-"`

	// Sealed withholds all of the config's grants.
	Sealed bool
	Mode   Mode
	// Columns and Rows size the terminal in TUI mode; zero means 80 by 24.
	Columns, Rows int
	// Timeout bounds each step; zero leaves that to Options.
	Timeout time.Duration
	// Provider selects a model of the package's own, as PROVIDER/MODEL.
	// ProviderURL, when set, replaces the address that the package gave it.
	Provider, ProviderURL string
	// Live is set when the scenario needs a real model.
	Live *Live
	// Threshold is the lowest score that passes; zero means that everything must hold.
	Threshold float64
	Repeat    Repeat

	Mocks map[string]Mock
	Side  []SideReply
	// Entries are in the session before the package starts.
	Entries []Entry

	Steps  []Step
	Guards []Guard
	// Expect covers all steps together.
	Expect []Check
}

// Repeat says how often a scenario is played, each time afresh. The zero value is once.
type Repeat struct {
	Times int
	// Pass is the share of the plays that must pass; zero means all.
	Pass float64
}

// Live is what a scenario may use to reach a real model.
type Live struct {
	// Env names the variables to pass through, and Hosts the hosts to allow.
	Env, Hosts []string
	// URL, when set, is an OpenAI-compatible endpoint that Pi does not know.
	// Its key is the first variable of Env.
	URL string
	// Turns is the most model requests that the scenario may make; zero means 10.
	Turns int
	// Tokens and Cost, in US dollars, bound what it may use over all its repeats; zero sets no bound.
	Tokens int
	Cost   float64
}

// Action is what a step does.
type Action string

// The actions.
const (
	When     Action = "when"     // the user types Input
	CallTool Action = "call"     // the model calls the tool Input
	Bash     Action = "bash"     // the user runs Input through Pi
	Exec     Action = "run"      // Input runs in a shell beside Pi
	Do       Action = "do"       // Input is one of the words below
	Keys     Action = "keys"     // the user presses Keys
	Activate Action = "activate" // the tool Input is offered to the model
	Break    Action = "fault"    // the stand-ins have the Fault in Input from now on
	CutFile  Action = "cut"      // the file Input loses its second half
	Visit    Action = "visit"    // the package's web servers are asked for the path Input
	Wait     Action = "wait"     // Duration passes, or else time until Until holds
)

// The inputs of a Do step.
const (
	NewSession    = "new-session"
	Reload        = "reload"
	Restart       = "restart"
	Upgrade       = "upgrade"
	Compact       = "compact"
	Fork          = "fork"
	GoBack        = "tree"
	Resume        = "resume"
	SwitchModel   = "switch-model"
	Rename        = "rename"
	ExtensionTurn = "extension-turn"
	PauseWork     = "pause-work"
	FinishWork    = "finish-work"
	Abort         = "abort"
	Narrow        = "narrow"
	Widen         = "widen"
	Theme         = "theme"
	Rewind        = "rewind"
	HoldTurn      = "hold-turn"
	SendImage     = "send-image"
	Login         = "login"
)

// Intent says how far a step's input can be trusted.
type Intent string

// The intents.
const (
	Valid    Intent = ""         // an author or a user meant it
	MadeUp   Intent = "made up"  // it has the right shape, and may mean nothing
	Hostile  Intent = "hostile"  // it is allowed, and chosen to be awkward
	Supplied Intent = "supplied" // the keys, replies and files of its world are made up too
)

// A Step is one thing that the user does, and what must follow from it.
type Step struct {
	Line   int
	Action Action
	Intent Intent
	Input  string
	Keys   []string
	// With and Outcome are those of a CallTool step's call.
	With    map[string]any
	Outcome Outcome
	// Duration and Until are for a Wait step, which has one of them. Until looks at all
	// that has happened since the last other step began, and so does its step's Expect.
	Duration time.Duration
	Until    []Check
	// Model is the script for this step. With none, the model gives a default reply.
	Model []Reply
	// UI takes the place of the scenario's answers, kind by kind.
	UI     UI
	Expect []Check
	// Exit is the exit code that a shell command must have.
	Exit int
	// Fails accepts any exit code but zero in place of Exit.
	Fails bool
	Save  []Save
}

// A Reply is one answer of the model: text, tool calls or both, or else an error.
type Reply struct {
	Line   int
	From   Computed[Reply] `json:"-"`
	Thinks string
	Says   string
	Calls  []Call
	Stream Stream
	// Status, when set, makes the provider fail with that HTTP status and Error as its message.
	Status int
	Error  string
}

// Stream is how a reply arrives.
type Stream string

// The streams. The zero value is in many small pieces, as from a real model.
const (
	InPieces Stream = ""
	Whole    Stream = "whole" // in as few events as its API allows, all at once
	Cut      Stream = "cut"   // the connection breaks halfway
	Stalled  Stream = "stall" // nothing more comes after half of it
)

// Outcome is how a tool call is expected to end.
type Outcome string

// The outcomes. The zero value is a result that is no error.
const (
	Succeeds Outcome = ""
	Blocked  Outcome = "blocked" // by a tool_call hook
	Fails    Outcome = "error"   // any error other than a block
	Thrown   Outcome = "thrown"  // the tool ran and failed
	Invalid  Outcome = "invalid" // the arguments do not fit the schema
	Unknown  Outcome = "unknown" // no active tool has the name
	// Checked accepts a call that ran or was blocked, since the step's own expectations say which it must be.
	Checked Outcome = "checked"
)

// A Call is a tool call that the model makes, and what must come of it.
type Call struct {
	Line int
	Tool string
	With map[string]any
	// Abort presses Escape once the tool is running. The call may then succeed or fail.
	Abort bool
	// Guard is set for a call that only the hooks are to see. Its dialogs get that row's answers.
	Guard *Guard
	// ExpectLine is where the expectations are, or zero when there are none.
	ExpectLine            int
	Outcome               Outcome
	Mocked                *bool
	Text, Reason, Details *match.Matcher
	// Updates is held to the tool's partial results, and Images to those in its result.
	Updates, Images *match.Matcher
	Save            []Save
}

// A Save keeps a part of a result as a variable.
type Save struct {
	Line int
	Name string
	// Path is "text" or "details", with an optional JSON path after a dot.
	Path string
	// Pattern, when set, keeps its first group, or else its whole match.
	Pattern string
}

// A SideReply answers model requests that are not the main agent's.
type SideReply struct {
	Line int
	// If is held to the request's messages; nil matches every request.
	If *match.Matcher
	// Model has a reply for each turn of that conversation. The last repeats.
	Model []Reply
}

// A Guard is a call that the package's hooks must block or allow. The tool never runs.
type Guard struct {
	Name   string
	Line   int
	Tool   string
	With   map[string]any
	Block  bool
	Reason *match.Matcher
	// Cwd is Pi's working folder, in the project or under "~/".
	Cwd     string
	Entries []Entry
	UI      UI
}

// An Entry is an earlier part of a session: a custom entry or, with Role set, a message.
type Entry struct {
	Type string
	Data any
	// Role is "user" or "assistant".
	Role, Text string
}

// Subject is what a Check looks at.
type Subject string

// The subjects.
const (
	Text     Subject = "text"     // what the assistant said, or a command's output
	System   Subject = "system"   // the system prompts that the model received
	User     Subject = "user"     // the user-role messages that it received
	Messages Subject = "messages" // all messages that it received
	Tools    Subject = "tools"    // the tools that it was offered
	Requests Subject = "requests" // the main agent's model requests
	Side     Subject = "side"     // all other model requests
	Calls    Subject = "calls"    // the tool calls that ran, and those that were blocked
	Notify   Subject = "notify"
	Dialogs  Subject = "dialogs"
	Status   Subject = "status"
	Widget   Subject = "widget"
	Entries  Subject = "entries"
	Sent     Subject = "sent"    // the custom messages that Pi has put into the session
	Console  Subject = "console" // what the package printed
	Editor   Subject = "editor"  // the editor's text now
	Active   Subject = "active"  // the tools that are active now
	Events   Subject = "events"  // every event of Pi's, and of pi.events
	Stdout   Subject = "stdout"
	Stderr   Subject = "stderr"
	Screen   Subject = "screen"
	Files    Subject = "files" // the content of the files that match Name, or else the project's paths
	Bin      Subject = "bin"   // the calls of the stub program Name
	HTTP     Subject = "http"  // the requests to the stub server Name
)

// A Check holds one subject to a matcher.
type Check struct {
	Line    int
	Subject Subject
	Name    string
	Matcher match.Matcher
}

// Upgrades reports whether the scenario has `do: upgrade`, and so begins on the baseline.
func (s Scenario) Upgrades() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Does(Upgrade) })
}

// Does reports whether the step is a `do` with one of these words.
func (s Step) Does(words ...string) bool { return s.Action == Do && slices.Contains(words, s.Input) }

// Text returns what is typed, pressed or done.
func (s Step) Text() string {
	if s.Duration > 0 {
		return s.Duration.String()
	}
	return s.Input + strings.Join(s.Keys, " ")
}
