package scenario

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/yamlread"
)

// matcherFields says which fields a matcher may name beside its operators.
type matcherFields struct {
	named grammar.Fields
	// open allows any field, for JSON of the package's own.
	open bool
	// arguments is open, and reads a key such as "matches" as an argument's name.
	arguments bool
}

func (d *Reader) fieldsOf(subject Subject) matcherFields {
	return matcherFields{named: grammar.Find(d.subjects, string(subject), "").Fields}
}

func (f matcherFields) isOperator(n *node) bool {
	if slices.Contains(compareKeys, n.Key) {
		return !f.arguments && (!f.open || isNumber(n))
	}
	if !slices.Contains(operatorKeys, n.Key) {
		return false
	}
	switch {
	case f.arguments:
		if n.IsList() {
			return (n.Key == "all" || n.Key == "any") && slices.ContainsFunc(n.Items, (*node).IsMap)
		}
		return n.IsMap() && (n.Key == "not" || n.Key == "equals")
	case f.open && (n.Key == "all" || n.Key == "any"):
		return n.IsList()
	}
	return true
}

func (d *Reader) optionalMatcher(n *node, allowed matcherFields) *match.Matcher {
	if n == nil {
		return nil
	}
	return new(d.matcher(n, allowed))
}

func (d *Reader) matcher(n *node, allowed matcherFields) match.Matcher {
	var m match.Matcher
	switch {
	case n.IsScalar():
		m.Contains = []string{d.searchText(n)}
	case n.Kind == yamltree.Null && allowed.open && n.Text != "":
		m.Equals = json.RawMessage("null")
	case len(n.Items) == 0:
		d.Fail(n, n.Key+" has an empty matcher, which checks nothing", "give it text to look for, or use {count: 0} for none.")
	case n.IsList():
		m.All = d.matchers(n, allowed)
	default:
		for _, item := range n.Items {
			if allowed.isOperator(item) {
				d.operator(&m, item, allowed)
			} else {
				m.Fields = append(m.Fields, d.field(item, allowed))
			}
		}
	}
	return m
}

func (d *Reader) matchers(n *node, allowed matcherFields) []match.Matcher {
	return yamlread.NonEmptyListOf(&d.Decoder, n, func(item *node) match.Matcher { return d.matcher(item, allowed) })
}

func (d *Reader) operator(m *match.Matcher, n *node, allowed matcherFields) {
	switch n.Key {
	case "equals":
		m.Equals = json.RawMessage(d.json(n))
	case "contains":
		m.Contains = yamlread.NonEmptyListOf(&d.Decoder, n, d.searchText)
	case "matches":
		m.Matches = d.pattern(n)
	case "all":
		m.All = d.matchers(n, allowed)
	case "any":
		m.Any = d.matchers(n, allowed)
	case "not":
		// Whoever lists things under not wants none of them.
		if n.IsList() {
			m.Not = &match.Matcher{Any: d.matchers(n, allowed)}
		} else {
			m.Not = d.optionalMatcher(n, allowed)
		}
	case "count":
		m.Count = d.count(n)
	default:
		if !isNumber(n) {
			d.WrongValue(n, "a number")
		}
		m.Compare = append(m.Compare, match.Comparison{Operator: n.Key, Number: n.Text})
	}
}

var numberOrReference = regexp.MustCompile(`^(-?\d+(\.\d+)?([eE][-+]?\d+)?|\$\{[\w.-]+\})$`)

func isNumber(n *node) bool { return n.IsScalar() && numberOrReference.MatchString(n.Text) }

func (d *Reader) field(n *node, allowed matcherFields) match.Field {
	kind := allowed.named[n.Key]
	switch {
	case allowed.open || allowed.arguments:
		kind = grammar.JSON
	case kind == "":
		d.UnknownKey(n, "a matcher", slices.Concat(d.Keys["matcher"], slices.Sorted(maps.Keys(allowed.named))))
		return match.Field{}
	case kind == grammar.Boolean:
		return match.Field{Path: n.Key, Matcher: match.Matcher{Equals: json.RawMessage(jsonx.String(d.Boolean(n)))}}
	}
	inner := matcherFields{open: kind == grammar.JSON, arguments: kind == grammar.Arguments}
	return match.Field{Path: n.Key, Matcher: d.matcher(n, inner)}
}

func (d *Reader) searchText(n *node) string {
	if d.Text(n) == "" {
		d.Fail(n, n.Key+" looks for empty text, which everything contains", `use {equals: ""} for empty text.`)
	}
	return n.Text
}

func (d *Reader) pattern(n *node) string {
	if n == nil {
		return ""
	}
	if _, err := regexp.Compile(d.searchText(n)); err != nil {
		d.Fail(n, "the pattern is not valid: "+strings.TrimPrefix(err.Error(), "error parsing regexp: "),
			"use RE2 syntax, which has no look-around or back-references; `not` and `all` do their work.")
	}
	return n.Text
}

func (d *Reader) count(n *node) *match.Range {
	if !n.IsMap() {
		exactly := d.Integer(n, 0, yamlread.MaxCount)
		return &match.Range{Min: exactly, Max: exactly}
	}
	d.Object(n, "count")
	bounds := match.Range{Min: d.Integer(n.Get("min"), 0, yamlread.MaxCount), Max: -1}
	if limit := n.Get("max"); limit != nil {
		bounds.Max = d.Integer(limit, bounds.Min, yamlread.MaxCount)
	} else if bounds.Min == 0 {
		d.Fail(n, n.Key+" allows any number, which checks nothing", "give it a max, or a min above 0.")
	}
	return &bounds
}

func (d *Reader) json(n *node) string {
	if n.Kind == yamltree.Null && n.Text == "" {
		d.WrongValue(n, "a value")
	}
	return jsonx.String(n.Value())
}
