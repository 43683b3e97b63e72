package toolschema_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/piverify/piverify/internal/source/toolschema"
)

func object(properties string) string {
	return `{"type": "object", "properties": {` + properties + `}}`
}

func TestCheck(t *testing.T) {
	for _, c := range []struct{ name, schema, problem, provider string }{
		{"ok", object(`"a": {"type": "array", "items": {"anyOf": [{"const": 1}]}}, "items": {"type": ["string", "null"]}`), "", ""},
		{"ok", object(`"required": {"type": "boolean"}, "uniqueItems": {}, "type": {"type": "string"}`), "", ""},
		{"a.b", object(""), "its name", "OpenAI"},
		{"1st", object(""), "start with", "Gemini"},
		{"t", `{"anyOf": [{"type": "object"}]}`, "anyOf at the top", "OpenAI"},
		{"t", `{"type": "string"}`, `"object"`, "OpenAI"},
		{"t", object(`"a b": {}`), `"a b"`, "Anthropic"},
		{"t", object(`"a": ` + object(`"tags": {"anyOf": [{"type": "array"}]}`)), "a.tags is an array with no", "OpenAI"},
		{"t", object(`"a": {"type": "array", "items": {}}`), `no "type"`, "Gemini"},
		{"t", object(`"a": {"type": "array", "items": [{}]}`), "tuple", "Anthropic"},
		{"t", object(`"a": {"type": "array", "items": {"type": "string"}, "uniqueItems": true}`), "uniqueItems", "Gemini"},
		{"t", object(`"a": {"type": "text"}`), `"text"`, "OpenAI"},
		{"t", object(`"a": {"type": "string", "required": true}`), "not a list", "OpenAI"},
		{"t", `{"type": "object", "properties": {}, "required": ["a"]}`, `requires "a"`, "Gemini"},
		{"t", `{"type": "object"}`, `no "properties"`, "OpenAI"},
		{"ok", object(`"free": {"type": "object"}`), "", ""},
		{"t", object(`"a": {"type": "object", "patternProperties": {"^.*$": {"type": "array"}}}`), "a.* is an array with no", "OpenAI"},
		{"t", `{"type": "object", "properties": {}, "$defs": {"tags": {"type": "array"}}}`, "the definition tags is an array with no", "OpenAI"},
		{"t", object(`"a": {"$ref": "#/$defs/gone"}`), "#/$defs/gone, which is not defined", "Anthropic"},
		{"ok", object(`"a": {"$id": "a", "$ref": "#/$defs/x~1y%20z.w", "$defs": {"x/y z.w": {"$ref": "#"}}}`), "", ""},
	} {
		got := toolschema.Check("1.10.0", c.name, []byte(c.schema))
		if c.problem == "" && len(got) == 0 {
			continue
		}
		if c.problem == "" || len(got) != 1 || !strings.Contains(got[0].Problem, c.problem) || !strings.Contains(got[0].Providers, c.provider) {
			t.Errorf("Check(%q, %s) = %v, want %q from %q", c.name, c.schema, got, c.problem, c.provider)
		}
	}
}

func TestWhatAnthropicGetsDependsOnPi(t *testing.T) {
	const (
		shared = `{"type": "object", "properties": {"a": {"$ref": "#/$defs/p"}, "b": {"$ref": "#/$defs/p"}}, "$defs": {"p": {"type": "string"}}}`
		pair   = `"type": "object", "properties": {"a": {"type": "array", "items": [{}, {}]}}}`
		draft7 = `{"$schema": "http://json-schema.org/draft-07/schema#", ` + pair
	)
	for _, c := range []struct{ pi, schema, providers string }{
		{"0.85.1", shared, "some gateways to Anthropic"},
		{"1.5.1", shared, ""},
		{"0.85.1", object(`"a": {"$id": "a", "$ref": "#/$defs/p", "$defs": {"p": {}}}`), ""},
		{"0.85.1", draft7, "OpenAI and Anthropic"},
		{"1.10.0+bun", draft7, "OpenAI"},
		{"1.10.0", "{" + pair, "OpenAI and Anthropic"},
	} {
		var providers []string
		for _, refusal := range toolschema.Check(c.pi, "t", []byte(c.schema)) {
			providers = append(providers, refusal.Providers)
		}
		if got := strings.Join(providers, "; "); got != c.providers {
			t.Errorf("Pi %s, %s: refused by %q, want %q", c.pi, c.schema, got, c.providers)
		}
	}
}

func TestSamples(t *testing.T) {
	for name, c := range map[string]struct {
		schema string
		want   []string
	}{
		"no parameters": {`{}`, []string{`{}`}},
		"each value of an enum, its default first": {
			`{"type": "object", "required": ["do"], "properties": {"do": {"enum": ["add", "list"], "default": "list"}}}`,
			[]string{`{"do":"list"}`, `{"do":"add"}`},
		},
		"each optional argument alone": {
			`{"type": "object", "properties": {"all": {"type": "boolean"}, "path": {"type": "string"}}}`,
			[]string{`{}`, `{"all":true,"path":"README.md"}`, `{"all":false,"path":"README.md"}`, `{"all":true}`, `{"path":"README.md"}`},
		},
		"items that differ": {
			`{"type": "object", "required": ["labels"], "properties": {"labels": {"type": "array", "items": {"type": "string"}}}}`,
			[]string{`{"labels":["test"]}`, `{"labels":["test","tests"]}`},
		},
		"what a description quotes": {
			`{"type": "object", "required": ["q"], "properties": {"q": {"type": "string", "description": "The user's query, such as 'a b' or \"c\"."}}}`,
			[]string{`{"q":"test"}`, `{"q":"a b"}`, `{"q":"c"}`},
		},
		"formats, patterns and examples": {
			`{"type": "object", "required": ["a", "b", "c"], "properties": {"a": {"format": "date"}, "b": {"pattern": "^v\\d{2}$"}, "c": {"examples": [7]}}}`,
			[]string{`{"a":"2020-01-01","b":"v11","c":7}`},
		},
	} {
		if got := toolschema.Samples([]byte(c.schema)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMinimalSatisfiesItsSchema(t *testing.T) {
	for _, property := range []string{
		`{"type": "string", "minLength": 10}`, `{"type": "string", "maxLength": 2}`, `{"type": "string", "format": "uri"}`,
		`{"type": "integer", "minimum": 5}`, `{"type": "number", "exclusiveMaximum": 0}`, `{"type": ["boolean", "null"]}`,
		`{"enum": ["a", "b"]}`, `{"anyOf": [{"const": "x"}, {"const": "y"}]}`, `{"$ref": "#/$defs/point"}`,
		`{"type": "array", "minItems": 2, "items": {"$ref": "#/$defs/point"}}`, `{"allOf": [{"$ref": "#/$defs/point"}, {"required": ["y"]}]}`,
	} {
		text := `{"type": "object", "required": ["p"], "maxProperties": 1, "properties": {"optional": {}, "p": ` + property + `},
			"$defs": {"point": {"type": "object", "required": ["x"], "properties": {"x": {"type": "number"}}}}}`
		var document any
		if err := json.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		if err := compiler.AddResource("tool.json", document); err != nil {
			t.Fatal(err)
		}
		if err := compiler.MustCompile("tool.json").Validate(toolschema.Minimal([]byte(text))); err != nil {
			t.Errorf("%s: %v", property, err)
		}
	}
}
