// Package yamltext writes single lines of YAML, for configs whose comments and layout an encoder would not give.
package yamltext

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	bare    = regexp.MustCompile(`^([A-Za-z_/][\w./+-]*( [\w/][\w./+-]*)*|\d+\.\d+\.\d+[\w.+-]*)$`)
	keyword = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|y|n|null|cancel)$`)
)

// Scalar returns YAML that is read as the string s, in a block or in brackets.
func Scalar(s string) string {
	if bare.MatchString(s) && !keyword.MatchString(s) {
		return s
	}
	return strconv.Quote(s) // YAML has all of Go's escapes
}

// List returns the items in brackets.
func List[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// Map returns fields of the form KEY: VALUE in braces.
func Map(fields ...string) string { return "{" + strings.Join(fields, ", ") + "}" }

// Value returns a JSON value.
func Value(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return Scalar(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		return List(value, Value)
	case map[string]any:
		var fields []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fields = append(fields, Scalar(key)+": "+Value(value[key]))
		}
		return Map(fields...)
	}
	return fmt.Sprint(value)
}
