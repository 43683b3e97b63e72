package explore

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/keyboard"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file has the uses that try one of Pi's duties. Each is played only for a package with code that could breach it.
// Those for each tool or command come late, so that the budget cuts them before the uses that find crashes.

var (
	takesKeys     = regexp.MustCompile(`setEditorComponent|onTerminalInput`)
	formatsTime   = regexp.MustCompile(`\.to(ISO|UTC|Time|Locale\w*)String\(|DateTimeFormat`)
	hasOAuth      = regexp.MustCompile(`\boauth\b`)
	hasRawEscape  = regexp.MustCompile(`(?i)\\(x1b|u001b|033)["'\x60]`)
	listenedKey   = regexp.MustCompile(`matchesKey\([^,()]+,\s*(?:Key\.(\w+)\(?)?["']?([\w+]*)`)
	modifierWords = strings.NewReplacer("ctrl", "ctrl+", "shift", "shift+", "alt", "alt+")
)

// unfinishedMarkdown is what a transformer meets while an answer arrives.
var unfinishedMarkdown = []string{"Code:\n\n```js\nconst a =", "| a | b |\n|--", "See **the [page](https://", "# \n\n- [ ] $$x^{"}

// trials are known from the start.
func (e *explorer) trials() (uses []use) {
	add := func(round round, steps, keys []scenario.Step) {
		uses = append(uses, use{round: round, steps: steps, heldKeys: keys, variant: true})
	}
	if slices.Contains(e.Loaded.Names(evidence.Hooks), "before_agent_start") {
		var pause []scenario.Step
		if e.CodeMatches(formatsTime) {
			pause = []scenario.Step{{Action: scenario.Wait, Intent: scenario.MadeUp, Duration: time.Second}}
		}
		add(eventRound, slices.Concat(turn(), pause, turn(), pause, turn()), nil)
	}
	if e.CodeMatches(takesKeys) {
		add(choiceRound, do(scenario.HoldTurn), press(slices.Repeat([]string{"escape"}, evidence.EscapePresses)...))
	}
	if keys := e.listenedKeys(); len(keys) > 0 {
		add(choiceRound, press(keys...), nil)
	}
	if slices.Contains(e.Loaded.Names(evidence.Renderers), "markdown transformer") {
		add(eventRound, slices.Concat(slicex.Map(unfinishedMarkdown, func(text string) []scenario.Step { return turn(scenario.Reply{Says: text}) })...), nil)
	}
	if providers := e.Loaded.Of(evidence.Providers); len(providers) > 0 && !slices.ContainsFunc(providers, e.skips) && e.CodeMatches(hasOAuth) {
		add(lastRound, do(scenario.Login), nil)
	}
	return uses
}

// listenedKeys returns the releases of the keys that a file which listens to the terminal names.
func (e *explorer) listenedKeys() (keys []string) {
	for _, text := range slicex.Filter(e.Texts, func(text string) bool { return strings.Contains(text, "onTerminalInput") }) {
		for _, match := range listenedKey.FindAllStringSubmatch(text, maxChoices) {
			if key := keyboard.Release + modifierWords.Replace(strings.ToLower(match[1])) + match[2]; len(keyboard.Strokes(key)) == 1 {
				keys = slicex.AppendNew(keys, key)
			}
		}
	}
	return keys
}

var trialFollowers = []follower{remember, drawnAgain, reloaded, repeating(toolTrials), repeating(duringTurn), repeating(withKittyEscape), repeating(savedTwice), repeating(stateTrials)}

// repeating leaves a follower out of a tour with grants, where each use more has real effects.
func repeating(follow follower) follower {
	return func(e *explorer, player Player, res *result) []use {
		if e.Granted {
			return nil
		}
		return follow(e, player, res)
	}
}

func remember(e *explorer, _ Player, res *result) []use {
	e.results = append(e.results, res)
	return nil
}

func (res *result) had(matches func(evidence.Event) bool) bool {
	return slices.ContainsFunc(res.traces.Events(), matches)
}

