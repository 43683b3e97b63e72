package scenario

import (
	"time"

	"github.com/piverify/piverify/internal/scenario/match"
)

// A World is what surrounds Pi when a scenario starts.
type World struct {
	Args []string
	Env  map[string]string
	// Fixture is a folder that is copied into the project before Files are written.
	Fixture string
	// Files maps a path in the project, or under "~/", to its content.
	Files map[string]string
	// Branch, when set, makes the project a Git repository with one commit on that branch.
	Branch string
	// Untrusted keeps Pi from loading the project's own .pi folder.
	Untrusted bool
	// NoGit and Trusted undo the Branch and Untrusted of a shared world.
	NoGit, Trusted bool
	// Settings are merged into Pi's settings.json.
	Settings map[string]any
	// Companions are packages to install as well: folders, tarballs or npm: specs.
	Companions []string
	Bin        map[string]Program
	// HTTP has the routes of each stand-in, by its host or by the variable that holds its URL. See [IsHost].
	HTTP map[string][]Route
	UI   UI
	// Setup runs once the files are in place, before Pi starts and before Bin takes effect.
	Setup []Command
}

// Computed is a test's function that works out a reply from what was received, which it gets as JSON.
// A reply that has one has nothing else.
type Computed[T any] func(received []byte) (T, error)

// A Command is a line for the shell.
type Command struct {
	Line int
	Run  string
}

// A Program is a stub on PATH, or the absence of a real one.
type Program struct {
	Absent bool
	// Replies with a condition are tried first. The others are a queue whose last repeats.
	Replies []ProgramReply
}

// A ProgramReply is what a stub does when it is run.
type ProgramReply struct {
	Line int
	From Computed[ProgramReply] `json:"-"`
	// If is held to the call's arguments, folder and standard input.
	If             *match.Matcher
	Output, Stderr string
	// JSONL is written in place of Output, one value a line.
	JSONL []any
	Exit  int
	Delay time.Duration
	// Files are written relative to the stub's working folder.
	Files map[string]string
}

// A Route is an answer of a stub server. Routes with a condition are tried
// first. The others are a queue whose last repeats.
type Route struct {
	Line int
	From Computed[Route] `json:"-"`
	// If is held to the request's method, host, path, headers and body.
	If      *match.Matcher
	Delay   time.Duration
	Fail    Failure
	Status  int
	Headers map[string]string
	// The body is Body, the content of File on this machine, or a stream of Events.
	Body, File string
	Events     []ServerEvent
}

// A Failure is what a connection does in place of carrying a whole reply.
type Failure string

// The failures.
const (
	Refuses Failure = "refuse" // it closes with no answer
	Hangs   Failure = "hang"   // it stays open with no answer
	Breaks  Failure = "cut"    // it breaks halfway through the body
)

// A ServerEvent is one of a stream of server-sent events.
type ServerEvent struct {
	Name, ID, Data string
	Delay          time.Duration
}

// A Mock answers a tool's calls in its place, with the first result that matches.
type Mock struct {
	Line    int
	Results []MockResult
}

// A MockResult is one answer of a Mock.
type MockResult struct {
	From Computed[MockResult] `json:"-"`
	// If is held to the call's arguments; nil matches every call.
	If *match.Matcher
	// Real lets the tool run after all.
	Real bool
	// Content is a list of Pi's content blocks.
	Content []any
	Details any
	Error   bool
}

// UI maps a kind of dialog (confirm, select, input or editor) to its answers.
// Answers with a title are tried first. The others are a queue whose last repeats.
type UI map[string][]Answer

// DialogKinds are the keys of a UI.
var DialogKinds = []string{"confirm", "select", "input", "editor"}

// An Answer is the user's response to a dialog.
type Answer struct {
	Line   int
	From   Computed[Answer] `json:"-"`
	Title  *match.Matcher
	Cancel bool
	// Yes answers a confirmation.
	Yes bool
	// Text is what is typed, or the option to select.
	Text string
	// Index selects an option by its place, from 0.
	Index *int
}
