package scenario

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// Literal returns a text in which nothing is a variable.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Expecting returns the check that some item of a subject has each of the texts.
func Expecting(subject Subject, texts ...string) Check {
	parts := slicex.Map(texts, func(text string) match.Matcher { return match.Matcher{Contains: []string{text}} })
	if len(parts) == 1 {
		return Check{Subject: subject, Matcher: parts[0]}
	}
	return Check{Subject: subject, Matcher: match.Matcher{All: parts}}
}

// Arguments returns a JSON object as the With of a call, with each of its texts passed through text.
func Arguments(object []byte, text func(string) string) map[string]any {
	with, _ := decodeJSON(object, text).(map[string]any) // Any other value is no arguments.
	return with
}

// decodeJSON keeps numbers as they are written.
func decodeJSON(raw []byte, text func(string) string) any {
	var convert func(gjson.Result) any
	convert = func(value gjson.Result) any {
		switch {
		case value.IsArray():
			return append([]any{}, slicex.Map(value.Array(), convert)...)
		case value.IsObject():
			object := map[string]any{}
			for key, field := range value.Map() {
				object[text(key)] = convert(field)
			}
			return object
		case value.Type == gjson.String:
			return text(value.Str)
		case value.Type == gjson.Number:
			return json.Number(value.Raw)
		}
		return value.Value()
	}
	return convert(gjson.ParseBytes(raw))
}
