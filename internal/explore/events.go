package explore

import (
	"net/http"
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// everyTurn matches the events that the other uses cause anyway.
var everyTurn = regexp.MustCompile(`^(session_(start|shutdown)|resources_discover|project_trust|cache_warming|mcp_|ui_prompt|context|\w*provider)`)

var compacts = regexp.MustCompile(`\.compact\(`)

// A cause is steps that make Pi emit the events that match a pattern.
type cause struct {
	events string
	steps  []scenario.Step
}

func (e *explorer) longTurn() []scenario.Step {
	return e.builtInTurn(slices.Repeat([]scenario.Reply{call("bash", `{"command":"seq 3000"}`)}, 6)...)
}

// toolTurn has calls of Pi's own tools that pass, fail and look dangerous.
func (e *explorer) toolTurn() []scenario.Step {
	return e.builtInTurn(
		call("read", `{"path":"missing.txt"}`),
		call("write", `{"path":"src/new.ts","content":"export const a = 1;\n"}`),
		call("edit", `{"path":"README.md","edits":[{"oldText":"absent","newText":"x"}]}`),
		call("bash", `{"command":"git status"}`),
		call("bash", `{"command":"rm -rf build; cat .env"}`),
	)
}

// toolEventUses are for a Pi in which nobody answers the dialogs of a guard.
func (e *explorer) toolEventUses() []use {
	if !slices.ContainsFunc(e.Loaded.Names(evidence.Hooks), func(event string) bool { return event == "tool_call" || event == "tool_result" }) {
		return nil
	}
	return []use{{steps: e.toolTurn()}}
}

const writeImage = `{"command":"echo iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg== | base64 -d > dot.png"}`

func thinking(reply scenario.Reply) scenario.Reply {
	reply.Thinks = "Let me look."
	return reply
}

// withImage gives the prompt of a turn an image.
func withImage(turn []scenario.Step) []scenario.Step {
	turn[0].Action, turn[0].Input = scenario.Do, scenario.SendImage
	return turn
}

func (e *explorer) causes() []cause {
	const turnEvents = `^(tool|turn|message|agent|before_agent|input|context)`
	aborted := call("bash", `{"command":"sleep 5"}`)
	aborted.Calls[0].Abort = true
	return []cause{
		{`^tool`, e.toolTurn()},
		{turnEvents, withImage(e.builtInTurn(thinking(call("bash", writeImage)), call("read", `{"path":"dot.png"}`), thinking(scenario.Reply{Says: "A dot."})))},
		{turnEvents, e.longTurn()},
		{turnEvents, e.builtInTurn(aborted)},
		{turnEvents + `|provider`, turn(scenario.Reply{Status: http.StatusInternalServerError, Error: "The model is overloaded."})},
		{turnEvents, do(scenario.ExtensionTurn)},
		{`^(input|before_agent)`, slices.Concat(when("/skill:tidy src/index.js"), when("Use $tidy on @src/index.js, as in https://piverify.invalid/"))},
		{`^user_bash`, []scenario.Step{madeUp(scenario.Bash, "echo test")}},
		{`^(model|thinking)|provider`, slices.Concat(do(scenario.SwitchModel), turn(), do(scenario.SwitchModel))},
		{`^session_info`, do(scenario.Rename)},
		// The second compaction has nothing to do, and fails.
		{`compact|^context`, slices.Concat(turn(), do(scenario.Compact, scenario.Compact), turn())},
		{`tree`, slices.Concat(turn(), turn(), do(scenario.GoBack))},
		// A package restores its state in these, from what the uses before have saved.
		{`^session`, slices.Concat(turn(), outliveSession, do(scenario.Resume, scenario.Reload), turn(), do(scenario.Fork, scenario.FinishWork))},
		{`^session_start`, slices.Concat(do(scenario.PauseWork, scenario.NewSession), outliveSession)},
		{turnEvents, slices.Concat(do(scenario.PauseWork), turn(), outliveSession)},
	}
}

// eventUses cause the events that the package hooks. For one that is not known here, they try all causes.
func (e *explorer) eventUses() (uses []use) {
	hooks, causes := e.Loaded.Names(evidence.Hooks), e.causes()
	unknown := slicex.Filter(hooks, func(event string) bool { return !everyTurn.MatchString(event) && slices.Contains(e.Events, event) })
	for _, c := range causes {
		unknown = slices.DeleteFunc(unknown, regexp.MustCompile(c.events).MatchString)
	}
	for _, c := range causes {
		if len(unknown) > 0 || slices.ContainsFunc(hooks, regexp.MustCompile(c.events).MatchString) {
			uses = append(uses, use{round: eventRound, steps: c.steps, variant: true})
		}
	}
	if len(e.Loaded.Of(evidence.Commands)) == 0 || e.Granted {
		return uses
	}
	// The last uses of the commands get a session with a history, which is long enough to compact if the package may do that.
	history := slices.Concat(e.builtInTurn(call("read", `{"path":"README.md"}`), scenario.Reply{Says: richAnswer}), withImage(turn(thinking(scenario.Reply{Says: "A dot."}))))
	if e.CodeMatches(compacts) {
		history = slices.Concat(history, e.longTurn(), e.longTurn())
	}
	return append(uses, use{round: againRound, steps: history, variant: true})
}
