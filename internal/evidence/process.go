package evidence

import (
	"slices"
	"time"
)

// A Purpose says what a Pi process was started for.
type Purpose string

// The purposes.
const (
	ForLifeCycle Purpose = "life cycle"
	ForPrint     Purpose = "print"
	ForTour      Purpose = "tour"
	ForScenario  Purpose = "scenario"
	ForGroup     Purpose = "group"
)

// ExitGrace is how long a Pi that has finished gets to exit.
const ExitGrace = 5 * time.Second

// An End says how a Pi process came to stop.
type End string

// The ends.
const (
	Exited       End = "exited"        // it was asked to, or had done its job
	Quit         End = "quit"          // the package shut it down before it had answered anything
	NeverStarted End = "never started" // it died or hung in its start-up
	Hung         End = "hung"          // a step did not end in time
	Lingered     End = "lingered"      // it had finished, and had to be stopped
	Died         End = "died"
)

// A Process is what happened in one Pi process.
type Process struct {
	Purpose Purpose
	// Print says that it ran as `pi -p`.
	Print    bool
	End      End
	ExitCode int
	// CutShort says that its end kept checks from running.
	CutShort bool
	// Timeout tells of the wait that ran out, as in "timed out after 3s waiting for the turn to end".
	Timeout string
	Errors  []Error
	// Stderr is an excerpt, kept if it died or never started. Screen is the last one, if it died in a terminal.
	Stderr, Screen string
	// Noise is what the package wrote into the RPC stream.
	Noise string
	// Refused lists the outside hosts that it tried to reach.
	Refused []string
	Calls   *Calls `json:"-"`
}

// Dead reports whether Pi ended by a fault of its own process.
func (p Process) Dead() bool { return p.End == Died || p.End == NeverStarted }

// From returns the errors with one of these origins.
func (p Process) From(origins ...Origin) []Error {
	return slices.DeleteFunc(slices.Clone(p.Errors), func(e Error) bool { return !slices.Contains(origins, e.Origin) })
}

// An Origin says where an Error came from.
type Origin string

// The origins. The comments say what Error.Name is.
const (
	Load         Origin = "load"
	Reload       Origin = "reload"
	Hook         Origin = "hook"         // the event
	Command      Origin = "command"      // the command
	Shortcut     Origin = "shortcut"     // the key
	Action       Origin = "action"       // the action of Pi's API that an extension started
	ToolCall     Origin = "tool"         // the tool
	RenderCall   Origin = "renderCall"   // the tool
	RenderResult Origin = "renderResult" // the tool
	Renderer     Origin = "renderer"     // the type of message or entry
	WideLine     Origin = "wide line"    // the tool or type that was drawn, or the method that was given the component
	ToolText     Origin = "tool text"    // the tool that showed Message, which may tell of an error that it caught
	CommandText  Origin = "command text" // the command that showed Message, likewise
	Server       Origin = "MCP server"   // the server that died
	Stream       Origin = "stream"       // the failure of a turn through a model of the package's
	Mount        Origin = "mount"        // a plugin failed once the session had begun
	Panel        Origin = "panel"        // the plugin's panel
	Leak         Origin = "leak"         // Message is what a plugin left behind
	Uncaught     Origin = "uncaught"
	Exit         Origin = "exit"    // the package's own code called process.exit()
	Silence      Origin = "silence" // Pi ended with no error to show; Detail is its output
	OpenHandle   Origin = "handle"  // Message is what kept a finished Pi alive
)

// An Error is a JavaScript error, or another event with a stack, placed in the package.
type Error struct {
	Origin Origin
	Name   string
	// Class is such as TypeError, where that is known.
	Class string
	// Message is the first line. Detail has the others, and the package's frames.
	Message, Detail string
	// File and Line are the innermost place in the package's own code, or else its extension.
	File string
	Line int
	// NamesOwnPath says that the message has a path inside the installed package.
	NamesOwnPath bool
	// NamesProject says that it has a path in the user's project.
	NamesProject bool
	// Arguments are those of the tool's call, and CallFailed says that its result was an error.
	Arguments  string
	CallFailed bool
	// Replacing says that Pi was replacing the session, where any error ends it.
	Replacing bool
	// Repeat is set for an error of the tour.
	Repeat *Repeat `json:",omitempty"`
}
