package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// Limits on the uses that one command or dialog leads to. A list of models or files is all alike.
const (
	maxChoices  = 16
	maxVariants = 3
	// maxDepth is how deep in a use's dialogs other answers are tried.
	maxDepth = 5
)

// A follower returns the uses that a result has shown a way to.
type follower func(*explorer, Player, *result) []use

var followers = []follower{otherAnswers, commandArguments, newlyRegistered, onceMore, variants}

var numbers = regexp.MustCompile(`\d+`)

// otherAnswers returns a use for each way of answering a dialog that the result was the first to meet.
func otherAnswers(e *explorer, _ Player, res *result) (uses []use) {
	for i, dialog := range res.dialogs[:min(len(res.dialogs), maxDepth)] {
		// A menu's labels change with the settings that it shows, so only their number tells menus apart.
		title := numbers.ReplaceAllString(evidence.FirstLine(dialog.Title), "")
		if !e.once(res.subject.Name, "dialog", dialog.Method, title, fmt.Sprint(len(dialog.Options))) {
			continue
		}
		answers := []answer{{method: dialog.Method}, {method: dialog.Method, cancel: true}}
		for index := 1; index < min(len(dialog.Options), maxChoices); index++ {
			answers = append(answers, answer{method: dialog.Method, index: index})
		}
		if dialog.Method == "input" {
			answers = append(answers, answer{method: dialog.Method, text: "1"})
		}
		for _, other := range answers {
			if u := res.use; other != res.given[i] && u.steps[0].Action != "" {
				u.round, u.answers = max(res.round, choiceRound+round(min(i, 2))), append(slices.Clone(res.given[:i]), other)
				uses = append(uses, u)
			}
		}
	}
	return uses
}

// commandArguments follows a command's completions two words deep, and tries the words in its code and any text.
func commandArguments(e *explorer, player Player, res *result) (uses []use) {
	if res.subject.Kind != evidence.Commands || res.variant || len(res.answers) > 0 {
		return nil
	}
	name := res.subject.Name
	given := strings.TrimSpace(strings.TrimPrefix(res.steps[0].Input, "/"+name))
	if strings.Contains(given, " ") || given == "test" {
		return nil
	}
	offered := player.Arguments(name, strings.TrimLeft(given+" ", " "))
	add := func(r round, arguments ...string) {
		for _, argument := range arguments[:min(len(arguments), maxChoices)] {
			if argument = strings.TrimSpace(argument); argument != "" && e.once(name, "argument", argument) {
				uses = append(uses, use{subject: res.subject, round: r, steps: when("/" + name + " " + argument)})
			}
		}
	}
	if uses = inEmptySession(e, res.subject, strings.TrimSpace("/"+name+" "+given)); given != "" {
		add(variantRound, offered.Completions...)
		add(lastRound, given+" test")
		return uses
	}
	if add(choiceRound, offered.Completions...); !offered.Ignored {
		add(choiceRound, append([]string{"test"}, offered.Words...)...)
	}
	if offered.Completes {
		uses = append(uses, use{subject: res.subject, round: choiceRound, steps: press("/"+name+" ", "t", "backspace", "tab"), variant: true})
	}
	return uses
}

var forks = regexp.MustCompile(`\.fork\(`)

// inEmptySession gives a command again before any message, if the package may fork. Pi cannot fork such a session, and exits.
func inEmptySession(e *explorer, command evidence.Claim, typed string) []use {
	if !e.CodeMatches(forks) {
		return nil
	}
	return slicex.Map([]string{typed, typed + " test"}, func(text string) use {
		// The turn leaves a history for the next use.
		return use{subject: command, round: choiceRound, steps: slices.Concat(do(scenario.NewSession), when(text), turn()), variant: true}
	})
}

// newlyRegistered returns the first uses of what a command or a tool has added.
func newlyRegistered(e *explorer, player Player, res *result) []use {
	if res.variant || res.subject.Kind != evidence.Commands && res.round != firstRound {
		return nil
	}
	loaded := player.Loaded()
	if len(loaded) == 0 {
		return nil
	}
	return e.firstUses(loaded[0])
}

// onceMore repeats a use at the end, when there may be something to list, show or remove.
func onceMore(e *explorer, _ Player, res *result) []use {
	if res.variant || res.round > choiceRound || res.subject.Name == "" || len(res.answers) > 0 || e.Granted {
		return nil
	}
	return []use{{subject: res.subject, round: againRound, steps: res.steps, variant: true}}
}

// otherKeys are tried on a component, each in a use of its own.
var otherKeys = [][]scenario.Step{
	press("escape"),
	press("down", "enter", "test", "enter", "enter"),
	slices.Concat(press("pagedown", "pageup", "end", "home", "right", "left", "tab", "space", "shift+tab", wideText), do(scenario.Narrow, scenario.Theme), press("backspace", "enter")),
	press(strings.Split("1?jkhlgGnpaesrcfidvtmxy", "")...),
}

// variants repeat a use with other keys, on a narrow screen, and with its session replaced under its work.
func variants(e *explorer, _ Player, res *result) (uses []use) {
	vary := func(way string, first round, keys, steps []scenario.Step) {
		for n := range maxVariants {
			if !res.variant && e.once(res.subject.Kind, res.subject.Name, way, fmt.Sprint(n)) {
				r := max(res.round, first)
				if n > 0 {
					r = max(res.round, variantRound) + 1
				}
				uses = append(uses, use{subject: res.subject, round: r, steps: steps, answers: res.answers, keys: keys, variant: true})
				return
			}
		}
	}
	// Exploring has less to spend on each use.
	explored := e.tour.Uses[res.index].Explored
	for n, keys := range otherKeys {
		if res.opened {
			vary(fmt.Sprint("keys ", n), variantRound, keys, res.steps)
		}
	}
	// ctrl+o expands what tools have drawn. Some Pis check the width only of a line that changes, so a resize is not enough.
	if res.effects.Drew && (!explored || !res.variant && e.once(res.subject.Name, "drawn")) {
		vary("narrow", variantRound, nil, slices.Concat(do(scenario.Narrow), res.steps, press("ctrl+o", "ctrl+o"), do(scenario.Theme)))
	}
	// Work that outlives its session is the commonest crash of real packages, so a long menu must not use up the budget first.
	// With grants, a request that the sandbox did not refuse had a real effect, and is not made again for this.
	wasReal := e.Granted && res.effects.Fetches > 0 && len(res.effects.Hosts) == 0
	if res.effects.StartedWork() && res.subject.Name != "" && !wasReal && (!explored || !res.variant && e.fewer(maxBroken, "replaced")) {
		vary("replaced", eventRound, nil, slices.Concat(do(scenario.PauseWork), res.steps, outliveSession))
	}
	return uses
}
