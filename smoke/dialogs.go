package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A user holds the answers of one UI, by kind of dialog.
type user map[string]*queue[scenario.Answer]

func newUser(ui scenario.UI) user {
	u := user{}
	for kind, answers := range ui {
		u[kind] = &queue[scenario.Answer]{replies: answers}
	}
	return u
}

// answer notes a dialog and answers it. One with no answer is drawn if keys are to work it.
func (p *Player) answer(dialog evidence.Dialog) pi.Answer {
	answer, found := p.ask(dialog, p.rowUser(), p.stepUser, p.ownUser)
	if !found && p.answerer != nil {
		answer, found = p.improviseAnswer(dialog)
	}
	p.rows.unanswered = p.rows.unanswered || !found
	answer.Show = !found && (p.options.user != nil || p.answerer != nil || p.keysFollow || p.keysLeft || p.last && p.looksFor(dialog))
	p.note(evidence.Event{Kind: evidence.KindDialog, Dialog: &dialog})
	return answer
}

// maxImprovised is how many dialogs of a step an Answerer gets. One that comes back for ever is then left open.
const maxImprovised = 30

func (p *Player) improviseAnswer(dialog evidence.Dialog) (answer pi.Answer, found bool) {
	if len(slicex.Filter(p.trace.Events, func(e evidence.Event) bool { return e.Dialog != nil })) >= maxImprovised {
		return pi.Answer{}, false
	}
	return p.respond(dialog, p.answerer(dialog)), true
}

// looksFor reports whether the step expects the dialog itself on the screen.
func (p *Player) looksFor(dialog evidence.Dialog) bool {
	drawn := strings.Join(append([]string{dialog.Title, dialog.Message}, dialog.Options...), "\n")
	return slices.ContainsFunc(p.step.Expect, func(check scenario.Check) bool {
		wanted := p.vars.matcher(check.Matcher)
		return check.Subject == scenario.Screen && wanted.Holds(match.TextItems(drawn)) && !wanted.Holds(match.TextItems(""))
	})
}

// ask returns the first answer that one of the users has. An option that is
// not on offer fails the scenario, and cancels the dialog.
func (p *Player) ask(dialog evidence.Dialog, users ...user) (answer pi.Answer, found bool) {
	for _, u := range users {
		answers := u[dialog.Method]
		if answers == nil {
			continue
		}
		if given, found := answers.next(func(a scenario.Answer) (int, *match.Matcher) { return a.Line, a.Title }, p.meets(match.TextItems(dialog.Title)[0], nil)); found {
			return p.respond(dialog, given), true
		}
	}
	return pi.Answer{}, false
}

func (p *Player) respond(dialog evidence.Dialog, given scenario.Answer) pi.Answer {
	if given.From != nil {
		var ok bool
		if given, ok = compute(p, given.From, dialogItem(evidence.Event{Dialog: &dialog})); !ok {
			return pi.Answer{Cancel: true}
		}
	}
	text := p.vars.text(given.Text)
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
	miss.Expected, miss.Actual = wanted, match.Clip(jsonx.String(dialog.Options))
	p.result.Misses = append(p.result.Misses, miss)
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
