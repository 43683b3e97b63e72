package match

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// String says in words what the matcher asks for.
func (m Matcher) String() string {
	var parts []string
	if m.Equals != nil {
		parts = append(parts, "equals "+string(m.Equals))
	}
	for _, text := range m.Contains {
		parts = append(parts, "contains "+strconv.Quote(text))
	}
	if m.Matches != "" {
		parts = append(parts, "matches /"+m.Matches+"/")
	}
	for _, c := range m.Compare {
		parts = append(parts, comparisons[c.Operator].words+" "+c.Number)
	}
	for _, field := range m.Fields {
		parts = append(parts, field.Path+" "+field.Matcher.operand())
	}
	parts = append(parts, slicex.Map(m.All, Matcher.operand)...)
	if len(m.Any) > 0 {
		parts = append(parts, "any of ("+strings.Join(slicex.Map(m.Any, Matcher.operand), ", ")+")")
	}
	if m.Not != nil {
		parts = append(parts, "not "+m.Not.operand())
	}
	condition := strings.Join(parts, " and ")
	switch {
	case m.Count == nil:
		return condition
	case condition == "":
		return "count " + m.Count.String()
	}
	return "count " + m.Count.String() + " where " + condition
}

// operand is String, in brackets where it has several parts.
func (m Matcher) operand() string {
	text := m.String()
	if strings.Contains(text, " and ") || strings.Contains(text, " where ") {
		return "(" + text + ")"
	}
	return text
}

func (r Range) String() string {
	switch {
	case r.Min == r.Max:
		return strconv.Itoa(r.Min)
	case r.Max < 0:
		return fmt.Sprintf("at least %d", r.Min)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

const (
	shownItems = 8
	shownRunes = 200
	shownLines = 40
)

// Actual describes the items that a matcher did not hold of. What is too long
// for a line goes into the detail, which may differ between Pi versions.
func (m Matcher) Actual(items []Item) (line, detail string) {
	if m.Count != nil {
		line = "count " + strconv.Itoa(m.count(items))
		if len(items) > 0 {
			detail = m.list(items)
		}
		return line, detail
	}
	switch line = strings.Join(slicex.Map(items, m.show), ", "); {
	case len(items) == 0:
		return "nothing", ""
	case len([]rune(line)) <= shownRunes:
		return line, ""
	}
	if near := m.unwanted(items); near != "" {
		return "it is there, as shown below", near
	}
	return "no match in what is shown below", m.list(items)
}

// show gives an item as the matcher sees it: by its fields or by its text.
func (m Matcher) show(it Item) string {
	byFields := m.Mentions(func(part Matcher) bool { return len(part.Fields) > 0 })
	if it.isScalar() || it.Value.Exists() && (byFields || it.Texts[0] == it.Value.Raw) {
		return it.Value.Raw
	}
	return strconv.Quote(it.Texts[0])
}

func (m Matcher) list(items []Item) string {
	if len(items) == 1 && !items[0].Value.Exists() {
		return excerpt.Of(items[0].Texts[0], shownLines)
	}
	lines := slicex.Map(items[:min(len(items), shownItems)], func(it Item) string { return "- " + Clip(m.show(it)) })
	if len(items) > shownItems {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-shownItems))
	}
	return strings.Join(lines, "\n")
}

// Whole is the detail of Actual with nothing left out.
func (m Matcher) Whole(items []Item) string {
	if len(items) == 1 && !items[0].Value.Exists() {
		return items[0].Texts[0]
	}
	return strings.Join(slicex.Map(items, func(it Item) string { return "- " + m.show(it) }), "\n")
}

// unwanted returns the lines of a long text that a not objects to.
func (m Matcher) unwanted(items []Item) string {
	if m.Not == nil {
		return ""
	}
	var lines []string
	for _, it := range items {
		for line := range strings.Lines(it.Texts[0]) {
			if m.Not.Holds(TextItems(line)) {
				lines = append(lines, line)
			}
		}
	}
	return excerpt.Of(strings.Join(lines, ""), shownItems)
}

// Clip cuts between words, so that no part of a secret escapes the mask.
func Clip(text string) string {
	if runes := []rune(text); len(runes) > shownRunes {
		start := string(runes[:shownRunes])
		return start[:strings.LastIndexAny(start, " \t,\"'")+1] + "…"
	}
	return text
}
