package evidence

import (
	"fmt"
	"regexp"
	"slices"
)

// An Error is a JavaScript error, or another mishap with a place in the package. It carries its cause as data.
type Error struct {
	// Origin and Name say what of the package's was running.
	Origin Origin
	Name   string
	// Class is such as TypeError. Code is such as ENOENT, or one of the codes below.
	Class, Code string
	// Message is the first line. Detail has the others, and the package's frames.
	Message, Detail string
	// Value is what a breach is about, as its code says.
	Value    string
	RaisedBy Raiser
	// Thrower is the function that raised it, such as JSON.parse. Evaluated says that this was made from a text, as by eval.
	Thrower   string
	Evaluated bool
	Went      Fate
	// File and Line are the innermost place in the package's own code, or else its extension.
	File string
	Line int
	// NamesOwnPath says that it concerns a path inside the installed package, and NamesProject one in the user's project.
	NamesOwnPath, NamesProject bool
	// Denial is set if the sandbox is why it was raised.
	Denial *Denial
	// CallID and Arguments are those of the tool's call. CallFailed says that a renderer was drawing a call that had failed.
	CallID, Arguments string
	CallFailed        bool
	// Replacing says that Pi was replacing the session, where any error ends it.
	Replacing bool
	// AfterMadeUp says that the package had been given a made-up reply.
	AfterMadeUp bool
	// Certain says that the engine raised it where it would for any input: at a name that nothing declares, or a member that a constant never has.
	Certain bool
	// Compared says that a breach shows only when its step is compared with those before.
	Compared bool
	// Repeat is set where the tour first met a suspect error.
	Repeat *Repeat
}

// An Origin says where an Error came from.
type Origin string

// The origins. The comments say what Error.Name is.
const (
	Background   Origin = ""             // nothing that Pi had called was running
	Load         Origin = "load"         // the extension did not load
	Reload       Origin = "reload"       // it loaded once, and not again
	Hook         Origin = "hook"         // the event
	Command      Origin = "command"      // the command
	Shortcut     Origin = "shortcut"     // the key
	Action       Origin = "action"       // the action of Pi's API that an extension started
	ToolCall     Origin = "tool"         // the tool
	RenderCall   Origin = "renderCall"   // the tool
	RenderResult Origin = "renderResult" // the tool
	Renderer     Origin = "renderer"     // the type of message or entry
	Component    Origin = "component"    // the method of ctx.ui that was given it
	Server       Origin = "MCP server"   // the server that died
	Stream       Origin = "stream"       // a turn through a model of the package's failed
	Login        Origin = "login"        // the provider
	Flag         Origin = "flag"         // the flag
	Mount        Origin = "mount"        // a plugin failed once the session had begun
	Panel        Origin = "panel"        // the plugin's panel
	Leak         Origin = "leak"         // Message is what a plugin left behind
	OpenHandle   Origin = "handle"       // Message is what kept a finished Pi alive
)

// Origins gives the origin of the errors of each kind of entry point that Pi waits for.
var Origins = map[string]Origin{Tools: ToolCall, Commands: Command, Hooks: Hook, Shortcuts: Shortcut}

// A Raiser says who raised an Error. It is empty where nothing was raised, or that is not known.
type Raiser string

// The raisers.
const (
	ByEngine  Raiser = "engine"  // the JavaScript engine, or Node
	ByPackage Raiser = "package" // the package's code, or a dependency's, constructed it
	ByPi      Raiser = "pi"
	ByWorld   Raiser = "world" // the operating system, the network, a program or the seal refused
)

// A Fate says what became of an Error.
type Fate string

// The fates. The last four end Pi.
const (
	Noticed  Fate = "noticed"  // nothing was thrown: it is the breach of a duty, which Code names
	Caught   Fate = "caught"   // the package caught it, and showed nothing
	Shown    Fate = "shown"    // the package caught it, and gave its text to the user or the model
	ToPi     Fate = "to pi"    // Pi caught it
	Uncaught Fate = "uncaught" // nothing did
	EndedPi  Fate = "ended pi" // Pi exited
	Stuck    Fate = "stuck"    // the wait for Pi ran out
	Endless  Fate = "endless"  // Pi went on asking the model
)

// The codes of mishaps that have none of Node's.
const (
	CodeExit         = "exit"          // the package called process.exit()
	CodeSilence      = "silence"       // Pi ended with no error to show; Detail is its output
	CodeWideLine     = "wide line"     // a line is wider than the screen
	CodeStale        = "stale"         // a ctx was used after its session
	CodeTooEarly     = "too early"     // an action was called before Pi had bound it
	CodeMisuse       = "misuse"        // the host was asked for what it never has, such as a colour
	CodeBusy         = "busy"          // a message was sent during a turn, with no word on when to deliver it
	CodeNoInvalidate = "no invalidate" // Pi called invalidate() on a component that has none
	CodeNoStream     = "no stream"     // nothing implements a model's API
	CodeNoFactory    = "no factory"    // an extension has no default export that Pi can call
	CodeConflict     = "conflict"      // two extensions register one name
	CodeNoParse      = "no parse"      // a module does not parse
	CodeNoModule     = "no module"     // an import failed, in any of the ways for which Node has a code
	CodeNotGiven     = "not given"     // a plugin uses a service that it does not inject
	CodeNoService    = "no service"    // a plugin injects what its host lacks
	CodeBadConfig    = "bad config"    // a plugin's config does not fit its schema
	CodeNoPlugin     = "no plugin"     // a plugin's default export is none
	CodeTooLate      = "too late"      // a plugin registers a tool after the runtime has started
	CodeBuiltInUse   = "pi has name"   // a plugin's tool has the name of one of Pi's
)

// A Denial is something that the sandbox refused.
type Denial struct {
	// Kind is such as read or connect, and Target the path or the address.
	Kind, Target string
	// Grant is the YAML that allows it, or "" if none does.
	Grant string
	// Anyway says that users would be refused too: the path is in the author's checkout, or nothing listens at the address.
	Anyway bool
}

// IsFatal reports whether the error is why Pi ended.
func (e Error) IsFatal() bool {
	return e.Went == Uncaught || e.Went == EndedPi || e.Went == Stuck || e.Went == Endless
}

// Subject returns the entry point that was running. Its Kind is empty for any other origin.
func (e Error) Subject() Claim {
	for kind, origin := range Origins {
		if origin == e.Origin {
			return Claim{Kind: kind, Name: e.Name, File: e.File}
		}
	}
	return Claim{File: e.File}
}

var numbers = regexp.MustCompile(`\d+`)

// Key is the same for errors that come of one mistake.
func (e Error) Key() string {
	switch {
	case e.Went == Noticed && slices.Contains(habits, e.Code):
		return e.Code
	case e.Code == LostState || e.Code == KeptOnTree || e.Code == KeptOnNew:
		return LostState // State that is never rebuilt gives all three.
	case e.Went == Noticed:
		return fmt.Sprint(e.Code, e.File, e.Line, e.Origin, e.Name)
	case e.Went == Stuck || e.Went == Endless:
		return fmt.Sprint(e.Went, e.Origin, e.Name)
	case e.Line > 0:
		return fmt.Sprint(e.File, e.Line, e.IsFatal(), e.Code == CodeWideLine)
	case e.IsFatal():
		return numbers.ReplaceAllString(e.Message, "") // What else was running is chance.
	}
	return fmt.Sprint(e.File, e.Origin, e.Name, numbers.ReplaceAllString(e.Message, ""))
}
