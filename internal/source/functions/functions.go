// Package functions lists the functions of a JavaScript or TypeScript file. V8 names
// only those near code that ran, so the total for coverage has to come from the source.
package functions

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
)

// A File is what one file of code has.
type File struct {
	Functions []Function
	// Draws says that the code gives Pi's terminal something of its own to show.
	Draws bool
}

// A Position is a line from 1, and a column from 0 in UTF-16 units. It
// identifies an arrow function by its start, and any other by its closing brace.
type Position [2]int

// Compare orders positions as a file has them.
func (p Position) Compare(other Position) int { return slices.Compare(p[:], other[:]) }

// A Function is a function that the author wrote. Name is "" for an anonymous one.
type Function struct {
	Name string
	// Start is near the function's name or parameters.
	Start Position
	// id is the position by which the probe reports it.
	id Position
	// emptyBody is where its body opens, if that has no statement.
	emptyBody Position
}

// In reports whether the function is among those that were called, whose positions are sorted.
func (f Function) In(called []Position) bool {
	// jiti maps the brace that closes an empty body to the comment before it.
	i, _ := slices.BinarySearchFunc(called, cmp.Or(f.emptyBody, f.id), Position.Compare)
	return i < len(called) && called[i].Compare(f.id) <= 0
}

var (
	drawing = regexp.MustCompile(`\b(?:ui|UI)\??\.(?:custom|setHeader)\b|\.(?:setWidget|setFooter|setEditorComponent|addAutocompleteProvider|onTerminalInput)\b`)
	// enumStart tells the arrow function that esbuild makes of an enum or a namespace.
	enumStart   = regexp.MustCompile(`^(?:export\s|const\s|enum\s|(?:namespace|module)\s+[^=\s])`)
	lineEnd     = regexp.MustCompile("\r\n|[\n\r\u2028\u2029]")
	loaderOfExt = map[string]api.Loader{".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX}
)

// List returns the functions in the code of the file called name.
func List(name, code string) (File, error) {
	// esbuild would follow an inline source map, and positions are wanted in this file.
	code = strings.ReplaceAll(strings.TrimPrefix(code, "\uFEFF"), "sourceMappingURL", "sourceMapping___")
	loader, typed := loaderOfExt[path.Ext(name)]
	if !typed {
		loader = api.LoaderJSX
	}
	// esbuild prints any code as plain ASCII JavaScript in one layout, in which tokens alone show the functions.
	printed := api.Transform(code, api.TransformOptions{
		Loader: loader, Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude, LegalComments: api.LegalCommentsNone,
		TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
	})
	if len(printed.Errors) > 0 {
		return File{}, errors.New(printed.Errors[0].Text)
	}
	file := File{Draws: drawing.Match(printed.Code)}
	found, err := scan(printed.Code)
	if err != nil || len(found) == 0 {
		return file, err
	}
	positions, err := sourcemap.Parse("", printed.Map)
	if err != nil {
		return file, err
	}
	authored := text{lines: lineEnd.Split(code, -1), units: map[int][]uint16{}}
	for _, f := range found {
		_, start := origin(positions, f.Start)
		_, id := origin(positions, f.id)
		_, emptyBody := origin(positions, f.emptyBody)
		// The rest are helpers that esbuild has added.
		if there := authored.at(id); f.arrow && there != "" && !enumStart.MatchString(there) || !f.arrow && strings.HasPrefix(there, "}") {
			file.Functions = append(file.Functions, Function{Name: f.Name, Start: start, id: id, emptyBody: emptyBody})
		}
	}
	return file, nil
}

// origin returns the source and the position from which some generated code came. The line is 0 if there is none.
func origin(positions *sourcemap.Consumer, generated Position) (string, Position) {
	source, _, line, column, _ := positions.Source(generated[0], generated[1])
	return source, Position{line, column}
}

// A text is a file whose columns count UTF-16 units.
type text struct {
	lines []string
	// units holds the lines that were asked for, since a minified file has all its functions on one.
	units map[int][]uint16
}

// at returns a few characters from a position on.
func (t text) at(p Position) string {
	const enough = 32
	if p[0] < 1 || p[0] > len(t.lines) {
		return ""
	}
	line, known := t.units[p[0]]
	if !known {
		line = utf16.Encode([]rune(t.lines[p[0]-1]))
		t.units[p[0]] = line
	}
	return string(utf16.Decode(line[min(p[1], len(line)):min(p[1]+enough, len(line))]))
}
