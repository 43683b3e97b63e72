package observe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
)

// Limits on the stops that one command or dialog leads to. A list of models or files is all alike.
const (
	maxChoices  = 16
	maxVariants = 3
)

var wideText = strings.Repeat("世界 🌍 wide text ", 8)

// firstKeys work a component as a list. otherKeys are tried in stops of their own.
var (
	firstKeys = slices.Concat(press("down", "up"), do(evidence.Narrow), press("down", "up"), do(evidence.Widen), press("enter", "down", "enter"))
	otherKeys = [][]evidence.Step{
		press("escape"),
		press("down", "enter", "test", "enter", "enter"),
		slices.Concat(press("pagedown", "pageup", "end", "home", "right", "left", "tab", "space", "shift+tab", wideText), do(evidence.Narrow), press("backspace", "enter")),
		press(strings.Split("1?jkhlgGnpaesrcfidvtmxy", "")...),
	}
	closingKeys = press("escape", "escape", "escape", "q", "ctrl+c")
)

// follow returns the stops that a visit has shown a way to.
func (t *tour) follow(p *stopRunner, v *visit) []stop {
	stops := t.otherAnswers(v)
	if v.variant {
		return stops
	}
	if v.subject.Kind == evidence.Commands && len(v.answers) == 0 {
		stops = append(stops, t.commandArguments(p, v)...)
	}
	if v.subject.Kind == evidence.Commands || v.round == firstRound {
		stops = append(stops, t.newlyRegistered(p)...)
	}
	// By the end there may be something to list, show or remove.
	if v.round <= choiceRound && v.subject.Name != "" && len(v.answers) == 0 && !t.Unsealed {
		stops = append(stops, stop{subject: v.subject, round: againRound, steps: v.steps, variant: true})
	}
	vary := func(way string, change func(*stop)) {
		for n := range maxVariants {
			if t.once(v.subject.Kind, v.subject.Name, way, fmt.Sprint(n)) {
				s := stop{subject: v.subject, round: max(v.round, variantRound) + round(min(n, 1)), steps: v.steps, answers: v.answers, variant: true}
				change(&s)
				stops = append(stops, s)
				return
			}
		}
	}
	if v.opened {
		for n, keys := range otherKeys {
			vary(fmt.Sprint("keys ", n), func(s *stop) { s.keys = keys })
		}
	}
	// ctrl+o expands what tools have drawn. Some Pis check the width only of a line that changes, so a resize is not enough.
	if v.drew {
		vary("narrow", func(s *stop) { s.steps = slices.Concat(do(evidence.Narrow), s.steps, press("ctrl+o", "ctrl+o")) })
	}
	if v.leftWork && v.subject.Name != "" {
		vary("replaced", func(s *stop) { s.steps = slices.Concat(do(evidence.PauseWork), s.steps, outliveSession) })
	}
	return stops
}

// newlyRegistered returns the first visits to what a command or a tool has added.
func (t *tour) newlyRegistered(p *stopRunner) []stop {
	snapshot, err := p.Snapshot()
	if err != nil {
		return nil // If Pi has ended, the next stop says so.
	}
	return t.firstVisits(loadedFrom(snapshot, p.home.Package))
}

// commandArguments follows a command's completions two words deep, and tries the words in its code and any text.
func (t *tour) commandArguments(p *stopRunner, v *visit) (stops []stop) {
	name := v.subject.Name
	given := strings.TrimSpace(strings.TrimPrefix(v.steps[0].When, "/"+name))
	if strings.Contains(given, " ") || given == "test" || v.steps[0].When == "" {
		return nil
	}
	offered, _ := p.ArgumentsOf(name, strings.TrimLeft(given+" ", " ")) // If Pi has ended, the next stop says so.
	add := func(r round, arguments ...string) {
		for _, argument := range arguments[:min(len(arguments), maxChoices)] {
			if argument = strings.TrimSpace(argument); argument != "" && t.once(name, "argument", argument) {
				stops = append(stops, stop{subject: v.subject, round: r, steps: []evidence.Step{{When: "/" + name + " " + argument}}})
			}
		}
	}
	stops = t.inEmptySession(v)
	if given != "" {
		add(variantRound, offered.Completions...)
		add(lastRound, given+" test")
		return stops
	}
	add(choiceRound, offered.Completions...)
	if !offered.Ignored {
		add(choiceRound, append([]string{"test"}, offered.Words...)...)
	}
	if offered.Completes {
		stops = append(stops, stop{subject: v.subject, round: choiceRound, steps: press("/"+name+" ", "t", "backspace", "tab"), variant: true})
	}
	return stops
}

var forks = regexp.MustCompile(`\.fork\(`)

// inEmptySession gives a command again before any message, if the package may fork. Pi cannot fork such a session, and exits.
func (t *tour) inEmptySession(v *visit) (stops []stop) {
	if !t.codeMatches(forks) {
		return nil
	}
	for _, text := range []string{"", " test"} {
		// The turn leaves a history for the next stop.
		steps := slices.Concat(do(evidence.NewSession), []evidence.Step{{When: v.steps[0].When + text}}, turn())
		stops = append(stops, stop{subject: v.subject, round: choiceRound, steps: steps, variant: true})
	}
	return stops
}

// otherAnswers returns a stop for each way of answering a dialog that the visit was the first to meet.
func (t *tour) otherAnswers(v *visit) (stops []stop) {
	for i, dialog := range v.dialogs[:min(len(v.dialogs), maxExplored)] {
		// A menu's labels change with the settings that it shows, so only their number tells menus apart.
		if !t.once(v.subject.Name, "dialog", dialog.Method, numbers.ReplaceAllString(evidence.FirstLine(dialog.Title), ""), fmt.Sprint(len(dialog.Options))) {
			continue
		}
		answers := []evidence.Answer{{Method: dialog.Method}, {Method: dialog.Method, Cancel: true}}
		for index := 1; index < min(len(dialog.Options), maxChoices); index++ {
			answers = append(answers, evidence.Answer{Method: dialog.Method, Index: index})
		}
		if dialog.Method == "input" {
			answers = append(answers, evidence.Answer{Method: dialog.Method, Text: "1"})
		}
		for _, answer := range answers {
			if answer != v.given[i] {
				s := v.stop
				s.round, s.answers = max(v.round, choiceRound+round(min(i, 2))), append(slices.Clone(v.given[:i]), answer)
				stops = append(stops, s)
			}
		}
	}
	return stops
}
