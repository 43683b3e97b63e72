package pi

import "time"

// The kinds of event that a Setup adds.
const (
	KindSession Kind = "session" // a session has begun; Key is the file in which Pi will save it
	KindLimit   Kind = "limit"   // a request was refused, being one more than Setup.Requests
	KindNoModel Kind = "noModel" // Pi does not have the model in Key; Text lists those of its provider
	KindConsole Kind = "console" // the package printed Text; Key is console's method, or stdout or stderr
	KindEditor  Kind = "editor"  // Data is the editor's text from now on
	KindActive  Kind = "active"  // Data lists the active tools from now on
	KindEvent   Kind = "event"   // Key is the type of any event of Pi's, or a channel of pi.events; Data
)

// A Setup is what a scenario arranges inside Pi before the package's session_start hooks run.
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
	// Watch asks for KindConsole, KindEditor and KindActive, and with Events also for KindEvent.
	Watch  bool `json:"watch,omitempty"`
	Events bool `json:"events,omitempty"`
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

// SetTimeout changes the bound on the steps from now on.
func (s *Session) SetTimeout(timeout time.Duration) { s.options.Timeout = timeout }
