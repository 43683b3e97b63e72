// Package jsonx writes JSON as JavaScript does, with no escapes for HTML, and finds the line of a value.
package jsonx

import (
	"encoding/json"
	"strings"
)

// String returns a value as one line of JSON, or "null" if it has no JSON form.
func String(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return "null"
	}
	return strings.TrimSuffix(text.String(), "\n")
}
