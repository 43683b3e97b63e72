package record

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	scenariosKey = regexp.MustCompile(`^(\x{FEFF}?["']?scenarios["']?\s*:)(\s*\[\s*\]|\s+(?:null|~))?((?:\s+&\S+)?(?:\s+#.*)?\s*)$`)
	// nextKey matches a line that ends a value of the top level, where a list may stand unindented.
	nextKey = regexp.MustCompile(`^([^\s#-]|---)`)
	item    = regexp.MustCompile(`^( *)-(\s|$)`)
)

// Insert adds the lines of a scenario to a config's list, and changes no other line. It refuses some
// layouts, and may misread others, so the caller must check that the result means what it should.
func Insert(config string, scenario []string) (string, error) {
	if !utf8.ValidString(config) {
		return "", errors.New("it is not UTF-8")
	}
	lineEnd := "\n"
	if strings.Contains(config, "\r\n") {
		lineEnd = "\r\n"
	}
	if config != "" && !strings.HasSuffix(config, "\n") {
		config += lineEnd
	}
	lines := slices.Collect(strings.Lines(config))
	key := slices.IndexFunc(lines, scenariosKey.MatchString)
	if key < 0 {
		key = len(lines)
		if end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "..." }); end >= 0 {
			key = end
		}
		if key > 0 && strings.TrimSpace(lines[key-1]) != "" {
			lines, key = slices.Insert(lines, key, lineEnd), key+1
		}
		lines = slices.Insert(lines, key, "scenarios:"+lineEnd)
	}
	lines[key] = scenariosKey.ReplaceAllString(lines[key], "$1$3")
	// The new item goes after the list's last line. Unindented comments after that are about the next key.
	indent, last, spaced := "", key, false
	items := 0
	for n := key + 1; n < len(lines) && !nextKey.MatchString(lines[n]); n++ {
		if match := item.FindStringSubmatch(lines[n]); match != nil && (items == 0 || match[1] == indent) {
			indent, spaced, items = match[1], items > 0 && last < n-1, items+1
		}
		if strings.TrimSpace(lines[n]) != "" && !strings.HasPrefix(lines[n], "#") {
			last = n
		}
	}
	if items == 0 {
		indent = "  "
	}
	var added []string
	if spaced {
		added = append(added, lineEnd)
	}
	for _, line := range scenario {
		added = append(added, indent+line+lineEnd)
	}
	return strings.Join(slices.Insert(lines, last+1, added...), ""), nil
}
