package config

import (
	"slices"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
)

func (d *decoder) ui(n *node) scenario.UI {
	if isBareWord(n, "cancel") {
		ui := scenario.UI{}
		for _, kind := range scenario.DialogKinds {
			ui[kind] = []scenario.Answer{{Line: n.Line, Cancel: true}}
		}
		return ui
	}
	d.object(n, "ui")
	return mapOf(d, n, d.answers)
}

// answers reads one answer, a list of them, or a map from titles to answers.
func (d *decoder) answers(n *node) []scenario.Answer {
	isTitle := func(item *node) bool { return !slices.Contains(knownKeys["answer"], item.Key) }
	if !isMap(n) || !slices.ContainsFunc(n.Items, isTitle) {
		return nonEmptyListOf(d, n, func(item *node) scenario.Answer { return d.answer(item, n.Key) })
	}
	var answers []scenario.Answer
	for _, item := range n.Items {
		answer := d.answer(item, n.Key)
		answer.Title = &match.Matcher{Contains: []string{item.Key}}
		answers = append(answers, answer)
	}
	return answers
}

func (d *decoder) answer(n *node, kind string) scenario.Answer {
	answer := scenario.Answer{Line: n.Line}
	if isMap(n) {
		d.object(n, "answer")
		answer.Title = d.optionalMatcher(n.Get("title"), matcherFields{})
		n = d.oneOf(n, "an answer", "answer", "index", "cancel")
		if n.Key == "cancel" && !d.boolean(n) {
			d.wrongValue(n, "true")
		}
		if n.Key == "index" && kind != "select" {
			d.fail(n, "index only answers a select", "use `answer`.")
		}
		answer.Cancel = n.Key == "cancel"
	}
	switch {
	case answer.Cancel || isBareWord(n, "cancel"):
		answer.Cancel = true
	case kind == "confirm":
		answer.Yes = d.boolean(n)
	case kind == "select" && (isInteger(n) || n.Key == "index"):
		answer.Index = new(d.integer(n, 0, maxCount))
	default:
		answer.Text = d.text(n)
	}
	return answer
}
