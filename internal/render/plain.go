package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain returns s as one line that a terminal or a CI log shows and does not
// obey. Control characters and invalid bytes become escapes such as \n and
// \x1b, and a backslash breaks the markers of workflow commands.
func Plain(s string) string {
	// A runner obeys ##[command] anywhere, and ::command after any indentation.
	line := strings.ReplaceAll(escapeControls(s), "##[", `##\[`)
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return strings.Replace(line, "::", `\::`, 1)
	}
	return line
}

func escapeControls(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case isControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

// isControl reports whether r moves the cursor, reorders text or is invalid in XML.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff
}

// plainLines is Plain for text that may have several lines.
func plainLines(s string) []string { return mapLines(s, Plain) }

func mapLines(s string, change func(string) string) []string {
	s = strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(s)
	lines := strings.Split(strings.TrimRight(s, "\n"), "\n")
	for i, line := range lines {
		lines[i] = change(line)
	}
	return lines
}

// shorten cuts the middle out of a text of more than limit bytes. Its start says
// what happened, and its end has the last error or the fix.
func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit/2]+" … "+s[len(s)-limit/2:], "")
}

// plainList is Plain for a list of names.
func plainList(names []string) string {
	return Plain(strings.Join(names, ", "))
}
