package observe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/source/toolschema"
)

// A stop is one use of the package. It leaves Pi ready for the next.
type stop struct {
	// subject is the tool, command or shortcut that it is about, if any.
	subject evidence.Claim
	round   round
	steps   []evidence.Step
	// answers are for its first dialogs, and keys for a component that it opens.
	answers []evidence.Answer
	keys    []evidence.Step
	// variant says that it repeats another stop in another way, and leads to no more of those.
	variant bool
	// exact says that steps and answers are a record, to which nothing may be added.
	exact bool
}

// A round orders the stops, so that a budget cuts the least telling ones.
type round int

const (
	firstRound round = iota
	eventRound
	choiceRound
	variantRound
	lastRound
	againRound
)

func (s stop) label() string {
	switch s.subject.Kind {
	case "":
		return "Pi's events"
	case evidence.Commands:
		return "/" + s.subject.Name
	}
	return s.subject.Name
}

func do(words ...evidence.Word) (steps []evidence.Step) {
	for _, word := range words {
		steps = append(steps, evidence.Step{Do: word})
	}
	return steps
}

func press(keys ...string) (steps []evidence.Step) {
	for _, key := range keys {
		steps = append(steps, evidence.Step{Keys: []string{key}})
	}
	return steps
}

func turn(replies ...evidence.Reply) []evidence.Step {
	return []evidence.Step{{When: greeting, Model: replies}}
}

// outliveSession shows what the package has left running, by letting it run after its session is gone.
var outliveSession = do(evidence.NewSession, evidence.FinishWork)

const richAnswer = "# Done\n\nI read `README.md`:\n\n1. **One** 世界 🌍\n2. [Two](https://piverify.invalid/)\n\n```js\nconst a = 1;\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |"

// builtIn returns the calls of Pi's own tools, less those that the package has replaced with one that is skipped.
func (t *tour) builtIn(calls ...evidence.Reply) []evidence.Reply {
	return slices.DeleteFunc(calls, func(call evidence.Reply) bool {
		return call.Tool != "" && t.skips(evidence.Claim{Kind: evidence.Tools, Name: call.Tool})
	})
}

// openingStops give the session a history, and the project a change to look at.
func (t *tour) openingStops() []stop {
	return []stop{{steps: turn(t.builtIn(
		evidence.Reply{Tool: "read", With: `{"path":"README.md"}`},
		evidence.Reply{Tool: "edit", With: `{"path":"src/index.js","edits":[{"oldText":"Hello","newText":"Hi"}]}`},
		evidence.Reply{Says: richAnswer},
	)...)}}
}

// maxSamples is how many sets of arguments a tool gets before others have had theirs.
const maxSamples = 12

// firstVisits returns the stops for the tools, commands and shortcuts that have none yet. Tools come first, since commands may turn them off.
func (t *tour) firstVisits(loaded *evidence.Loaded) (stops []stop) {
	isNew := func(claim evidence.Claim) bool { return !t.skips(claim) && t.once(claim.Kind, claim.Name) }
	for _, tool := range slices.Concat(loaded.Tools, loaded.MCPTools) {
		subject := evidence.Claim{Kind: evidence.Tools, Name: tool.Name, File: tool.File}
		if !isNew(subject) {
			continue
		}
		for n, with := range toolschema.Samples(tool.Parameters) {
			s := stop{subject: subject, steps: turn(evidence.Reply{Tool: tool.Name, With: with})}
			if n >= maxSamples {
				s.round = lastRound
			} else if n > 0 {
				s.round = choiceRound
			}
			stops = append(stops, s)
		}
	}
	for _, command := range loaded.Of(evidence.Commands) {
		if isNew(command) {
			stops = append(stops, stop{subject: command, steps: []evidence.Step{{When: "/" + command.Name}}})
		}
	}
	for _, shortcut := range loaded.Of(evidence.Shortcuts) {
		if len(pi.Keystrokes(shortcut.Name)) == 1 && isNew(shortcut) {
			stops = append(stops, stop{subject: shortcut, steps: press(shortcut.Name)})
		}
	}
	return stops
}

// once reports whether the tour meets something for the first time.
func (t *tour) once(parts ...string) bool {
	key := strings.Join(parts, "\x00")
	defer func() { t.planned[key] = true }()
	return !t.planned[key]
}

// headlessStops call each tool and command once more, for a Pi with no user interface.
func (t *tour) headlessStops() []stop {
	clear(t.planned)
	return slices.DeleteFunc(t.firstVisits(t.Loaded), func(s stop) bool { return s.round != firstRound || s.subject.Kind == evidence.Shortcuts })
}

// flagArguments give every flag at once. Pi takes a value after a boolean flag for true.
func (t *tour) flagArguments() (args []string) {
	for _, flag := range t.Loaded.Of(evidence.Flags) {
		if !t.skips(flag) {
			args = append(args, "--"+flag.Name+"=test")
		}
	}
	return args
}

