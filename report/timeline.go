package report

// A Stop is one use of the package in the tour.
type Stop struct {
	// Subject is the tool or /command that it is about, and Name tells it from other uses of that.
	Subject, Name string
	// Launch says how Pi was started, if not plainly in a terminal.
	Launch string
	// Failed says that it met a fault in the package's code.
	Failed   bool
	Timeline []Moment
}

// A Moment is one thing that happened in a scenario or at a stop.
type Moment struct {
	Kind MomentKind
	// Title is such as a tool's name or a dialog's question, and Text the prompt, the result or the answer.
	Title, Text string
	// Failed says that it ended in an error, which may well be a refusal. Only a moment with a Finding is a fault.
	Failed bool
	// Step numbers the steps of its timeline from 0.
	Step int
	// Finding is the id of the one that it shows, if any.
	Finding string
	// Parts are what a reader opens on request, such as the system prompt of a request.
	Parts []Part
	// Screen has the terminal's lines, for a moment of the kind [Drawn].
	Screen [][]Span
}

// A Part is a long text with its title.
type Part struct{ Title, Text string }

// A MomentKind says who or what a moment is about.
type MomentKind string

// The kinds of moment.
const (
	Acted   MomentKind = "user"
	Sent    MomentKind = "request"
	Replied MomentKind = "model"
	Called  MomentKind = "tool"
	Asked   MomentKind = "dialog"
	Shown   MomentKind = "shown"
	Saved   MomentKind = "entry"
	Printed MomentKind = "console"
	Drawn   MomentKind = "screen"
	Faulted MomentKind = "fault"
)

// A Span is text of one style on the terminal's screen.
type Span struct {
	Text  string
	Style Style
}

// A Style is how a terminal shows text.
type Style struct {
	Foreground, Background                          Color
	Bold, Faint, Italic, Underline, Struck, Reverse bool
}

// A Color is 0xAARRGGBB. Zero is the terminal's own.
type Color uint32
