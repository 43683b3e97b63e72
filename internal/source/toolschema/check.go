// Package toolschema knows which tool names and JSON Schemas model providers
// refuse, and makes the smallest arguments that a schema accepts.
package toolschema

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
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
	definitions  = []string{"$defs", "definitions"}
	combinators  = []string{"anyOf", "oneOf", "allOf"}
)

// The Pi versions from which Anthropic gets these keywords of a schema's top level. Older ones leave them out.
var (
	sendsDefinitions = semver.MustParse("1.5.1")
	sendsDialect     = semver.MustParse("1.6.1")
)

// A checker collects the refusals of one tool on one Pi.
type checker struct {
	top   gjson.Result
	found []Refusal
	// losesDefinitions says that Anthropic gets no top-level $defs, and readsTuples that it is told of a dialect that has tuples.
	losesDefinitions, readsTuples bool
}

func (c *checker) add(providers, fix, format string, args ...any) {
	c.found = append(c.found, Refusal{Problem: fmt.Sprintf(format, args...), Providers: providers, Fix: fix})
}

// Check returns what providers refuse in a tool with this name and schema, as
// this Pi version sends it. A version that cannot be read counts as the newest.
func Check(pi, name string, schema []byte) []Refusal {
	root := gjson.ParseBytes(schema)
	version, err := semver.NewVersion(pi)
	before := func(release *semver.Version) bool { return err == nil && version.LessThan(release) }
	c := checker{
		top:              root,
		losesDefinitions: before(sendsDefinitions),
		readsTuples:      !before(sendsDialect) && strings.Contains(root.Get("$schema").Str, "draft-07"),
	}
	switch {
	case !toolName.MatchString(name):
		c.add("OpenAI", "rename the tool.", "its name is not 1 to 64 letters, digits, underscores and hyphens")
	case !toolInitial.MatchString(name):
		c.add("Google Gemini", "rename the tool.", "its name does not start with a letter or an underscore")
	}
	c.root(root)
	c.schema(root, root, "")
	return c.found
}

func (c *checker) root(root gjson.Result) {
	const fix = "make the parameters one Type.Object, and put any alternatives inside a property."
	forbidden := append([]string{"enum", "not"}, combinators...)
	if i := slices.IndexFunc(forbidden, func(keyword string) bool { return root.Get(keyword).Exists() }); i >= 0 {
		c.add("OpenAI", fix, "its schema has %s at the top level", forbidden[i])
	} else if root.Get("type").Str != "object" && len(root.Map()) > 0 {
		c.add("OpenAI", fix, `its schema is not of type "object"`)
	} else if root.Get("type").Exists() && !root.Get("properties").Exists() {
		c.add("OpenAI", `add "properties": {}, as Type.Object({}) does.`, `its schema is an object with no "properties"`)
	}
	for key := range members(root.Get("properties")) {
		if !propertyName.MatchString(key) {
			c.add("Anthropic", "rename the parameter.", "the parameter name %q is not 1 to 64 letters, digits, underscores, dots and hyphens", key)
		}
	}
}

// schema checks the schema of the parameter at a path, and those within it. Its references start from base.
func (c *checker) schema(base, s gjson.Result, path string) {
	if !s.IsObject() {
		return
	}
	subject := "the parameter " + path
	switch {
	case path == "":
		subject = "its schema"
	case path[0] == '#':
		subject = "the definition " + path[1:]
	}
	if s.Get("$id").Exists() {
		base = s
	}
	c.reference(base, s.Get("$ref").Str, subject)
	for _, name := range s.Get("type").Array() {
		if !slices.Contains(jsonTypes, name.Str) {
			c.add("OpenAI and Anthropic", "use one of JSON Schema's seven types.", "%s has the unknown type %s", subject, name.Raw)
		}
		if name.Str == "array" {
			c.array(s, subject)
		}
	}
	c.required(s, subject)
	for key, property := range members(s.Get("properties")) {
		if path != "" {
			key = path + "." + key
		}
		c.schema(base, property, key)
	}
	for _, item := range append(s.Get("prefixItems").Array(), s.Get("items").Array()...) {
		c.schema(base, item, path+"[]")
	}
	c.schema(base, s.Get("additionalProperties"), path+".*")
	for _, property := range members(s.Get("patternProperties")) {
		c.schema(base, property, path+".*")
	}
	for _, keyword := range definitions {
		for name, definition := range members(s.Get(keyword)) {
			c.schema(base, definition, "#"+name)
		}
	}
	for _, keyword := range combinators {
		for _, branch := range s.Get(keyword).Array() {
			c.schema(base, branch, path)
		}
	}
}

// reference checks a $ref that is a pointer into the tool's own schema.
func (c *checker) reference(base gjson.Result, ref, subject string) {
	keys, ok := pointer(ref)
	switch {
	case !ok:
	case !lookUp(base, keys).Exists():
		c.add("Anthropic and Google Gemini", "define it, or write the schema in its place.", "%s refers to %s, which is not defined", subject, ref)
	case c.losesDefinitions && base.Raw == c.top.Raw && slices.Contains(definitions, keys[0]):
		c.losesDefinitions = false // one cause, however many references
		c.add("some gateways to Anthropic", "write the schema in place of each $ref, or require Pi "+sendsDefinitions.String()+".",
			"%s refers to %s, and these Pi versions send Anthropic no %s. Claude itself has to guess the arguments", subject, ref, keys[0])
	}
}

// pointer returns the keys of a reference such as #/$defs/point.
func pointer(ref string) (keys []string, ok bool) {
	rest, ok := strings.CutPrefix(ref, "#/")
	if decoded, err := url.PathUnescape(rest); err == nil {
		rest = decoded
	}
	for key := range strings.SplitSeq(rest, "/") {
		keys = append(keys, strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	return keys, ok
}

func lookUp(value gjson.Result, keys []string) gjson.Result {
	for _, key := range keys {
		value = value.Get(gjson.Escape(key))
	}
	return value
}

func (c *checker) array(s gjson.Result, subject string) {
	const fix = "say what the items are, as in Type.Array(Type.String())."
	items := s.Get("items")
	typed := slices.ContainsFunc(append([]string{"type", "$ref", "enum", "const"}, combinators...), func(keyword string) bool {
		return items.Get(keyword).Exists()
	})
	switch {
	case !items.Exists():
		c.add("OpenAI and Google Gemini", fix, `%s is an array with no "items"`, subject)
	case items.IsArray():
		providers := "OpenAI and Anthropic"
		if c.readsTuples {
			providers = "OpenAI"
		}
		c.add(providers, "use an object, or an array of one type.", `%s is a tuple, with a list for "items"`, subject)
	case items.IsObject() && !typed:
		c.add("Google Gemini", fix, `%s is an array whose items have no "type"`, subject)
	}
	if s.Get("uniqueItems").Exists() {
		c.add("Google Gemini", "remove uniqueItems, and drop repeats in the tool.", `%s has "uniqueItems"`, subject)
	}
}

func (c *checker) required(s gjson.Result, subject string) {
	required, properties := s.Get("required"), s.Get("properties").Map()
	if required.Exists() && !required.IsArray() {
		c.add("OpenAI and Anthropic", `list the names in the "required" of the object around it.`, `%s has a "required" that is not a list`, subject)
		return
	}
	for _, name := range required.Array() {
		if _, ok := properties[name.Str]; !ok && s.Get("type").Str == "object" {
			c.add("Google Gemini", `define the property, or take it out of "required".`, "%s requires %s, which is not among its properties", subject, name.Raw)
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
