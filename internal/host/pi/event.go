package pi

import (
	"encoding/json"

	"github.com/piverify/piverify/report"
)

// Kind says what an Event is about, and so which of its fields are set.
type Kind string

// The kinds of event.
const (
	KindCall    Kind = "call"    // Call: a tool call has ended
	KindDialog  Kind = "dialog"  // Dialog: it has opened
	KindAnswer  Kind = "answer"  // the dialog with the title Key has returned Data
	KindNotify  Kind = "notify"  // Text, and Key is the level
	KindStatus  Kind = "status"  // Key, Text, Cleared
	KindWidget  Kind = "widget"  // Key, Text, Cleared
	KindEntry   Kind = "entry"   // Key is the custom type; Data
	KindMessage Kind = "message" // Role, Text, Failure, Usage; Key is a custom message's type
	KindBash    Kind = "bash"    // Key is the user's own command; Text, ExitCode
	KindRequest Kind = "request" // the main agent is about to ask the model; Data is the payload of a live run
	KindError   Kind = "error"   // Error: a hook or a command threw
)

// An Event is something that happened in the main session.
type Event struct {
	Kind     Kind            `json:"kind"`
	Key      string          `json:"key,omitempty"`
	Role     string          `json:"role,omitempty"`
	Text     string          `json:"text,omitempty"`
	Cleared  bool            `json:"cleared,omitempty"`
	ExitCode int             `json:"exitCode,omitempty"`
	Failure  string          `json:"failure,omitempty"`
	Usage    report.Usage    `json:"usage,omitzero"`
	Data     json.RawMessage `json:"data,omitempty"`
	Call     *Call           `json:"call,omitempty"`
	Dialog   *Dialog         `json:"dialog,omitempty"`
	Error    *Thrown         `json:"error,omitempty"`
}

// Outcome says how a tool call ended. Pi itself shows all but the first as one kind of error.
type Outcome string

// The outcomes.
const (
	Ran       Outcome = "ran"        // the tool or its mock answered, perhaps with IsError
	Threw     Outcome = "thrown"     // the tool threw
	Blocked   Outcome = "blocked"    // a hook blocked it, with Reason
	HookThrew Outcome = "hook-threw" // a tool_call hook threw, which also stops the call
	Withheld  Outcome = "withheld"   // the hooks let it through, and OnCall did not
	Invalid   Outcome = "invalid"    // the arguments do not fit the schema
	Aborted   Outcome = "aborted"    // the turn was aborted before any hook saw it
	Unknown   Outcome = "unknown"    // no active tool has the name
)

// A Call is a tool call. The fields after Arguments are set once it has ended.
type Call struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Outcome   Outcome         `json:"outcome,omitempty"`
	Mocked    bool            `json:"mocked,omitempty"`
	IsError   bool            `json:"isError,omitempty"`
	Reason    string          `json:"reason,omitempty"`
	Text      string          `json:"text,omitempty"`
	Details   json.RawMessage `json:"details,omitempty"`
	Error     *Thrown         `json:"error,omitempty"`
	// Updates are its partial results, each with text and details. Images are its result's, each with mimeType and data.
	Updates []json.RawMessage `json:"updates,omitempty"`
	Images  []json.RawMessage `json:"images,omitempty"`
}

// A Directive says what becomes of a call that the hooks let through. The zero value runs it.
type Directive struct {
	Withhold bool `json:"withhold,omitempty"`
	// Abort ends the turn, as Escape does, once the tool is running.
	Abort bool `json:"abort,omitempty"`
	// Mock is a whole tool result, with content, details and isError, to give in the tool's place.
	Mock json.RawMessage `json:"mock,omitempty"`
}

// A Dialog is a question to the user.
type Dialog struct {
	// Method is confirm, select, input or editor.
	Method string `json:"method"`
	Title  string `json:"title"`
	// Message is a confirmation's text, an input's placeholder or an editor's first content.
	Message string   `json:"message,omitempty"`
	Options []string `json:"options,omitempty"`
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

// Thrown is a JavaScript error.
type Thrown struct {
	// Name is its class, such as TypeError, where that is known.
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
	Stack   string `json:"stack,omitempty"`
	// Path is the extension's real path, or command:NAME.
	Path string `json:"path,omitempty"`
	// Event is the hook's event, "command", or a kind and a name such as "shortcut:ctrl+k".
	Event string `json:"event,omitempty"`
	// CallFailed says that a renderer was drawing a call that had failed.
	CallFailed bool `json:"callFailed,omitempty"`
	// Replacing says that Pi was replacing the session.
	Replacing bool `json:"replacing,omitempty"`
}
