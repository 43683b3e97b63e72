package yamltree

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// The limits on a document, all far above real use.
const (
	MaxBytes = 1 << 20
	maxDepth = 64
	maxKeys  = 2000 // in one map
	// maxWeight bounds the size with aliases expanded: a node weighs its text plus nodeWeight.
	maxWeight  = 16 << 20
	nodeWeight = 32
)

// blankLine is a line that looks empty, and that the parser would refuse for its tab.
var blankLine = regexp.MustCompile(`(?m)^ *\t[ \t]*$`)

// Parse reads a file's content, in UTF-8 or UTF-16 and with any line endings.
// An empty document is a Null node. Every error is an *Error.
func Parse(data []byte) (*Node, error) {
	if len(data) > MaxBytes {
		return nil, &Error{0, "the file is larger than the limit of 1 MiB", "move long file contents into a fixture folder."}
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(fsx.Text(data)))
	source = blankLine.ReplaceAllString(source, "")
	lines := strings.Split(source, "\n")
	if err := checkEncoding(lines); err != nil {
		return nil, err
	}
	body, err := parseDocument(source, lines)
	if err != nil {
		return nil, err
	}
	return (&builder{anchors: map[string]*Node{}}).build(body)
}

func checkEncoding(lines []string) error {
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return &Error{i + 1, "this line is neither UTF-8 nor UTF-16 text", "save the file as UTF-8."}
		}
	}
	return nil
}

func parseDocument(source string, lines []string) (body ast.Node, err error) {
	defer func() {
		// The parser is not ours, and no input may end in a stack trace.
		if cause := recover(); cause != nil {
			body, err = nil, &Error{0, fmt.Sprintf("the YAML cannot be read: %v", cause), "check its brackets, quotes and indentation."}
		}
	}()
	tokens := lexer.Tokenize(source)
	if err := cmp.Or(checkShape(tokens), checkTabs(tokens, lines)); err != nil {
		return nil, err
	}
	// The builder finds duplicates, because it knows which keys came from a merge.
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxError(err, lines)
	}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, &Error{lineOf(document.Body), "the file has a second YAML document", "remove the --- line above this one."}
		}
		body = document.Body
	}
	return body, nil
}

// checkShape refuses the deep or wide input on which the parser is slow.
func checkShape(tokens token.Tokens) error {
	type level struct{ column, keys int }
	var blocks []level
	brackets := 0
	for _, t := range tokens {
		line := t.Position.Line
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.SequenceEntryType, token.MappingValueType, token.MappingKeyType:
			if brackets > 0 {
				continue
			}
			column := t.Position.Column
			if t.Type == token.MappingValueType && t.Prev != nil {
				column = t.Prev.Position.Column
			}
			for len(blocks) > 0 && blocks[len(blocks)-1].column > column {
				blocks = blocks[:len(blocks)-1]
			}
			if len(blocks) == 0 || blocks[len(blocks)-1].column < column {
				blocks = append(blocks, level{column: column})
			}
			if top := &blocks[len(blocks)-1]; t.Type == token.MappingValueType {
				if top.keys++; top.keys > maxKeys {
					return widthError(line)
				}
			}
		}
		if brackets+len(blocks) > maxDepth {
			return depthError(line)
		}
	}
	return nil
}

// needsQuotes finds the values that people leave bare and YAML reads as syntax.
var needsQuotes = regexp.MustCompile("\\$\\{|(: |- |\\[|, )[>*@`%!|]\\S|: [^\"'{\\[]*: ")

func syntaxError(err error, lines []string) error {
	message, line := err.Error(), 0
	var located yaml.Error
	if errors.As(err, &located) && located.GetToken() != nil {
		message, line = located.GetMessage(), located.GetToken().Position.Line
	}
	text := lineAt(lines, line)
	fix := "check the brackets, quotes and indentation on this line and the one before."
	switch {
	case hasTabIndent(text):
		return tabError(line)
	case strings.Contains(message, "tab character") || strings.Contains(message, "'\t'"):
		return tabError(nextTab(lines, line))
	case strings.Contains(lineAt(lines, line-1)+text, "\u00a0"):
		fix = "replace the no-break space on this line or the one before with a plain one."
	case strings.HasPrefix(text, "```"):
		fix = "remove the Markdown fence."
	case needsQuotes.MatchString(text):
		fix = "put quotes around a value that has ${…} or \": \" in it, or that starts with a symbol such as > or *."
	}
	return &Error{line, "the YAML does not parse: " + message, fix}
}

func lineAt(lines []string, line int) string {
	if line < 1 || line > len(lines) {
		return ""
	}
	return lines[line-1]
}

func depthError(line int) error {
	return &Error{line, fmt.Sprintf("the nesting is deeper than the limit of %d levels", maxDepth), "flatten it."}
}

func widthError(line int) error {
	return &Error{line, fmt.Sprintf("a map has more than the limit of %d keys", maxKeys), "split it, or use a fixture folder."}
}
