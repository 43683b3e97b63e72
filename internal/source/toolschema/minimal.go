package toolschema

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Limits that keep a recursive or absurd schema from making a huge value.
const (
	maxDepth  = 8
	maxItems  = 8
	maxLength = 1024
)

// Minimal returns arguments that have what a schema requires and nothing else.
// It cannot satisfy every schema: it ignores "pattern", for one.
func Minimal(schema []byte) map[string]any {
	root := gjson.ParseBytes(schema)
	if object, ok := minimal(root, root, maxDepth).(map[string]any); ok {
		return object
	}
	return map[string]any{}
}

func minimal(root, s gjson.Result, depth int) any {
	if depth--; depth < 0 {
		return nil
	}
	for _, given := range []string{"const", "default", "enum.0", "examples.0"} {
		if value := s.Get(given); value.Exists() {
			return value.Value()
		}
	}
	if keys, ok := pointer(s.Get("$ref").Str); ok {
		return minimal(root, lookUp(root, keys), depth)
	}
	for _, choice := range []string{"anyOf.0", "oneOf.0"} {
		if branch := s.Get(choice); branch.Exists() && !s.Get("properties").Exists() {
			return minimal(root, branch, depth)
		}
	}
	switch kind := cmp.Or(s.Get("type").Str, s.Get("type.0").Str); {
	case kind == "object" || s.Get("required").IsArray() || s.Get("allOf").Exists():
		return minimalObject(root, s, depth)
	case kind == "array":
		count := min(max(int(s.Get("minItems").Int()), 1), maxItems)
		return slices.Repeat([]any{minimal(root, s.Get("items"), depth)}, count)
	case kind == "number" || kind == "integer":
		return minimalNumber(s)
	case kind == "boolean":
		return false
	case kind == "null":
		return nil
	}
	return minimalString(s)
}

func minimalObject(root, s gjson.Result, depth int) map[string]any {
	object, properties := map[string]any{}, s.Get("properties").Map()
	for _, name := range s.Get("required").Array() {
		object[name.Str] = minimal(root, properties[name.Str], depth)
	}
	for _, part := range s.Get("allOf").Array() {
		if more, ok := minimal(root, part, depth).(map[string]any); ok {
			maps.Copy(object, more)
		}
	}
	return object
}

func minimalNumber(s gjson.Result) float64 {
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
	return min(max(1, low), high)
}

// The addresses use a domain that is reserved never to exist.
var formatted = map[string]string{
	"uri": "https://piverify.invalid/", "url": "https://piverify.invalid/", "email": "test@piverify.invalid",
	"date": "2020-01-01", "date-time": "2020-01-01T00:00:00Z", "uuid": "00000000-0000-4000-8000-000000000000",
}

func minimalString(s gjson.Result) string {
	text := cmp.Or(formatted[s.Get("format").Str], "test")
	text += strings.Repeat("x", max(0, min(int(s.Get("minLength").Int()), maxLength)-len(text)))
	if limit := s.Get("maxLength"); limit.Exists() {
		text = text[:min(len(text), max(0, int(limit.Int())))]
	}
	return text
}
