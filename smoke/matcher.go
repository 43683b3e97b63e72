package smoke

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/jsonx"
)

// A Matcher is a condition on a list of items; a single text is a list of one.
// Every part that is set must hold.
type Matcher struct {
	// Equals, Contains, Matches, Compare and Fields must hold of one and the same item.
	// Equals is JSON. A number or a boolean contains only itself.
	Equals   json.RawMessage
	Contains []string
	Matches  string
	Compare  []Comparison
	Fields   []Field

	// All, Any and Not each look at the whole list.
	All, Any []Matcher
	Not      *Matcher

	// Count bounds the number of items that satisfy the rest, each taken alone.
	Count *Range
}

// A Field is a condition on a part of an item. An array is a list of items.
type Field struct {
	// Path is a key, or several joined by dots.
	Path    string
	Matcher Matcher
}

// A Comparison is a condition on a number, or on a text that is one.
type Comparison struct {
	// Operator is gt, gte, lt or lte.
	Operator, Number string
}

var comparisons = map[string]struct {
	words string
	signs []int
}{"gt": {"above", []int{1}}, "gte": {"at least", []int{1, 0}}, "lt": {"below", []int{-1}}, "lte": {"at most", []int{-1, 0}}}

func (it item) compares(c Comparison) bool {
	if own := it.value.Get(c.Operator); own.Exists() {
		return valueItem(own).contains(c.Number) // The author means the object's field of that name.
	}
	bound, isNumber := number(c.Number)
	return isNumber && slices.ContainsFunc(it.texts, func(text string) bool {
		value, isNumber := number(text)
		return isNumber && slices.Contains(comparisons[c.Operator].signs, cmp.Compare(value, bound))
	})
}

func number(text string) (value float64, ok bool) {
	parsed := gjson.Parse(text)
	return parsed.Num, parsed.Type == gjson.Number && gjson.Valid(text)
}

// A Range is the whole numbers from Min to Max. A negative Max sets no limit.
type Range struct{ Min, Max int }

func (r Range) contains(n int) bool {
	return n >= r.Min && (r.Max < 0 || n <= r.Max)
}

// An item is one thing that was observed.
type item struct {
	// texts are its readings as text, such as a dialog's title and message.
	texts []string
	// value holds its fields.
	value gjson.Result
}

func textItems(texts ...string) []item {
	return mapped(texts, func(text string) item { return item{texts: []string{text}} })
}

func recordItem(fields map[string]any, texts ...string) item {
	return item{texts: texts, value: gjson.Parse(jsonx.String(fields))}
}

func valueItem(value gjson.Result) item {
	if value.Type == gjson.String {
		return item{texts: []string{value.Str}, value: value}
	}
	return item{texts: []string{value.Raw}, value: value}
}

func (m Matcher) holds(items []item) bool {
	if m.Count != nil {
		return m.Count.contains(m.count(items))
	}
	holds := func(part Matcher) bool { return part.holds(items) }
	return (!m.concernsItem() || slices.ContainsFunc(items, m.fits)) &&
		every(m.All, holds) &&
		(len(m.Any) == 0 || slices.ContainsFunc(m.Any, holds)) &&
		(m.Not == nil || !m.Not.holds(items))
}

// parts splits a matcher into those that must each hold for it to hold.
func (m Matcher) parts() (parts []Matcher) {
	if m.Count != nil {
		return []Matcher{m}
	}
	all, not := m.All, m.Not
	if m.All, m.Not = nil, nil; m.concernsItem() || len(m.Any) > 0 || len(all) == 0 && not == nil {
		parts = append(parts, m)
	}
	parts = append(parts, slices.Concat(mapped(all, Matcher.parts)...)...)
	switch {
	case not == nil:
	case len(not.Any) > 0 && reflect.DeepEqual(*not, Matcher{Any: not.Any}):
		parts = append(parts, mapped(not.Any, func(unwanted Matcher) Matcher { return Matcher{Not: &unwanted} })...)
	default:
		parts = append(parts, Matcher{Not: not})
	}
	return parts
}

// names reports whether the matcher has a condition on that field.
func (m Matcher) names(field string) bool {
	return m.mentions(func(part Matcher) bool {
		return slices.ContainsFunc(part.Fields, func(f Field) bool { return f.Path == field })
	})
}

