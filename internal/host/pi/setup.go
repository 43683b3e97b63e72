package pi

import "time"

// The kinds of event that a Setup adds.
const (
	KindSession Kind = "session" // a session has begun; Key is the file in which Pi will save it
	KindLimit   Kind = "limit"   // a request was refused, being one more than Setup.Requests
	KindNoModel Kind = "noModel" // Pi does not have the model in Key; Text lists those of its provider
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
