package evidence

import (
	"regexp"
	"strings"
)

// A Word is something that is done to a session. It is the value of a scenario's `do`.
type Word string

// The words.
const (
	NewSession    Word = "new-session"
	DoReload      Word = "reload"
	Compact       Word = "compact"
	Fork          Word = "fork"
	GoBack        Word = "tree"
	Resume        Word = "resume"
	SwitchModel   Word = "switch-model"
	Rename        Word = "rename"
	ExtensionTurn Word = "extension-turn"
	PauseWork     Word = "pause-work"
	FinishWork    Word = "finish-work"
	Narrow        Word = "narrow"
	Widen         Word = "widen"
)

// A Step is one thing that the tour does, in the terms of a scenario. It has one of When, Bash, Do and Keys.
type Step struct {
	When, Bash string   `json:",omitempty"`
	Do         Word     `json:",omitempty"`
	Keys       []string `json:",omitempty"`
	Model      []Reply  `json:",omitempty"`
	Answers    []Answer `json:",omitempty"`
}

// A Reply is one answer of the model: a call of Tool, an HTTP error, or else text.
type Reply struct {
	// With is JSON.
	Tool, With, Says string `json:",omitempty"`
	Status           int    `json:",omitempty"`
	// Fails says that the call is meant to fail. Abort presses Escape once the tool is running.
	Fails, Abort bool `json:",omitempty"`
}

// An Answer answers a dialog of some Method: confirm, select, input or editor.
type Answer struct {
	Method string
	Cancel bool   `json:",omitempty"`
	Index  int    `json:",omitempty"`
	Text   string `json:",omitempty"`
}

// A Repeat is the shortest way that was found to bring an error of the tour about.
type Repeat struct {
	Print bool     `json:",omitempty"`
	Args  []string `json:",omitempty"`
	// Model is the PROVIDER/MODEL of the package's that was selected, if any.
	Model string `json:",omitempty"`
	Steps []Step
	// Confirmed says that these steps gave the same error in a fresh Pi.
	Confirmed bool
	// Inactive names a tool that the steps call, and that the package had not offered to the model.
	Inactive string `json:",omitempty"`
}

// TourFiles are the small Git project in which the tour takes place, and a skill in the user's HOME.
var TourFiles = map[string]string{
	"README.md":                        "# Demo\n\nA test project.\n",
	"package.json":                     `{"name": "demo", "version": "1.0.0"}` + "\n",
	"src/index.js":                     "// TODO: test\nexport const greet = (name) => 'Hello ' + name;\n",
	"~/.pi/agent/skills/tidy/SKILL.md": "---\ndescription: Tidies code\n---\nTidy it.\n",
}

// A Skip is a name that the config keeps the tour from, and the line that says so.
type Skip struct {
	Name, File string
	Line       int
	// Near is a name of the package's that may have been meant, for a skip that matches nothing.
	Near string `json:",omitempty"`
}

// These are the engine's own words for a mistake in the code. A TypeError alone is not
// enough: fetch fails with one, and so does code that refuses its input.
var (
	engineBug = regexp.MustCompile(`is not (a function|a constructor|iterable|async iterable|callable)|Cannot (read|set) propert|Cannot destructure|` +
		`Class extends value|Right-hand side of 'instanceof'|Assignment to constant|Cannot use 'in' operator|Cannot convert undefined or null|` +
		`(undefined|null) is not an object|Attempted to assign to readonly`)
	otherBug = regexp.MustCompile(`^ParseError|does not provide an export named|ctx is stale|Unknown theme (background )?color|Maximum call stack|ReferenceError: |" without inject$`)
	// A name in capitals may be that of a missing key.
	undeclared = regexp.MustCompile(`^[\w$]*[a-z][\w$]* is not defined$`)
	caughtBug  = regexp.MustCompile(`(?i:error|fail).*([\w)] is not a (function|constructor)|\w is not defined$|Cannot find (module|package) ')`)
	// madeUpName matches what comes of running the tour's made-up text as code, which some tools are there to do.
	madeUpName = regexp.MustCompile(`(^|: )tests* is not defined`)
	// ImportError matches the ways in which Node and Pi's loader say that an import failed.
	ImportError = regexp.MustCompile(`Cannot find (module|package)|MODULE_NOT_FOUND|not defined by "exports"|No "exports" main|import specifier|Stripping types|Directory import`)
	// absence matches an error that only says what the sandbox lacks: a program or a key.
	absence = regexp.MustCompile(`spawn(Sync)? .*ENOENT|EPIPE|(?i:no api key)`)
)

// IsBug tells a programming fault from a refusal, such as for a missing key or a made-up argument.
func (e Error) IsBug() bool {
	switch e.Origin {
	case RenderCall, RenderResult, Renderer, WideLine, Exit, Mount, Leak:
		return true
	case Uncaught, Silence, Load, Reload, Panel:
		return !absence.MatchString(e.Message) && !CausedBySeal(e.Message+"\n"+e.Detail)
	}
	return e.ReadsAsBug()
}

// ReadsAsBug is IsBug by the error's words alone, wherever it was thrown.
func (e Error) ReadsAsBug() bool {
	switch {
	case ImportError.MatchString(e.Message):
		// The module may be one that the tour made up, or that its project lacks.
		return !e.NamesProject && (e.NamesOwnPath || e.Origin != ToolText && e.Origin != CommandText || caughtBug.MatchString(e.Message))
	case madeUpName.MatchString(e.Message):
		return false
	case e.Origin == ToolText || e.Origin == CommandText:
		return caughtBug.MatchString(e.Message)
	case e.Class == "ReferenceError" || otherBug.MatchString(e.Message):
		return true
	case engineBug.MatchString(e.Message):
		return e.Class == "TypeError" || e.Class == "" || strings.Contains(e.Message, "TypeError: ")
	case e.Class == "" && undeclared.MatchString(e.Message):
		return true
	}
	return strings.Contains(e.Message, "ENOENT") && e.NamesOwnPath
}

// MayBeBadState reports whether an error that is no bug in itself is one that saved state brings about:
// a hook that throws as Pi starts, or a text that does not parse.
func (e Error) MayBeBadState(atStart bool) bool {
	return (atStart && e.Origin == Hook || e.Class == "SyntaxError") && !absence.MatchString(e.Message) && !CausedBySeal(e.Message+"\n"+e.Detail)
}

// IsFatal reports whether the error is of a kind that ends Pi.
func (e Error) IsFatal() bool {
	return e.Origin == Load || e.Origin == Uncaught || e.Origin == Exit || e.Origin == Silence
}
