package scaffold

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/internal/render"
)

// The file is written line by line, because half of it is comments. Every
// value from a package goes through this file's functions.

var (
	bare    = regexp.MustCompile(`^([A-Za-z_/][\w./+-]*( [A-Za-z_/][\w./+-]*)*|\d+\.\d+\.\d+[\w.+-]*)$`)
	keyword = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|y|n|null)$`)
)

// scalar returns YAML that is read as the string s, in a block or in brackets.
func scalar(s string) string {
	if bare.MatchString(s) && !keyword.MatchString(s) {
		return s
	}
	return strconv.Quote(s) // YAML has all of Go's escapes
}

func list(names []string) string {
	return "[" + joined(names, scalar) + "]"
}

// flow returns a JSON value as one line of YAML for a scenario, where ${ would start a variable.
func flow(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return scalar(strings.ReplaceAll(value, "${", "$${"))
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		return "[" + joined(value, flow) + "]"
	case map[string]any:
		pair := func(key string) string { return scalar(key) + ": " + flow(value[key]) }
		return "{" + joined(slices.Sorted(maps.Keys(value)), pair) + "}"
	}
	return fmt.Sprint(value)
}

func joined[T any](items []T, encode func(T) string) string {
	encoded := make([]string, len(items))
	for i, item := range items {
		encoded[i] = encode(item)
	}
	return strings.Join(encoded, ", ")
}

// comment shortens text to fit after a # sign.
func comment(text string) string {
	return ansi.Truncate(render.Plain(strings.Join(strings.Fields(text), " ")), 70, "…")
}

// prefixed puts prefix before each line that is not empty.
func prefixed(prefix string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		if line != "" {
			out[i] = prefix + line
		}
	}
	return out
}
