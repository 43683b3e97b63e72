package toolschema

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
)

// Limits that keep a recursive or absurd schema from making a huge value.
const (
	maxDepth  = 8
	maxItems  = 8
	maxLength = 1024
)

// Minimal returns arguments that have what a schema requires and nothing else.
func Minimal(schema []byte) map[string]any { return (&maker{}).arguments(schema) }

// Samples returns distinct arguments for a tool, as JSON: the least, the fullest, each of those with
// every other value of one enum, union, switch or description, and the least with each optional argument alone.
func Samples(schema []byte) []string {
	var samples []string
	add := func(m *maker) {
		encoded, _ := json.Marshal(m.arguments(schema)) // The values came from JSON.
		if !slices.Contains(samples, string(encoded)) {
			samples = append(samples, string(encoded))
		}
	}
	least, fullest := &maker{}, &maker{full: true}
	add(least)
	add(fullest)
	for _, base := range []*maker{fullest, least} {
		for at, count := range base.choices {
			for pick := 1; pick < count; pick++ {
				add(&maker{full: base.full, at: at, pick: pick})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(gjson.GetBytes(schema, "properties").Map())) {
		add(&maker{also: name})
	}
	return samples
}

// A maker makes one value for a schema. It takes the first of each choice, but for one.
type maker struct {
	root gjson.Result
	// full also fills in what is optional.
	full bool
	// also names an optional argument to fill in all the same.
	also string
	// item counts the items before this one in the lists around it, which tools often want to differ.
	item int
	// At the choice with the index at, it takes pick. choices has the size of each that it has met.
	at, pick int
	choices  []int
}

func (m *maker) arguments(schema []byte) map[string]any {
	m.root = gjson.ParseBytes(schema)
	if object, ok := m.value("", m.root, maxDepth).(map[string]any); ok {
		return object
	}
	return map[string]any{}
}

func choose[T any](m *maker, options ...T) T {
	if m.choices = append(m.choices, len(options)); len(m.choices)-1 == m.at {
		return options[m.pick%len(options)]
	}
	return options[0]
}

// value makes a value for the property with that name.
func (m *maker) value(name string, s gjson.Result, depth int) any {
	if depth--; depth < 0 {
		return nil
	}
	if values := s.Get("enum").Array(); len(values) > 0 {
		slices.SortStableFunc(values, func(a, b gjson.Result) int { return cmp.Compare(notDefault(s, a), notDefault(s, b)) })
		return choose(m, values...).Value()
	}
	if branches := append(s.Get("anyOf").Array(), s.Get("oneOf").Array()...); len(branches) > 0 && !s.Get("properties").Exists() {
		return m.value(name, choose(m, branches...), depth)
	}
	kind := cmp.Or(s.Get("type").Str, s.Get("type.0").Str)
	for _, given := range []string{"const", "default", "examples.0"} {
		if value := s.Get(given); value.Exists() && (kind != "boolean" || given == "const" || !m.full) {
			return value.Value()
		}
	}
	if keys, ok := pointer(s.Get("$ref").Str); ok {
		return m.value(name, lookUp(m.root, keys), depth)
	}
	switch {
	case kind == "object" || s.Get("required").IsArray() || s.Get("allOf").Exists():
		return m.object(s, depth)
	case kind == "array":
		return m.list(name, s, depth)
	case kind == "number" || kind == "integer":
		return number(s, m.item)
	case kind == "boolean":
		return m.full && choose(m, true, false) || name == m.also && name != ""
	case kind == "null":
		return nil
	}
	return choose(m, append([]string{text(name, s, m.item)}, quoted(s)...)...)
}

func (m *maker) list(name string, s gjson.Result, depth int) []any {
	count, items := int(s.Get("minItems").Int()), []any{m.value(name, s.Get("items"), depth)}
	if limit := s.Get("maxItems"); m.full && (!limit.Exists() || limit.Int() > 1) {
		count = max(count, 2)
	}
	for n := 1; n < min(count, maxItems); n++ {
		later := maker{root: m.root, full: m.full, item: m.item + n, pick: n}
		if item := later.value(name, s.Get("items"), depth); !s.Get("uniqueItems").Bool() || !reflect.DeepEqual(item, items[0]) {
			items = append(items, item)
		}
	}
	return items
}

func notDefault(s, value gjson.Result) int {
	if s.Get("default").Raw == value.Raw {
		return 0
	}
	return 1
}

func (m *maker) object(s gjson.Result, depth int) map[string]any {
	object, properties := map[string]any{}, s.Get("properties").Map()
	var names []string
	// What is optional is left out deep down, where a schema may be recursive.
	if m.full && depth > maxDepth/2 {
		names = slices.Sorted(maps.Keys(properties))
	}
	if _, has := properties[m.also]; has && depth == maxDepth-1 {
		names = []string{m.also}
	}
	for _, name := range s.Get("required").Array() {
		if !slices.Contains(names, name.Str) {
			names = append(names, name.Str)
		}
	}
	for _, name := range names {
		object[name] = m.value(name, properties[name], depth)
	}
	for _, part := range s.Get("allOf").Array() {
		if more, ok := m.value("", part, depth).(map[string]any); ok {
			maps.Copy(object, more)
		}
	}
	return object
}

func number(s gjson.Result, item int) float64 {
	low, high := math.Inf(-1), math.Inf(1)
	if bound := s.Get("minimum"); bound.Exists() {
		low = bound.Num
	}
	if bound := s.Get("exclusiveMinimum"); bound.Exists() {
		low = bound.Num + 1
	}
	if bound := s.Get("maximum"); bound.Exists() {
		high = bound.Num
	}
	if bound := s.Get("exclusiveMaximum"); bound.Exists() {
		high = bound.Num - 1
	}
	return min(max(1, low)+float64(item), high)
}
