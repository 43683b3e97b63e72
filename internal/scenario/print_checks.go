package scenario

import (
	"slices"
	"strconv"

	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/yamltext"
)

// switches are the fields of a subject's items that are written as true or false, and not as a matcher.
var switches = []string{"error", "mocked", "blocked", "cleared"}

// checkFields gathers the checks that have a Name under their subject.
func checkFields(checks []Check) (f fields) {
	var subjects []Subject
	for _, check := range checks {
		if check.Subject == Requests {
			f.object(string(check.Subject), matcherKeys(check.Matcher, switches)) // Bare text would be read as their number.
			continue
		}
		if check.Name == "" {
			f.add(string(check.Subject), shortFlow(check.Matcher, switches))
			continue
		}
		if slices.Contains(subjects, check.Subject) {
			continue
		}
		var named fields
		for _, other := range checks {
			named.addIf(other.Subject == check.Subject, other.Name, matcherFlow(other.Matcher))
		}
		f.object(string(check.Subject), named)
		subjects = append(subjects, check.Subject)
	}
	return f
}

func (f *fields) matcher(key string, m *match.Matcher) {
	if m != nil {
		f.add(key, matcherFlow(*m))
	}
}

// matcherFlow writes a matcher on text or on JSON, in which no field is a switch.
func matcherFlow(m match.Matcher) string { return shortFlow(m, nil) }

// shortFlow writes a matcher as bare text or as a list, where it is no more than that.
func shortFlow(m match.Matcher, switches []string) string {
	f := matcherKeys(m, switches)
	switch {
	case len(f) == 1 && len(m.Contains) == 1:
		return yamltext.Scalar(m.Contains[0])
	case len(f) == 1 && m.All != nil:
		return yamltext.List(m.All, func(part match.Matcher) string { return shortFlow(part, switches) })
	}
	return f.flow()
}

func matcherKeys(m match.Matcher, switches []string) (f fields) {
	part := func(m match.Matcher) string { return shortFlow(m, switches) }
	if m.Equals != nil {
		f.add("equals", jsonValue(m.Equals))
	}
	f.addIf(m.Contains != nil, "contains", yamltext.List(m.Contains, yamltext.Scalar))
	f.text("matches", m.Matches)
	for _, c := range m.Compare {
		f.text(c.Operator, c.Number)
	}
	for _, field := range m.Fields {
		if value := string(field.Matcher.Equals); slices.Contains(switches, field.Path) && (value == "true" || value == "false") {
			f.add(field.Path, value)
		} else {
			f.matcher(field.Path, &field.Matcher)
		}
	}
	f.addIf(m.All != nil, "all", yamltext.List(m.All, part))
	f.addIf(m.Any != nil, "any", yamltext.List(m.Any, part))
	if m.Not != nil && m.Not.All != nil {
		f.object("not", matcherKeys(*m.Not, switches)) // A bare list would be read as none of them.
	} else if m.Not != nil {
		f.add("not", part(*m.Not))
	}
	if m.Count != nil {
		f.add("count", rangeFlow(*m.Count))
	}
	return f
}

func rangeFlow(r match.Range) string {
	if r.Min == r.Max {
		return strconv.Itoa(r.Min)
	}
	var f fields
	f.number("min", r.Min)
	f.addIf(r.Max >= 0, "max", strconv.Itoa(r.Max))
	return f.flow()
}
