package behaviour

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// lasting are the aspects whose text many subjects show, whichever of them has changed it.
var lasting = []evidence.Aspect{evidence.OfPrompt, evidence.OfOffer, evidence.OfStatus, evidence.OfWidget, evidence.OfFile}

// placeOf names where a change shows. Two at one place are taken to have one cause.
func placeOf(subject evidence.Claim, c evidence.FactChange) string {
	if slices.Contains(lasting, c.After.Aspect) && (c.Before.State == c.After.State || !c.After.Aspect.IsEffect()) {
		subject = evidence.Claim{}
	}
	return fmt.Sprintf("%q", []any{subject.Kind, subject.Name, c.After.Aspect, c.After.Name, c.Before.State, c.After.State})
}

// editOf names the words that went and came. Two changes with the same are taken to have one cause too.
func editOf(c evidence.FactChange) string {
	went, came := editedWords(c)
	return fmt.Sprintf("%q", []any{c.After.Aspect, c.Before.State, c.After.State, went, came})
}

func editedWords(c evidence.FactChange) (went, came []string) {
	telling := func(words []string) []string {
		words = slicex.Filter(words, func(word string) bool { return word != anything && strings.TrimSpace(word) != "" })
		return slices.Compact(slices.Sorted(slices.Values(words)))
	}
	before, after := wordsOf(c.Before.Text), wordsOf(c.After.Text)
	return telling(slicex.Without(before, after)), telling(slicex.Without(after, before))
}

// causes are the places and the edits of the changes that have been met.
type causes map[string]bool

// keepNew returns the changes of a step whose causes are new, and remembers them.
func (known causes) keepNew(subject evidence.Claim, all []evidence.FactChange) []evidence.FactChange {
	found := slicex.Filter(all, func(c evidence.FactChange) bool {
		went, came := editedWords(c)
		return !known[placeOf(subject, c)] && (len(went)+len(came) == 0 || !known[editOf(c)])
	})
	for _, c := range found {
		known[placeOf(subject, c)], known[editOf(c)] = true, true
	}
	return found
}

// comesAgain reports whether a change from a single run of each release is the same as one that was confirmed.
func comesAgain(confirmed, fresh evidence.FactChange) bool {
	if placeOf(evidence.Claim{}, confirmed) != placeOf(evidence.Claim{}, fresh) {
		return false
	}
	went, came := editedWords(confirmed)
	wentAgain, cameAgain := editedWords(fresh)
	return confirmed.Before.State != confirmed.After.State || len(slicex.Without(went, wentAgain))+len(slicex.Without(came, cameAgain)) == 0
}
