// Package toolschema knows which tool names and JSON Schemas model providers
// refuse, and makes the smallest arguments that a schema accepts.
package toolschema

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// A Refusal is a part of a tool's definition that makes a provider reject every request.
type Refusal struct {
	// Problem is a clause, such as "the parameter tags is an array with no items".
	Problem   string
	Providers string
	Fix       string
}

var (
	toolName     = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	toolInitial  = regexp.MustCompile(`^[A-Za-z_]`)
	propertyName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
	jsonTypes    = []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	combinators  = []string{"anyOf", "oneOf", "allOf"}
)

type refusals []Refusal

func (r *refusals) add(providers, fix, format string, args ...any) {
	*r = append(*r, Refusal{Problem: fmt.Sprintf(format, args...), Providers: providers, Fix: fix})
}

// Check returns what providers refuse in a tool with this name and schema.
func Check(name string, schema []byte) []Refusal {
	var r refusals
	switch {
	case !toolName.MatchString(name):
		r.add("OpenAI", "rename the tool.", "its name is not 1 to 64 letters, digits, underscores and hyphens")
	case !toolInitial.MatchString(name):
		r.add("Google Gemini", "rename the tool.", "its name does not start with a letter or an underscore")
	}
	root := gjson.ParseBytes(schema)
	r.root(root)
	r.schema(root, "")
	return r
}

func (r *refusals) root(root gjson.Result) {
	const fix = "make the parameters one Type.Object, and put any alternatives inside a property."
	forbidden := append([]string{"enum", "not"}, combinators...)
	if i := slices.IndexFunc(forbidden, func(keyword string) bool { return root.Get(keyword).Exists() }); i >= 0 {
		r.add("OpenAI", fix, "its schema has %s at the top level", forbidden[i])
	} else if root.Get("type").Str != "object" && len(root.Map()) > 0 {
		r.add("OpenAI", fix, `its schema is not of type "object"`)
	}
	for key := range members(root.Get("properties")) {
		if !propertyName.MatchString(key) {
			r.add("Anthropic", "rename the parameter.", "the parameter name %q is not 1 to 64 letters, digits, underscores, dots and hyphens", key)
		}
	}
}

// schema checks the schema of the parameter at a path, and those within it.
func (r *refusals) schema(s gjson.Result, path string) {
	if !s.IsObject() {
		return
	}
	subject := "the parameter " + path
	if path == "" {
		subject = "its schema"
	}
	for _, name := range s.Get("type").Array() {
		if !slices.Contains(jsonTypes, name.Str) {
			r.add("OpenAI and Anthropic", "use one of JSON Schema's seven types.", "%s has the unknown type %s", subject, name.Raw)
		}
		if name.Str == "array" {
			r.array(s, subject)
		}
	}
	r.required(s, subject)
	for key, property := range members(s.Get("properties")) {
		if path != "" {
			key = path + "." + key
		}
		r.schema(property, key)
	}
	r.schema(s.Get("items"), path+"[]")
	r.schema(s.Get("additionalProperties"), path+".*")
	for _, keyword := range combinators {
		for _, branch := range s.Get(keyword).Array() {
			r.schema(branch, path)
		}
	}
}

func (r *refusals) array(s gjson.Result, subject string) {
	const fix = "say what the items are, as in Type.Array(Type.String())."
	items := s.Get("items")
	typed := slices.ContainsFunc(append([]string{"type", "$ref", "enum", "const"}, combinators...), func(keyword string) bool {
		return items.Get(keyword).Exists()
	})
	switch {
	case !items.Exists():
		r.add("OpenAI and Google Gemini", fix, `%s is an array with no "items"`, subject)
	case items.IsArray():
		r.add("OpenAI and Anthropic", "use an object, or an array of one type.", `%s is a tuple, with a list for "items"`, subject)
	case items.IsObject() && !typed:
		r.add("Google Gemini", fix, `%s is an array whose items have no "type"`, subject)
	}
	if s.Get("uniqueItems").Exists() {
		r.add("Google Gemini", "remove uniqueItems, and drop repeats in the tool.", `%s has "uniqueItems"`, subject)
	}
}

func (r *refusals) required(s gjson.Result, subject string) {
	required, properties := s.Get("required"), s.Get("properties").Map()
	if required.Exists() && !required.IsArray() {
		r.add("OpenAI and Anthropic", `list the names in the "required" of the object around it.`, `%s has a "required" that is not a list`, subject)
		return
	}
	for _, name := range required.Array() {
		if _, ok := properties[name.Str]; !ok && s.Get("type").Str == "object" {
			r.add("Google Gemini", `define the property, or take it out of "required".`, "%s requires %s, which is not among its properties", subject, name.Raw)
		}
	}
}

// members yields an object's keys and values in order.
func members(object gjson.Result) func(yield func(string, gjson.Result) bool) {
	return func(yield func(string, gjson.Result) bool) {
		if object.IsObject() {
			object.ForEach(func(key, value gjson.Result) bool { return yield(key.Str, value) })
		}
	}
}