// drawnAgain has Pi draw the session in another theme, and from its file.
func drawnAgain(e *explorer, _ Player, res *result) []use {
	saved := res.had(func(event evidence.Event) bool { return event.Kind == evidence.KindEntry || event.Role == "custom" })
	drewCall := res.effects.Drew && len(res.traces.Events()) > 0 && res.subject.Kind != evidence.Commands
	if res.variant || !saved && !drewCall || !e.once("restart") {
		return nil
	}
	return []use{{round: res.round, steps: slices.Concat(do(scenario.Theme, scenario.Restart), press("ctrl+o", "ctrl+o")), variant: true}}
}

// reloaded shows whether what the package has open after its first turn piles up.
func reloaded(e *explorer, _ Player, res *result) []use {
	if !e.once("reloads") || len(res.traces.Last().Open) == 0 {
		return nil
	}
	steps := slices.Repeat(slices.Concat(turn(), do(scenario.Reload)), evidence.Reloads)
	return []use{{round: eventRound, steps: append(steps, do(scenario.FinishWork)...), variant: true}}
}

// toolTrials call a tool that has worked on a large file, with Escape pressed, and twice at once.
func toolTrials(e *explorer, _ Player, res *result) (uses []use) {
	made, ended, worked := res.onlyCall()
	if !worked || res.opened {
		return nil
	}
	add := func(way string, steps []scenario.Step) {
		if e.once(res.subject.Name, way) {
			uses = append(uses, use{subject: res.subject, round: lastRound, steps: steps, variant: true})
		}
	}
	if with := jsonx.String(made.With); strings.Contains(with, readme) && strings.Contains(ended.Text, readmeText) {
		add("large", e.builtInTurn(call("bash", `{"command":"seq 60000 > large.md"}`), call(res.subject.Name, strings.ReplaceAll(with, readme, "large.md"))))
	}
	if aborted := made; res.effects.StartedWork() {
		aborted.Abort = true
		add("aborted", turn(scenario.Reply{Calls: []scenario.Call{aborted}}))
	}
	if len(res.effects.Writes)+len(res.effects.Programs) > 0 {
		add("together", slices.Concat(res.steps, res.steps, turn(scenario.Reply{Calls: []scenario.Call{made, made}}), res.steps))
	}
	return uses
}

// onlyCall returns the call that a plain use of a tool made, and how it ended.
func (res *result) onlyCall() (made scenario.Call, ended evidence.Call, worked bool) {
	calls := slices.Concat(slicex.Map(res.traces, evidence.Trace.Calls)...)
	if res.variant || res.subject.Kind != evidence.Tools || len(res.answers) > 0 || len(calls) != 1 {
		return made, ended, false
	}
	return res.steps[0].Model[0].Calls[0], calls[0], !calls[0].IsError
}

// duringTurn gives a command that has prompted the model again, while Pi is busy.
func duringTurn(e *explorer, _ Player, res *result) []use {
	byUser := res.subject.Kind == evidence.Commands || res.subject.Kind == evidence.Shortcuts
	prompted := res.had(func(event evidence.Event) bool { return event.Role == "user" })
	if res.variant || !byUser || !prompted || !e.once(res.subject.Name, "busy") {
		return nil
	}
	return []use{{subject: res.subject, round: lastRound, steps: slices.Concat(do(scenario.HoldTurn), res.steps), answers: res.answers, variant: true}}
}

// withKittyEscape opens a component again that one press of Escape has closed.
func withKittyEscape(e *explorer, _ Player, res *result) []use {
	closed := res.opened && len(res.keys) == 1 && len(res.played) == len(res.steps)+1 && res.played[len(res.steps)].Text() == "escape"
	if !closed || !e.CodeMatches(hasRawEscape) {
		return nil
	}
	u := res.use
	u.keys = press(evidence.KittyEscape, evidence.KittyEscape)
	return []use{u}
}
