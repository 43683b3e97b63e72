package smoke

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// variables are the values that ${NAME} stands for.
type variables map[string]gjson.Result

var reference = regexp.MustCompile(`\$\$\{|\$\{\w+(\.[\w-]+)*\}`)

func (v variables) setText(name, text string) {
	v[name] = jsonText(text)
}

// text expands the known references, and leaves any other to the shell.
func (v variables) text(text string) string {
	return v.replace(text, func(value string) string { return value })
}

func (v variables) replace(text string, quote func(string) string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$${" {
			return quote("${")
		}
		if value, known := v.lookUp(ref); known {
			return quote(match.ValueItem(value).Texts[0])
		}
		return ref
	})
}

// lookUp returns the value of a text that is one reference and nothing else.
func (v variables) lookUp(text string) (gjson.Result, bool) {
	name, opened := strings.CutPrefix(text, "${")
	name, closed := strings.CutSuffix(name, "}")
	name, path, inside := strings.Cut(name, ".")
	value := v[name]
	if inside {
		value = value.Get(path)
	}
	return value, opened && closed && value.Exists() && reference.FindString(text) == text
}

// unknown returns the references in a text that stand for nothing.
func (v variables) unknown(text string) []string {
	return slices.DeleteFunc(reference.FindAllString(text, -1), func(ref string) bool {
		_, known := v.lookUp(ref)
		return known || ref == "$${"
	})
}

func (v variables) texts(texts []string) []string {
	return slicex.Map(texts, v.text)
}

func (v variables) textMap(texts map[string]string) map[string]string {
	expanded := make(map[string]string, len(texts))
	for key, text := range texts {
		expanded[v.text(key)] = v.text(text)
	}
	return expanded
}

// value expands JSON data. A reference that is a whole value keeps its type.
func (v variables) value(data any) any {
	switch data := data.(type) {
	case string:
		if whole, ok := v.lookUp(data); ok && whole.Type != gjson.String {
			return json.RawMessage(whole.Raw)
		}
		return v.text(data)
	case []any:
		return append([]any{}, slicex.Map(data, v.value)...)
	case map[string]any:
		return v.object(data)
	}
	return data
}

func (v variables) object(data map[string]any) map[string]any {
	expanded := make(map[string]any, len(data))
	for key, value := range data {
		expanded[v.text(key)] = v.value(value)
	}
	return expanded
}

func (v variables) matcher(m match.Matcher) match.Matcher {
	if m.Equals != nil {
		var data any
		decoder := json.NewDecoder(strings.NewReader(string(m.Equals)))
		decoder.UseNumber()
		if decoder.Decode(&data) == nil {
			m.Equals = json.RawMessage(jsonx.String(v.value(data)))
		}
	}
	m.Contains = v.texts(m.Contains)
	m.Matches = v.replace(m.Matches, regexp.QuoteMeta)
	m.Compare = slicex.Map(m.Compare, func(c match.Comparison) match.Comparison {
		return match.Comparison{Operator: c.Operator, Number: v.text(c.Number)}
	})
	m.Fields = slicex.Map(m.Fields, func(f match.Field) match.Field { return match.Field{Path: f.Path, Matcher: v.matcher(f.Matcher)} })
	m.All, m.Any = slicex.Map(m.All, v.matcher), slicex.Map(m.Any, v.matcher)
	if m.Not != nil {
		m.Not = new(v.matcher(*m.Not))
	}
	return m
}