// everyTurn matches the events that the other stops cause anyway.
var everyTurn = regexp.MustCompile(`^(session_(start|shutdown)|resources_discover|project_trust|cache_warming|mcp_|ui_prompt|context|\w*provider)`)

// eventStops cause the events that the package hooks. For one that is not known here, it tries them all.
func (t *tour) eventStops() (stops []stop) {
	const turnEvents = `^(tool|turn|message|agent|before_agent|input|context)`
	longTurn := slices.Repeat([]evidence.Reply{{Tool: "bash", With: `{"command":"seq 3000"}`}}, 6)
	causes := []struct {
		events string
		steps  []evidence.Step
	}{
		{`^tool`, turn(t.builtIn(
			evidence.Reply{Tool: "read", With: `{"path":"missing.txt"}`, Fails: true},
			evidence.Reply{Tool: "write", With: `{"path":"src/new.ts","content":"export const a = 1;\n"}`},
			evidence.Reply{Tool: "edit", With: `{"path":"README.md","edits":[{"oldText":"absent","newText":"x"}]}`, Fails: true},
			evidence.Reply{Tool: "bash", With: `{"command":"git status"}`},
			evidence.Reply{Tool: "bash", With: `{"command":"rm -rf build; cat .env"}`, Fails: true},
		)...)},
		{turnEvents, turn(t.builtIn(longTurn...)...)},
		{turnEvents, turn(t.builtIn(evidence.Reply{Tool: "bash", With: `{"command":"sleep 5"}`, Abort: true})...)},
		{turnEvents + `|provider`, turn(evidence.Reply{Status: 500, Says: "The model is overloaded."})},
		{turnEvents, do(evidence.ExtensionTurn)},
		{`^(input|before_agent)`, []evidence.Step{{When: "/skill:tidy src/index.js"}, {When: "Use $tidy on @src/index.js, as in https://piverify.invalid/"}}},
		{`^user_bash`, []evidence.Step{{Bash: "echo test"}}},
		{`^(model|thinking)|provider`, slices.Concat(do(evidence.SwitchModel), turn(), do(evidence.SwitchModel))},
		{`^session_info`, do(evidence.Rename)},
		// The second compaction has nothing to do, and fails.
		{`compact|^context`, slices.Concat(turn(), do(evidence.Compact, evidence.Compact), turn())},
		{`tree`, slices.Concat(turn(), turn(), do(evidence.GoBack))},
		// A package restores its state in these, from what the stops before have saved.
		{`^session`, slices.Concat(turn(), outliveSession, do(evidence.Resume, evidence.DoReload), turn(), do(evidence.Fork, evidence.FinishWork))},
		{`^session_start`, slices.Concat(do(evidence.PauseWork, evidence.NewSession), outliveSession)},
		{turnEvents, slices.Concat(do(evidence.PauseWork), turn(), outliveSession)},
	}
	hooks := t.Loaded.Names(evidence.Hooks)
	unknown := slices.DeleteFunc(slices.Clone(hooks), func(event string) bool { return everyTurn.MatchString(event) || !slices.Contains(t.Host.Events, event) })
	for _, cause := range causes {
		unknown = slices.DeleteFunc(unknown, regexp.MustCompile(cause.events).MatchString)
	}
	for _, cause := range causes {
		if len(unknown) > 0 || slices.ContainsFunc(hooks, regexp.MustCompile(cause.events).MatchString) {
			stops = append(stops, stop{round: eventRound, steps: cause.steps, variant: true})
		}
	}
	// The last uses of the commands get a session with a history, which is long enough to compact if the package may do that.
	history := slices.Concat(turn(t.builtIn(evidence.Reply{Tool: "read", With: `{"path":"README.md"}`}, evidence.Reply{Says: richAnswer})...), turn())
	if t.codeMatches(compacts) {
		history = slices.Concat(history, turn(t.builtIn(longTurn...)...), turn(t.builtIn(longTurn...)...))
	}
	if len(t.Loaded.Of(evidence.Commands)) > 0 && !t.Unsealed {
		stops = append(stops, stop{round: againRound, steps: history, variant: true})
	}
	if t.codeMatches(mindsTyping) {
		typing := press("test ", "@", "tab", " ", "#", "r", "down", "tab", " ", "$", "tab", " ", "/", "tab", "left", wideText, "backspace", "up", "escape")
		stops = append(stops, stop{steps: typing})
		// After Escape, a modal editor takes letters as commands.
		modal := slices.Concat(press("one two", "escape"), press(strings.Split("0wbe$hjklxudwp", "")...), press("i"))
		stops = append(stops, stop{round: choiceRound, steps: modal, variant: true})
	}
	return stops
}

var compacts = regexp.MustCompile(`\.compact\(`)

// mindsTyping matches code that takes part in the editor.
var mindsTyping = regexp.MustCompile(`addAutocompleteProvider|setEditorComponent|onTerminalInput`)
