package yamltree

import (
	"strings"

	"github.com/goccy/go-yaml/token"
)

// checkTabs refuses tabs in indentation, and those in a value that the parser would drop without a word.
func checkTabs(tokens token.Tokens, lines []string) error {
	inBlock := false
	for _, t := range tokens {
		line := t.Position.Line
		switch t.Type {
		case token.LiteralType, token.FoldedType:
			inBlock = true
			continue
		case token.CommentType:
			continue
		case token.SequenceEntryType, token.MappingValueType:
			if hasTabIndent(lineAt(lines, line)) {
				return tabError(line)
			}
		case token.SingleQuoteType, token.InvalidType:
		default:
			if !inBlock && strings.Contains(strings.TrimSpace(t.Origin), "\t") {
				return &Error{nextTab(lines, line), "a value has a tab in it", `write it as \t inside double quotes, or use spaces.`}
			}
		}
		inBlock = false
	}
	return nil
}

// nextTab corrects the parser, which may blame the line before the tab.
func nextTab(lines []string, from int) int {
	for line := from; line <= len(lines); line++ {
		if strings.Contains(lineAt(lines, line), "\t") {
			return line
		}
	}
	return from
}

func hasTabIndent(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, " "), "\t")
}

func tabError(line int) error {
	return &Error{line, "this line is indented with a tab", "indent with spaces; YAML allows no tabs there."}
}
