package syntax

import (
	"bytes"
	"errors"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// Parse analyses the code of the file called name. The error is a
// [*Error] only when no runtime would accept the code.
func Parse(name string, code []byte) (*Module, error) {
	a, err := read(name, code)
	if err != nil {
		return nil, err
	}
	a.Undeclared = a.undeclared(name, code)
	return a.Module, nil
}

func read(name string, code []byte) (*analysis, error) {
	if !IsTypeScript(name) {
		// Plain JavaScript is often a large bundle, and seldom needs esbuild.
		if tree, lines, err := parseJS(code); err == nil {
			return analyse(tree, lines), nil
		}
	}
	return readStripped(name, code, nil)
}

// readStripped analyses the code without its types, and with an expression in place of each of some undeclared names.
func readStripped(name string, code []byte, replaced map[string]string) (*analysis, error) {
	stripped, positions, err := stripTypes(name, code, replaced)
	if err != nil {
		return nil, err
	}
	tree, lines, err := parseJS(stripped)
	if err != nil {
		return nil, err
	}
	lines.original = positions
	return analyse(tree, lines), nil
}

// IsTypeScript reports whether the file's extension is one of TypeScript's.
func IsTypeScript(name string) bool {
	return slices.Contains([]string{".ts", ".mts", ".cts", ".tsx"}, path.Ext(name))
}

// IsCode reports whether the file's extension is one that Parse understands.
func IsCode(name string) bool {
	return IsTypeScript(name) || slices.Contains([]string{".js", ".mjs", ".cjs", ".jsx"}, path.Ext(name))
}

// grammarError tells esbuild's complaints about grammar from its stricter checks, which jiti does not make.
var grammarError = regexp.MustCompile(`^(Expected|Unexpected|Unterminated|Syntax error)`)

// stripTypes erases what jiti erases: types, and imports that only name types or are unused.
func stripTypes(name string, code []byte, replaced map[string]string) ([]byte, *sourcemap.Consumer, error) {
	loader := api.LoaderJSX
	switch {
	case strings.HasSuffix(name, ".tsx"):
		loader = api.LoaderTSX
	case IsTypeScript(name):
		loader = api.LoaderTS
	}
	result := api.Transform(string(code), api.TransformOptions{
		Loader:         loader,
		Define:         replaced,
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		Supported:      map[string]bool{"decorators": false, "using": false},
		TsconfigRaw:    `{"compilerOptions": {"experimentalDecorators": true}}`,
	})
	if len(result.Errors) > 0 {
		first := result.Errors[0]
		if first.Location != nil && grammarError.MatchString(first.Text) {
			return nil, nil, &Error{Line: first.Location.Line, Message: first.Text}
		}
		return nil, nil, errors.New(first.Text)
	}
	// A file of types alone has no code, and so no positions.
	positions, _ := sourcemap.Parse("", result.Map)
	return result.Code, positions, nil
}

func parseJS(code []byte) (*js.AST, *lineIndex, error) {
	// With room for its terminator, the parser works in place, which lineIndex relies on.
	code = slices.Grow(code, 1)
	tree, err := js.Parse(parse.NewInputBytes(code), js.Options{})
	if err != nil {
		return nil, nil, err
	}
	lines := &lineIndex{code: code, starts: []int{0}}
	for line := range bytes.Lines(code) {
		lines.starts = append(lines.starts, lines.starts[len(lines.starts)-1]+len(line))
	}
	return tree, lines, nil
}

// A lineIndex finds the author's line for a token. The tree has no positions,
// but its tokens are slices of the code, so their addresses tell.
type lineIndex struct {
	code     []byte
	starts   []int
	original *sourcemap.Consumer // nil when code is the author's own
}

func (x *lineIndex) of(token []byte) int {
	offset := int(reflect.ValueOf(token).Pointer() - reflect.ValueOf(x.code).Pointer())
	if offset < 0 || offset >= len(x.code) {
		return 0
	}
	line, _ := slices.BinarySearch(x.starts, offset+1)
	if x.original == nil {
		return line
	}
	_, _, original, _, _ := x.original.Source(line, offset-x.starts[line-1])
	return original
}

// first returns the line of the first literal in a node, or 0.
func (x *lineIndex) first(node js.INode) int {
	line := 0
	walk(node, func(n js.INode, _ ancestors) {
		if line != 0 {
			return
		}
		switch n := n.(type) {
		case *js.LiteralExpr:
			line = x.of(n.Data)
		case *js.TemplateExpr:
			line = x.of(n.Tail)
		}
	})
	return line
}
