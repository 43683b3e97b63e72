package evidence

import (
	"slices"

	"github.com/piverify/piverify/internal/sys/keyboard"
)

// The codes of the breaches that show in one step. The comments say what Error.Value is.
const (
	BadResult      = "bad result"      // what was returned in the place of a list of blocks
	LongResult     = "long result"     // its size in bytes
	BadDetails     = "bad details"     // why they cannot be cloned or saved
	BadOutput      = "bad output"      // how structuredContent differs from outputSchema
	UnreadResult   = "unread result"   // the key or the kind of value that Pi does not read
	BadPayload     = "bad payload"     // what takes the request's place
	LostPrompt     = "lost prompt"     // a transform of the input has no text
	LoneResult     = "lone result"     // a result's call was removed
	LoneCall       = "lone call"       // a call's result was removed
	BadKeptEntry   = "bad kept entry"  // the id that is not on the branch, or ""
	NotJSON        = "not json"        // the class and the path of the value
	ChangedLater   = "changed later"   // what was saved in the session has changed in memory
	NoSuchKey      = "no such key"     // the part of the name that Pi does not know
	ReservedKey    = "reserved key"    // Pi skips the shortcut
	RespeltKey     = "respelt key"     // Pi's own spelling of the reserved key
	ActsOnRelease  = "acts on release" // a listener for keys acts when one comes up
	EarlyFlag      = "early flag"      // a flag is read only while the package loads
	ScreenNoise    = "screen noise"    // the text
	SkippedHooks   = "skipped hooks"   // the callbacks that a provider did not call
	NotRetried     = "not retried"     // the message with which a provider reported a 429
	BadLogin       = "bad login"       // what is wrong with a provider's OAuth callbacks
	NeverRefreshed = "never refreshed" // a login's credentials do not say when they expire
)

// The codes of the breaches that show when steps are compared.
const (
	AgentDirWrite  = "agent dir write" // the path
	AbortIgnored   = "abort ignored"
	WaitsOnFactory = "waits on factory"
	LostWrite      = "lost write"     // the path
	FailsTogether  = "fails together" // the call's text
	UnsteadyPrompt = "unsteady prompt"
	PilesUp        = "piles up" // what does
	EarlyProgram   = "early program"
	LostState      = "lost state"
	KeptOnTree     = "kept on tree"
	KeptOnNew      = "kept on new"
	RawEscape      = "raw escape"
	EscapeKept     = "escape kept"
	BrokenInPieces = "broken in pieces" // the answer or the failure
	NeverEnds      = "never ends"
	NeverAborts    = "never aborts"
	Overwrote      = "overwrote"    // the path
	RanAsShell     = "ran as shell" // the argument's name
	KeyShown       = "key shown"    // where it went
	KeySent        = "key sent"     // the argument that named the host
)

// habits are the breaches that a package with one has on many lines. The first stands for all.
var habits = []string{ScreenNoise, AgentDirWrite}

// SpoilsSession reports whether every later request of the session may fail of the error.
func (e Error) SpoilsSession() bool { return slices.Contains([]string{BadResult, BadDetails}, e.Code) }

// The trials that the tour plays, and that the rules know again by their steps.
const (
	Reloads       = 3 // so many show a leak
	EscapePresses = 4 // so many may be needed to leave an editor's own modes and abort a turn
	KittyEscape   = keyboard.Kitty + "escape"
)
