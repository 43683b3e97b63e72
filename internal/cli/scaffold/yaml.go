package scaffold

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/yamltext"
)

// The file is written line by line, because half of it is comments. Every
// value from a package goes through this file's functions.

func list(names []string) string { return yamltext.List(names, yamltext.Scalar) }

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