func (m Matcher) count(items []item) int {
	m.Count = nil
	n := 0
	for i := range items {
		if m.holds(items[i : i+1]) {
			n++
		}
	}
	return n
}

// holdsOf holds the matcher to a JSON value, which may be missing.
func (m Matcher) holdsOf(value gjson.Result) bool {
	switch {
	case !value.Exists():
		return m.holds(nil)
	case value.IsArray():
		return m.holdsOfArray(value)
	case m.Count != nil && value.IsObject() && value.Get("count").Type == gjson.Number:
		// Nobody counts a single object: the author means its field of that name.
		wanted := *m.Count
		m.Count = nil
		return wanted.contains(int(value.Get("count").Int())) && m.holdsOf(value)
	}
	return m.holds([]item{valueItem(value)})
}

// holdsOfArray looks at the elements, unless the matcher speaks of the array itself.
func (m Matcher) holdsOfArray(array gjson.Result) bool {
	if m.mentions(func(part Matcher) bool {
		return gjson.ParseBytes(part.Equals).IsArray() || slices.ContainsFunc(part.Fields, Field.isIndex)
	}) {
		return m.holds([]item{valueItem(array)})
	}
	return m.holds(mapped(array.Array(), valueItem))
}

func (f Field) isIndex() bool {
	first, _, _ := strings.Cut(f.Path, ".")
	return strings.Trim(first, "0123456789") == ""
}

// mentions reports whether test is true of the matcher or of one that it combines.
func (m Matcher) mentions(test func(Matcher) bool) bool {
	within := func(part Matcher) bool { return part.mentions(test) }
	return test(m) || slices.ContainsFunc(m.All, within) || slices.ContainsFunc(m.Any, within) ||
		(m.Not != nil && within(*m.Not))
}

func (m Matcher) concernsItem() bool {
	return m.concernsText() || len(m.Fields) > 0
}

func (m Matcher) concernsText() bool {
	return m.Equals != nil || len(m.Contains) > 0 || m.Matches != "" || len(m.Compare) > 0
}

func (m Matcher) fits(it item) bool {
	return (m.Equals == nil || it.equals(gjson.ParseBytes(m.Equals))) &&
		every(m.Contains, it.contains) &&
		(m.Matches == "" || it.matches(m.Matches)) &&
		every(m.Compare, it.compares) &&
		every(m.Fields, func(f Field) bool { return f.Matcher.holdsOf(it.field(f.Path)) })
}

func (it item) field(path string) gjson.Result {
	if whole := it.value.Get(gjson.Escape(path)); whole.Exists() {
		return whole
	}
	return it.value.Get(path)
}

// equals compares JSON by value and text as it is written, apart from the
// final line break that programs and files end with.
func (it item) equals(want gjson.Result) bool {
	if it.value.Exists() && reflect.DeepEqual(it.value.Value(), want.Value()) {
		return true
	}
	return slices.ContainsFunc(it.texts, func(text string) bool {
		if want.Type == gjson.JSON {
			return gjson.Valid(text) && reflect.DeepEqual(gjson.Parse(text).Value(), want.Value())
		}
		if it.isScalar() {
			return false // it differs in value or in type
		}
		return chomp(text) == chomp(valueItem(want).texts[0])
	})
}

func (it item) contains(part string) bool {
	if it.isScalar() {
		return gjson.Valid(part) && it.value.Value() == scalarOf(part)
	}
	return slices.ContainsFunc(it.texts, func(text string) bool { return strings.Contains(text, part) })
}

func (it item) matches(pattern string) bool {
	re, err := regexp.Compile(pattern)
	return err == nil && slices.ContainsFunc(it.texts, func(text string) bool {
		return re.MatchString(text) || re.MatchString(chomp(text))
	})
}

// isScalar reports whether the item is a number, a boolean or null.
func (it item) isScalar() bool {
	return it.value.Exists() && it.value.Type != gjson.String && it.value.Type != gjson.JSON
}

// scalarOf returns the comparable value that a JSON text stands for, or else the text.
func scalarOf(text string) any {
	if value := gjson.Parse(text); value.Type != gjson.JSON {
		return value.Value()
	}
	return text
}

func chomp(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

func every[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(element T) bool { return !test(element) })
}
