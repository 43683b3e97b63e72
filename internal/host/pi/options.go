package pi

import (
	"encoding/json"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// Mode is one of the ways to run Pi.
type Mode string

// The modes.
const (
	RPC   Mode = "rpc"
	Print Mode = "print"
	TUI   Mode = "tui"
)

// DefaultTimeout bounds Pi's start and each step, unless the user says otherwise.
const DefaultTimeout = time.Minute

// Options describe one Pi process.
type Options struct {
	Home *sandbox.Home
	Mode Mode
	// Dir is the working folder, if it is not the Home's project.
	Dir  string
	Args []string
	// Prompt is what print mode is asked.
	Prompt string
	// Hold keeps that prompt back until Close, so that steps can be played in print mode.
	Hold bool
	// Size is the terminal's, in the terminal mode.
	Size proc.Size
	// User, if set, works that terminal in place of the steps.
	User *User
	// Timeout and Requests are the [Limits] of the start, and of each step until others are set.
	Timeout  time.Duration
	Requests int

	// ModelURL is the scripted model's address. It becomes the default model, for a child pi too.
	ModelURL string
	// Model selects another model, as PROVIDER/MODEL.
	Model string
	// Live says that Model is a real one, whose requests are reported and not marked.
	Live bool
	// Setup is optional.
	Setup *Setup

	// The callbacks are optional. They are called one at a time, in the order in
	// which things happened, and must not call the Session. Every event of a step
	// is delivered before the step returns, and before the main agent's next request.
	OnEvent func(evidence.Event)
	// OnError gets each error that Pi outlives.
	OnError func(evidence.Error)
	// OnDialog gets each dialog in place of an event.
	OnDialog func(evidence.Dialog) Answer
	// OnCall decides on each tool call that the package's hooks have let through.
	OnCall func(evidence.Call) Directive
}

// A Setup is what a scenario arranges inside Pi before the package's session_start hooks run.
// With one, the probe also tells of prints, states, effects and the errors that the package catches.
type Setup struct {
	// Entries are put into the first session, or with Reseed into each.
	Entries []Entry `json:"entries,omitempty"`
	Reseed  bool    `json:"reseed,omitempty"`
	// Tools are built-in tools to activate beside the default ones.
	Tools []string `json:"tools,omitempty"`
	// BaseURL takes the place of the address of Options.Model's provider.
	BaseURL string `json:"baseUrl,omitempty"`
	// Script takes the place of Pi's own in process.argv, which packages use to start a child Pi.
	Script string `json:"script,omitempty"`
	// Executable does the same for a compiled Pi, which is process.execPath itself.
	Executable string `json:"executable,omitempty"`
	// Earlier is the file of the session before the one that this process continues.
	Earlier string `json:"earlier,omitempty"`
	// Events asks for every event of Pi's.
	Events bool `json:"events,omitempty"`
	// AnyJSON says that the world has [scenario.AnyJSON].
	AnyJSON bool `json:"anyJSON,omitempty"`
	// Requests is the most that the main agent may make, if there is a limit.
	Requests *int `json:"requests,omitempty"`
}

// An Entry is a custom entry with a Type and Data, or a message with a Role and Text.
type Entry struct {
	Type string `json:"type,omitempty"`
	Data any    `json:"data,omitempty"`
	Role string `json:"role,omitempty"`
	Text string `json:"text,omitempty"`
}

// A Directive says what becomes of a call that the hooks let through. The zero value runs it.
type Directive struct {
	Withhold bool `json:"withhold,omitempty"`
	// Abort ends the turn, as Escape does, once the tool is running.
	Abort bool `json:"abort,omitempty"`
	// Mock is a whole tool result, with content, details and isError, to give in the tool's place.
	Mock json.RawMessage `json:"mock,omitempty"`
}

// An Answer answers a Dialog. The zero value is yes, the first option or empty text.
type Answer struct {
	// Cancel dismisses the dialog, which for a confirmation is no.
	Cancel bool   `json:"cancel,omitempty"`
	Index  int    `json:"index,omitempty"`
	Text   string `json:"text,omitempty"`
	// Show draws the real dialog for typed keys to answer. It needs the terminal mode.
	Show bool `json:"show,omitempty"`
}
