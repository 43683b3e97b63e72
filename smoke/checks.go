package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
)

// A sample is what an expectation is held to.
type sample struct {
	// what names it in a finding.
	what  string
	items []item
	// value is set for a part of a call's result, which may be missing.
	value  *gjson.Result
	values fieldValues
	// single says that there could not be more than one item.
	single bool
	// absent says why there could be none, if that is so.
	absent *flaw
}

func (s sample) satisfies(m Matcher) bool {
	if s.value != nil {
		return m.holdsOf(*s.value)
	}
	return m.holds(s.items)
}

func valueSample(what string, value gjson.Result) sample {
	s := sample{what: what, value: &value, single: value.Type == gjson.String}
	if value.Type == gjson.String {
		s.items = textItems(value.Str)
	} else if value.Exists() {
		s.items = []item{valueItem(value)}
	}
	return s
}

// sample returns what a check looks at in a part of the log.
func (p *stepRunner) sample(log []observation, check Check) sample {
	subject := check.subject()
	s := sample{what: "`" + string(check.Subject) + "`", items: p.items(log, check), values: subject.values}
	s.single = subject.single && len(s.items) <= 1 && !strings.ContainsAny(check.Name, "*?[{") && (check.Subject != Files || check.Name != "")
	if check.Name != "" {
		s.what += " for " + check.Name
	}
	if subject.absent != nil && len(s.items) == 0 {
		s.absent = subject.absent(p, log, check)
	}
	return s
}

// check judges checks against a part of the log.
func (p *stepRunner) check(checks []Check, log []observation) {
	for _, check := range checks {
		p.vetText(check.Line, "the path", check.Name)
		p.match(check.Line, check.Matcher, p.sample(log, check))
	}
}

// match judges one expectation. Each of its parts that holds earns a share of the credit.
func (p *stepRunner) match(line int, written Matcher, s sample) {
	p.vet(line, written, s)
	matcher := p.vars.matcher(written)
	p.settle(true, s.satisfies(matcher), func() evidence.Miss {
		miss := evidence.Miss{Line: line, What: s.what + " is not as expected", Fix: fixEither}
		parts := matcher.parts()
		if failed := slices.DeleteFunc(slices.Clone(parts), s.satisfies); len(failed) > 0 && len(failed) < len(parts) {
			miss.Credit = 1 - float64(len(failed))/float64(len(parts))
			miss.What = fmt.Sprintf("%s is not as expected in %d of its %d parts", s.what, len(failed), len(parts))
			if matcher = (Matcher{All: failed}); len(failed) == 1 {
				matcher = failed[0]
			}
		}
		miss.Expected = matcher.String()
		miss.Actual, miss.Detail = matcher.actual(s.items)
		return miss
	})
}
