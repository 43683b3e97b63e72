package toolschema_test

import (
	"encoding/json"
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
		{"t", `{"type": "object", "required": ["a"]}`, `requires "a"`, "Gemini"},
	} {
		got := toolschema.Check(c.name, []byte(c.schema))
		if c.problem == "" && len(got) == 0 {
			continue
		}
		if c.problem == "" || len(got) != 1 || !strings.Contains(got[0].Problem, c.problem) || !strings.Contains(got[0].Providers, c.provider) {
			t.Errorf("Check(%q, %s) = %v, want %q from %q", c.name, c.schema, got, c.problem, c.provider)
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
