package surface

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// maxDepth ends the comparison of a schema that refers to itself.
const maxDepth = 6

// A shape is what a JSON schema accepts, with the branches of its unions taken together.
type shape struct {
	// types is empty for any type. values is empty unless every branch lists its own.
	types, values []string
	properties    map[string][]gjson.Result
	required      []string
	items         []gjson.Result
}

// A schemas is the two schemas of one tool, in which references are looked up.
type schemas struct{ old, current gjson.Result }

// compareArguments names an argument by its path from the tool, as in edit.changes[].text.
func compareArguments(tool string, old, current []byte) []report.Change {
	s := schemas{gjson.ParseBytes(old), gjson.ParseBytes(current)}
	return s.compareMembers(tool, shapeOf(s.old, s.old), shapeOf(s.current, s.current), 0)
}

func (s schemas) compareMembers(path string, old, current shape, depth int) (changes []report.Change) {
	for _, key := range namesIn(old.properties, current.properties) {
		name, wasRequired, required := path+"."+key, slices.Contains(old.required, key), slices.Contains(current.required, key)
		switch {
		case current.properties[key] == nil:
			changes = append(changes, report.Change{Kind: evidence.Arguments, Name: name, Change: report.Removed, Level: report.Major})
			continue
		case old.properties[key] == nil && required:
			changes = append(changes, report.Change{Kind: evidence.Arguments, Name: name, Change: report.Added, Detail: "required", Level: report.Major})
			continue
		case old.properties[key] == nil:
			changes = append(changes, report.Change{Kind: evidence.Arguments, Name: name, Change: report.Added, Level: report.Minor})
			continue
		case required && !wasRequired:
			changes = append(changes, changed(evidence.Arguments, name, "now required", report.Major))
		case wasRequired && !required:
			changes = append(changes, changed(evidence.Arguments, name, "now optional", report.Minor))
		}
		changes = append(changes, s.compareValues(name, old.properties[key], current.properties[key], depth+1)...)
	}
	return changes
}

func (s schemas) compareValues(name string, was, is []gjson.Result, depth int) (changes []report.Change) {
	if len(was) == 0 || len(is) == 0 || depth > maxDepth {
		return nil
	}
	old, current := shapeOf(s.old, was...), shapeOf(s.current, is...)
	add := func(detail string, level report.Bump) {
		changes = append(changes, changed(evidence.Arguments, name, detail, level))
	}
	lost, gained := without(old.values, current.values), without(current.values, old.values)
	switch {
	case !acceptsTypes(current, old):
		add(old.typeName()+" → "+current.typeName(), report.Major)
	case !acceptsTypes(old, current):
		add(old.typeName()+" → "+current.typeName(), report.Minor)
	case len(old.values) == 0 && len(current.values) > 0:
		add("now takes only "+evidence.List(current.values), report.Major)
	case len(old.values) > 0 && len(current.values) == 0:
		add("now takes any "+current.typeName(), report.Minor)
	}
	if len(old.values) > 0 && len(current.values) > 0 && acceptsTypes(current, old) {
		if len(lost) > 0 {
			add("no longer takes "+evidence.List(lost), report.Major)
		}
		if len(gained) > 0 {
			add("also takes "+evidence.List(gained), report.Minor)
		}
	}
	// An object that lists no member takes any.
	if len(old.properties) > 0 && len(current.properties) > 0 {
		changes = append(changes, s.compareMembers(name, old, current, depth)...)
	}
	return append(changes, s.compareValues(name+"[]", old.items, current.items, depth+1)...)
}

// acceptsTypes reports whether a takes every type that b takes.
func acceptsTypes(a, b shape) bool {
	lacking := without(b.types, a.types)
	if slices.Contains(a.types, "number") {
		lacking = without(lacking, []string{"integer"})
	}
	return len(a.types) == 0 || len(b.types) > 0 && len(lacking) == 0
}

func (s shape) typeName() string {
	if len(s.types) == 0 {
		return "value"
	}
	return strings.Join(s.types, " or ")
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}

// shapeOf returns what any of the alternatives accepts.
func shapeOf(root gjson.Result, alternatives ...gjson.Result) shape {
	s := shape{properties: map[string][]gjson.Result{}}
	anyType, anyValue, objects := false, false, 0
	for _, parts := range branches(root, alternatives, 0) {
		var types, values, required []string
		for _, part := range parts {
			types, required = append(types, texts(part.Get("type"))...), append(required, texts(part.Get("required"))...)
			for _, value := range append(part.Get("enum").Array(), part.Get("const")) {
				if value.Exists() {
					values = append(values, value.Raw)
				}
				if value.Type == gjson.String {
					types = append(types, "string") // An enum often leaves its type unsaid.
				}
			}
			for key, property := range part.Get("properties").Map() {
				s.properties[key] = append(s.properties[key], property)
			}
			if items := part.Get("items"); items.IsObject() {
				s.items = append(s.items, items)
			}
		}
		if len(types) == 0 || slices.Contains(types, "object") {
			if objects++; objects > 1 {
				required = without(required, without(required, s.required))
			}
			s.required = required
		}
		anyType, anyValue = anyType || len(types) == 0, anyValue || len(values) == 0 && !slices.Equal(types, []string{"null"})
		s.types, s.values = append(s.types, types...), append(s.values, without(values, s.values)...)
	}
	slices.Sort(s.types)
	if s.types = slices.Compact(s.types); anyType {
		s.types = nil
	}
	if anyValue {
		s.values = nil
	}
	return s
}

// branches resolves references and unions. Each branch is the schemas that all hold for it.
func branches(root gjson.Result, alternatives []gjson.Result, depth int) (all [][]gjson.Result) {
	for _, schema := range alternatives {
		inner := append(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()...)
		if pointer, local := strings.CutPrefix(schema.Get("$ref").Str, "#/"); local {
			inner = append(inner, root.Get(strings.ReplaceAll(pointer, "/", ".")))
		}
		own := append([]gjson.Result{schema}, schema.Get("allOf").Array()...)
		if len(inner) == 0 || depth > maxDepth {
			all = append(all, own)
			continue
		}
		for _, branch := range branches(root, inner, depth+1) {
			all = append(all, slices.Concat(own, branch))
		}
	}
	return all
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}
