package evidence

import (
	"encoding/json"

	"github.com/piverify/piverify/report"
)

// EventKind says what an Event is about, and so which of its fields are set.
type EventKind string

// The kinds of event in any session.
const (
	KindCall    EventKind = "call"    // Call: a tool call has ended
	KindDialog  EventKind = "dialog"  // Dialog: it has opened
	KindAnswer  EventKind = "answer"  // the dialog with the title Key has returned Data
	KindNotify  EventKind = "notify"  // Text, and Key is the level
	KindStatus  EventKind = "status"  // Key, Text, Cleared
	KindWidget  EventKind = "widget"  // Key, Text, Cleared
	KindEntry   EventKind = "entry"   // Key is the custom type; Data
	KindMessage EventKind = "message" // Role, Text, Failure, Aborted, Usage; Key is a custom message's type
	KindBash    EventKind = "bash"    // Key is the user's own command; Text, ExitCode
	KindRequest EventKind = "request" // the main agent is about to ask the model; Data is the payload of a live run
	KindConsole EventKind = "console" // the package printed Text; Key is console's method, or stdout or stderr
	KindEvent   EventKind = "event"   // Key is the type of any event of Pi's, or a channel of pi.events; Data
	KindLimit   EventKind = "limit"   // a request was refused, being one more than a live scenario may make
	KindStream  EventKind = "stream"  // the model Role of the package's is sent Text; Key is a scenario.Stream
	KindNoModel EventKind = "noModel" // Pi does not have the model in Key; Text lists those of its provider
)

// The kinds of event that tell of a state, which holds until the next of that kind.
const (
	KindSession EventKind = "session" // Key is the file in which Pi will save the session
	KindEditor  EventKind = "editor"  // Data is the editor's text
	KindActive  EventKind = "active"  // Data lists the active tools
	// Data is what Pi gave a package's provider to send. Key is the provider's API, if pi-ai does not know it.
	// Text lists the kinds of input that the model declares.
	KindContext EventKind = "context"
)

// The kinds of event that a person at the terminal adds.
const (
	KindTyped  EventKind = "typed"  // Text was submitted in the editor
	KindKey    EventKind = "key"    // a shortcut, or a key outside the editor: its name in Key, or else Text
	KindFocus  EventKind = "focus"  // the next key is the first for a component that draws Text
	KindEscape EventKind = "escape" // Escape was pressed in the editor
	KindReply  EventKind = "reply"  // the model said Text; Data lists its calls
	KindIdle   EventKind = "idle"   // Pi has done all that followed from the last key
)

// An Event is something that happened in the main session.
type Event struct {
	Kind     EventKind `json:"kind"`
	Key      string    `json:"key,omitempty"`
	Role     string    `json:"role,omitempty"`
	Text     string    `json:"text,omitempty"`
	Cleared  bool      `json:"cleared,omitempty"`
	ExitCode int       `json:"exitCode,omitempty"`
	// Failure is why the model gave no answer. Aborted says that the turn had been aborted.
	Failure string          `json:"failure,omitempty"`
	Aborted bool            `json:"aborted,omitempty"`
	Usage   report.Usage    `json:"usage,omitzero"`
	Data    json.RawMessage `json:"data,omitempty"`
	Call    *Call           `json:"call,omitempty"`
	Dialog  *Dialog         `json:"dialog,omitempty"`
	// Whole is the event with its texts uncut, if one was cut and pictures were asked for. No rule reads it.
	Whole *Event `json:"-"`
}

// A CallOutcome says how a tool call ended. Pi itself shows all but the first as one kind of error.
type CallOutcome string

// The outcomes of a call.
const (
	Ran       CallOutcome = "ran"        // the tool or its mock answered, perhaps with IsError
	Threw     CallOutcome = "thrown"     // the tool threw
	Blocked   CallOutcome = "blocked"    // a hook blocked it, with Reason
	HookThrew CallOutcome = "hook-threw" // a tool_call hook threw, which also stops the call
	Withheld  CallOutcome = "withheld"   // the hooks let it through, and the scenario did not
	Invalid   CallOutcome = "invalid"    // the arguments do not fit the schema
	Aborted   CallOutcome = "aborted"    // the turn was aborted before any hook saw it
	Unknown   CallOutcome = "unknown"    // no active tool has the name
)

// A Call is a tool call. The fields after Arguments are set once it has ended.
type Call struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Outcome   CallOutcome     `json:"outcome,omitempty"`
	Mocked    bool            `json:"mocked,omitempty"`
	IsError   bool            `json:"isError,omitempty"`
	Reason    string          `json:"reason,omitempty"`
	Text      string          `json:"text,omitempty"`
	Details   json.RawMessage `json:"details,omitempty"`
	// Updates are its partial results, each with text and details. Images are its result's, each with mimeType and data.
	Updates []json.RawMessage `json:"updates,omitempty"`
	Images  []json.RawMessage `json:"images,omitempty"`
}

// Started reports whether the tool or its mock was run.
func (c Call) Started() bool { return c.Outcome == Ran || c.Outcome == Threw }

// A Dialog is a question to the user.
type Dialog struct {
	// Method is confirm, select, input or editor.
	Method string `json:"method"`
	Title  string `json:"title"`
	// Message is a confirmation's text, an input's placeholder or an editor's first content.
	Message string   `json:"message,omitempty"`
	Options []string `json:"options,omitempty"`
}
