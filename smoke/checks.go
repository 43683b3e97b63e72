package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
)

// A sample is what an expectation is held to.
type sample struct {
	// what names it in a finding.
	what  string
	items []match.Item
	// value is set for a part of a call's result, which may be missing.
	value  *gjson.Result
	values fieldValues
	// single says that there could not be more than one item.
	single bool
	// absent says why there could be none, if that is so.
	absent *flaw
}

func (s sample) satisfies(m match.Matcher) bool {
	if s.value != nil {
		return m.HoldsOf(*s.value)
	}
	return m.Holds(s.items)
}

func valueSample(what string, value gjson.Result) sample {
	s := sample{what: what, value: &value, single: value.Type == gjson.String}
	if value.Type == gjson.String {
		s.items = match.TextItems(value.Str)
	} else if value.Exists() {
		s.items = []match.Item{match.ValueItem(value)}
	}
	return s
}

// sample returns what a check looks at in a part of the log.
func (p *Player) sample(log []observation, check scenario.Check) sample {
	subject := subjectOf(check)
	s := sample{what: "`" + string(check.Subject) + "`", items: p.items(log, check), values: subject.values}
	s.single = subject.single && len(s.items) <= 1 && !strings.ContainsAny(check.Name, "*?[{") && (check.Subject != scenario.Files || check.Name != "")
	if check.Name != "" {
		s.what += " for " + check.Name
	}
	if subject.absent != nil && len(s.items) == 0 {
		s.absent = subject.absent(p, log, check)
	}
	return s
}

// check judges checks against a part of the log.
func (p *Player) check(checks []scenario.Check, log []observation) {
	for _, check := range checks {
		p.vetText(check.Line, "the path", check.Name)
		p.expect(check.Line, check.Matcher, p.sample(log, check))
	}
}

// expect judges one expectation. Each of its parts that holds earns a share of the credit.
func (p *Player) expect(line int, written match.Matcher, s sample) {
	p.vet(line, written, s)
	matcher := p.vars.matcher(written)
	p.settle(true, s.satisfies(matcher), func() evidence.Miss {
		miss := evidence.Miss{Line: line, What: s.what + " is not as expected", Fix: fixEither}
		parts := matcher.Parts()
		if failed := slices.DeleteFunc(slices.Clone(parts), s.satisfies); len(failed) > 0 && len(failed) < len(parts) {
			miss.Credit = 1 - float64(len(failed))/float64(len(parts))
			miss.What = fmt.Sprintf("%s is not as expected in %d of its %d parts", s.what, len(failed), len(parts))
			if matcher = (match.Matcher{All: failed}); len(failed) == 1 {
				matcher = failed[0]
			}
		}
		miss.Expected = matcher.String()
		miss.Actual, miss.Detail = matcher.Actual(s.items)
		miss.Whole = p.pictureItems(miss, matcher, s.items)
		return miss
	})
}

// Limits on what a miss shows.
const (
	shownRunes = 200
	shownLines = 40
)
