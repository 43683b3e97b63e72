package match

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/slicex"
)

// MissingField names a field that none of the values has, and whose condition holds for that very reason.
func (m Matcher) MissingField(values []gjson.Result) string {
	if len(values) == 0 || slices.ContainsFunc(values, gjson.Result.IsArray) {
		return ""
	}
	for _, f := range m.Fields {
		inner := slicex.Map(values, func(value gjson.Result) gjson.Result { return Item{Value: value}.field(f.Path) })
		inner = slices.DeleteFunc(inner, func(value gjson.Result) bool { return !value.Exists() })
		if len(inner) == 0 && f.Matcher.Holds(nil) && !f.Matcher.OnlyCounts() {
			return f.Path
		}
		if path := f.Matcher.MissingField(inner); path != "" {
			return f.Path + "." + path
		}
	}
	return ""
}

// HasChoice reports whether the matcher can hold although a condition in it matches nothing.
func (m Matcher) HasChoice() bool {
	return m.Mentions(func(part Matcher) bool {
		return part.Not != nil || len(part.Any) > 0 || part.Count != nil && part.Count.Min == 0 ||
			slices.ContainsFunc(part.Fields, func(f Field) bool { return f.Matcher.HasChoice() })
	})
}

// OnlyCounts reports whether the matcher asks for a number of items, whatever they are.
func (m Matcher) OnlyCounts() bool {
	return m.Count != nil && !m.Mentions(Matcher.concernsItem)
}

// maxConditions bounds the search of CanFail, which doubles with each.
const maxConditions = 12

// CanFail reports whether the matcher fails for some choice of which of its conditions hold. With single, there is at most one item.
func (m Matcher) CanFail(single bool) bool {
	numbers := map[string]int{}
	for choice := 0; choice < 1<<len(numbers); choice++ {
		holds := m.given(single, func(condition Matcher) bool {
			key := condition.String()
			if _, known := numbers[key]; !known {
				numbers[key] = len(numbers)
			}
			return choice>>numbers[key]&1 == 1
		})
		if !holds || len(numbers) > maxConditions {
			return true
		}
	}
	return false
}

// given is holds, with the result of each condition on the items supplied.
func (m Matcher) given(single bool, supplied func(Matcher) bool) bool {
	if count := m.Count; count != nil {
		m.Count = nil
		switch {
		case !(Matcher{Not: &m}).CanFail(true):
			return count.contains(0)
		case count.Min == 0 && (count.Max < 0 || single && count.Max > 0):
			return true
		}
		m.Count = count
		return supplied(m)
	}
	holds := func(part Matcher) bool { return part.given(single, supplied) }
	all, choices, not := m.All, m.Any, m.Not
	m.All, m.Any, m.Not = nil, nil, nil
	return (!m.concernsItem() || supplied(m)) && slicex.Every(all, holds) && (len(choices) == 0 || slices.ContainsFunc(choices, holds)) && (not == nil || !holds(*not))
}
