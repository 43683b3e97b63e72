// Package match holds the conditions of a playbook to what was observed.
package match

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A Matcher is a condition on a list of items; a single text is a list of one.
// Every part that is set must hold.
type Matcher struct {
	// Equals, Contains, Matches, Compare and Fields must hold of one and the same item.
	// Equals is JSON. A number or a boolean contains only itself.
	Equals   json.RawMessage `json:",omitempty"` // or else none would be read back as null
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

func (it Item) compares(c Comparison) bool {
	if own := it.Value.Get(c.Operator); own.Exists() {
		return ValueItem(own).contains(c.Number) // The author means the object's field of that name.
	}
	bound, isNumber := number(c.Number)
	return isNumber && slices.ContainsFunc(it.Texts, func(text string) bool {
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

// An Item is one thing that was observed.
type Item struct {
	// Texts are its readings as text, such as a dialog's title and message.
	Texts []string
	// Value holds its fields.
	Value gjson.Result
}

// TextItems returns an item for each text.
func TextItems(texts ...string) []Item {
	return slicex.Map(texts, func(text string) Item { return Item{Texts: []string{text}} })
}

// RecordItem returns an item with fields, which reads as the texts.
func RecordItem(fields map[string]any, texts ...string) Item {
	return Item{Texts: texts, Value: gjson.Parse(jsonx.String(fields))}
}

// ValueItem returns the item of a JSON value.
func ValueItem(value gjson.Result) Item {
	if value.Type == gjson.String {
		return Item{Texts: []string{value.Str}, Value: value}
	}
	return Item{Texts: []string{value.Raw}, Value: value}
}

// Holds reports whether the items meet the condition.
func (m Matcher) Holds(items []Item) bool {
	if m.Count != nil {
		return m.Count.contains(m.count(items))
	}
	holds := func(part Matcher) bool { return part.Holds(items) }
	return (!m.concernsItem() || slices.ContainsFunc(items, m.fits)) &&
		slicex.Every(m.All, holds) &&
		(len(m.Any) == 0 || slices.ContainsFunc(m.Any, holds)) &&
		(m.Not == nil || !m.Not.Holds(items))
}

// Parts splits a matcher into those that must each hold for it to hold.
func (m Matcher) Parts() (parts []Matcher) {
	if m.Count != nil {
		return []Matcher{m}
	}
	all, not := m.All, m.Not
	if m.All, m.Not = nil, nil; m.concernsItem() || len(m.Any) > 0 || len(all) == 0 && not == nil {
		parts = append(parts, m)
	}
	parts = append(parts, slices.Concat(slicex.Map(all, Matcher.Parts)...)...)
	switch {
	case not == nil:
	case len(not.Any) > 0 && reflect.DeepEqual(*not, Matcher{Any: not.Any}):
		parts = append(parts, slicex.Map(not.Any, func(unwanted Matcher) Matcher { return Matcher{Not: &unwanted} })...)
	default:
		parts = append(parts, Matcher{Not: not})
	}
	return parts
}

// Names reports whether the matcher has a condition on that field.
func (m Matcher) Names(field string) bool {
	return m.Mentions(func(part Matcher) bool {
		return slices.ContainsFunc(part.Fields, func(f Field) bool { return f.Path == field })
	})
}

func (m Matcher) count(items []Item) int {
	m.Count = nil
	n := 0
	for i := range items {
		if m.Holds(items[i : i+1]) {
			n++
		}
	}
	return n
}

// HoldsOf holds the matcher to a JSON value, which may be missing.
func (m Matcher) HoldsOf(value gjson.Result) bool {
	switch {
	case !value.Exists():
		return m.Holds(nil)
	case value.IsArray():
		return m.holdsOfArray(value)
	case m.Count != nil && value.IsObject() && value.Get("count").Type == gjson.Number:
		// Nobody counts a single object: the author means its field of that name.
		wanted := *m.Count
		m.Count = nil
		return wanted.contains(int(value.Get("count").Int())) && m.HoldsOf(value)
	}
	return m.Holds([]Item{ValueItem(value)})
}

// holdsOfArray looks at the elements, unless the matcher speaks of the array itself.
func (m Matcher) holdsOfArray(array gjson.Result) bool {
	if m.Mentions(func(part Matcher) bool {
		return gjson.ParseBytes(part.Equals).IsArray() || slices.ContainsFunc(part.Fields, Field.isIndex)
	}) {
		return m.Holds([]Item{ValueItem(array)})
	}
	return m.Holds(slicex.Map(array.Array(), ValueItem))
}

func (f Field) isIndex() bool {
	first, _, _ := strings.Cut(f.Path, ".")
	return strings.Trim(first, "0123456789") == ""
}

// Mentions reports whether test is true of the matcher or of one that it combines.
func (m Matcher) Mentions(test func(Matcher) bool) bool {
	within := func(part Matcher) bool { return part.Mentions(test) }
	return test(m) || slices.ContainsFunc(m.All, within) || slices.ContainsFunc(m.Any, within) ||
		(m.Not != nil && within(*m.Not))
}

func (m Matcher) concernsItem() bool {
	return m.concernsText() || len(m.Fields) > 0
}

func (m Matcher) concernsText() bool {
	return m.Equals != nil || len(m.Contains) > 0 || m.Matches != "" || len(m.Compare) > 0
}

func (m Matcher) fits(it Item) bool {
	return (m.Equals == nil || it.equals(gjson.ParseBytes(m.Equals))) &&
		slicex.Every(m.Contains, it.contains) &&
		(m.Matches == "" || it.matches(m.Matches)) &&
		slicex.Every(m.Compare, it.compares) &&
		slicex.Every(m.Fields, func(f Field) bool { return f.Matcher.HoldsOf(it.field(f.Path)) })
}

func (it Item) field(path string) gjson.Result {
	if whole := it.Value.Get(gjson.Escape(path)); whole.Exists() {
		return whole
	}
	return it.Value.Get(path)
}

// equals compares JSON by value and text as it is written, apart from the
// final line break that programs and files end with.
func (it Item) equals(want gjson.Result) bool {
	if it.Value.Exists() && reflect.DeepEqual(it.Value.Value(), want.Value()) {
		return true
	}
	return slices.ContainsFunc(it.Texts, func(text string) bool {
		if want.Type == gjson.JSON {
			return gjson.Valid(text) && reflect.DeepEqual(gjson.Parse(text).Value(), want.Value())
		}
		if it.isScalar() {
			return false // it differs in value or in type
		}
		return Chomp(text) == Chomp(ValueItem(want).Texts[0])
	})
}

func (it Item) contains(part string) bool {
	if it.isScalar() {
		return gjson.Valid(part) && it.Value.Value() == scalarOf(part)
	}
	return slices.ContainsFunc(it.Texts, func(text string) bool { return strings.Contains(text, part) })
}

func (it Item) matches(pattern string) bool {
	re, err := regexp.Compile(pattern)
	return err == nil && slices.ContainsFunc(it.Texts, func(text string) bool {
		return re.MatchString(text) || re.MatchString(Chomp(text))
	})
}

// isScalar reports whether the item is a number, a boolean or null.
func (it Item) isScalar() bool {
	return it.Value.Exists() && it.Value.Type != gjson.String && it.Value.Type != gjson.JSON
}

// scalarOf returns the comparable value that a JSON text stands for, or else the text.
func scalarOf(text string) any {
	if value := gjson.Parse(text); value.Type != gjson.JSON {
		return value.Value()
	}
	return text
}

// Chomp removes the line break that programs and files end with.
func Chomp(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}
