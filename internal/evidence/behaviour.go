package evidence

import "github.com/piverify/piverify/internal/scenario"

// Seen is what a step showed beside its events. It is gathered only to compare two releases, and is not saved.
type Seen struct {
	// System and Tools are those of the step's first request to the model.
	System string
	Tools  map[string]string
	// Files has the content of each file that changed. Removed are those that went.
	Files   map[string]string
	Removed []string
	// Commands are the lines of the programs that the package started.
	Commands []string
	// Requests has what was sent to each address that a stand-in or the scripted model answered.
	Requests map[string]string
	// ScreenBefore and Screen are the terminal at the step's start and end.
	ScreenBefore, Screen string
	// Folders are the world's own paths, each followed by its name.
	Folders []string
}

// A Play is what one Pi was given to do.
type Play struct {
	Launch scenario.Scenario
	// Supplied says that its world has made-up parts, and Authored that it is a scenario of the config.
	Supplied, Authored bool
	// Uses begin with Pi's start, unless it is Authored.
	Uses []Played
}

// Played is a use as it was played, with the traces of each step that was reached.
type Played struct {
	Subject Claim
	Steps   []scenario.Step
	Traces  []Traces
}

// An Aspect is a kind of thing that a step shows or does.
type Aspect string

// The aspects that a user or the model is told.
const (
	OfResult  Aspect = "call"
	OfNotice  Aspect = "notice"
	OfDialog  Aspect = "dialog"
	OfMessage Aspect = "message"
	OfOutput  Aspect = "output"
	OfStatus  Aspect = "status"
	OfWidget  Aspect = "widget"
	OfError   Aspect = "error"
	OfScreen  Aspect = "screen"
	OfPrompt  Aspect = "system prompt"
	OfOffer   Aspect = "tool"
)

// The aspects that are effects.
const (
	OfFile    Aspect = "file"
	OfEntry   Aspect = "entry"
	OfProgram Aspect = "program"
	OfRequest Aspect = "request"
)

// IsEffect reports whether the aspect is something that a step does, and not something that it says.
func (a Aspect) IsEffect() bool {
	return a == OfFile || a == OfEntry || a == OfProgram || a == OfRequest
}

// A Fact is one part of a step's outcome.
type Fact struct {
	Aspect Aspect
	// Name tells it from others of that aspect. Call counts a tool's calls in the step, and With has that call's arguments.
	Name string
	Call int
	With string
	// State is "" for a fact that a release lacks.
	State FactState
	Text  string
}

// A FactState says how a call ended, or else only that the fact is there.
type FactState string

// The states.
const (
	Present    FactState = "present"
	Failed     FactState = "fails"
	Rejected   FactState = "does not fit the schema"
	NotOffered FactState = "is not offered"
	WasBlocked FactState = "is blocked"
	LetThrough FactState = "is let through"
	Deleted    FactState = "is deleted"
)

// A FactChange is a fact as the baseline has it, and as the package does.
type FactChange struct{ Before, After Fact }

// A Difference is a step whose outcome the package has changed since its baseline. It stands for all with the same cause.
type Difference struct {
	Subject Claim
	// Step names the last step of Scenario, or Pi's start if that has none.
	Step     string
	Scenario scenario.Scenario
	Changes  []FactChange
	// Says tells whether the package's step has a result, a notice or a message.
	Says bool
	// Awkward says that the step had a hostile argument or a damaged world. Supplied says that its world had made-up parts.
	Awkward, Supplied bool
	// Errors are those of the package's step.
	Errors []Error
	// The screens are set if they differ.
	ScreenBefore, ScreenAfter string
}
