package scenario

import (
	"slices"

	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/yamlread"
)

func (d *Reader) ui(n *node) UI {
	if n.IsBareWord("cancel") {
		ui := UI{}
		for _, kind := range DialogKinds {
			ui[kind] = []Answer{{Line: n.Line, Cancel: true}}
		}
		return ui
	}
	d.Object(n, "ui")
	return yamlread.MapOf(&d.Decoder, n, d.answers)
}

// answers reads one answer, a list of them, or a map from titles to answers.
func (d *Reader) answers(n *node) []Answer {
	isTitle := func(item *node) bool { return !slices.Contains(answerKeys, item.Key) && item.Key != functionKey }
	if !n.IsMap() || !slices.ContainsFunc(n.Items, isTitle) {
		return yamlread.NonEmptyListOf(&d.Decoder, n, func(item *node) Answer { return d.answer(item, n.Key) })
	}
	var answers []Answer
	for _, item := range n.Items {
		answer := d.answer(item, n.Key)
		answer.Title = &match.Matcher{Contains: []string{item.Key}}
		answers = append(answers, answer)
	}
	return answers
}

func (d *Reader) answer(n *node, kind string) Answer {
	answer := Answer{Line: n.Line, From: computed(d, n, func(d *Reader, result *node) Answer {
		if result.Kind == yamltree.Null {
			return Answer{Cancel: true}
		}
		return d.answer(result, kind)
	})}
	if answer.From != nil {
		return answer
	}
	if n.IsMap() {
		d.Object(n, "answer")
		answer.Title = d.optionalMatcher(n.Get("title"), matcherFields{})
		n = d.OneOf(n, "an answer", "answer", "index", "cancel")
		if n.Key == "cancel" && !d.Boolean(n) {
			d.WrongValue(n, "true")
		}
		if n.Key == "index" && kind != "select" {
			d.Fail(n, "index only answers a select", "use `answer`.")
		}
		answer.Cancel = n.Key == "cancel"
	}
	switch {
	case answer.Cancel || n.IsBareWord("cancel"):
		answer.Cancel = true
	case kind == "confirm":
		answer.Yes = d.Boolean(n)
	case kind == "select" && (n.IsInteger() || n.Key == "index"):
		answer.Index = new(d.Integer(n, 0, yamlread.MaxCount))
	default:
		answer.Text = d.Text(n)
	}
	return answer
}
