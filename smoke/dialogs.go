package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// A user holds the answers of one UI, by kind of dialog.
type user map[string]*queue[Answer]

func newUser(ui UI) user {
	u := user{}
	for kind, answers := range ui {
		u[kind] = &queue[Answer]{replies: answers}
	}
	return u
}

// ask returns the first answer that one of the users has. An option that is
// not on offer fails the scenario, and cancels the dialog.
func (s *scenarioEnv) ask(dialog pi.Dialog, users ...user) (answer pi.Answer, found bool) {
	for _, u := range users {
		answers := u[dialog.Method]
		if answers == nil {
			continue
		}
		if given, found := answers.next(func(a Answer) (int, *Matcher) { return a.Line, a.Title }, s.meets(textItems(dialog.Title)[0], nil)); found {
			return s.respond(dialog, given), true
		}
	}
	return pi.Answer{}, false
}

func (s *scenarioEnv) respond(dialog pi.Dialog, given Answer) pi.Answer {
	text := s.vars.text(given.Text)
	switch {
	case given.Cancel:
		return pi.Answer{Cancel: true}
	case dialog.Method == "confirm":
		return pi.Answer{Cancel: !given.Yes}
	case dialog.Method != "select":
		return pi.Answer{Text: text}
	}
	index, wanted := choose(dialog.Options, text), fmt.Sprintf("one option that is or contains %q", text)
	if given.Index != nil {
		index, wanted = *given.Index, fmt.Sprintf("an option at index %d, counting from 0", *given.Index)
	}
	if index >= 0 && index < len(dialog.Options) {
		return pi.Answer{Index: index}
	}
	miss := evidence.Miss{Line: given.Line, What: fmt.Sprintf("the dialog %q does not offer the answer", dialog.Title), Fix: "answer with one of its options.", Implied: true}
	miss.Expected, miss.Actual = wanted, clip(jsonx.String(dialog.Options))
	s.result.Misses = append(s.result.Misses, miss)
	return pi.Answer{Cancel: true}
}

// choose returns the option that is the text, or else the only one that contains it, or else -1.
func choose(options []string, text string) int {
	if exact := slices.Index(options, text); exact >= 0 {
		return exact
	}
	has := func(option string) bool { return strings.Contains(option, text) }
	first := slices.IndexFunc(options, has)
	if slices.ContainsFunc(options[first+1:], has) {
		return -1
	}
	return first
}
