package functions

import (
	"encoding/base64"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sourcemap/sourcemap"
)

// An Authored function is at its place in the file that the author edits.
type Authored struct {
	Function
	File string
}

var mapComment = regexp.MustCompile(`//# sourceMappingURL=(\S+)\s*$`)

// InSources places the functions of a built file by the source map that it ships, and leaves out those
// that came from a bundler or from another package. With no map that leads into the package, they stay where they are.
func InSources(pkg fs.FS, file, code string, functions []Function) []Authored {
	var placed []Authored
	origin := Origins(pkg, file, code)
	for _, f := range functions {
		if name, start := origin(f.Start); name != "" {
			f.Start = start
			placed = append(placed, Authored{f, name})
		}
	}
	if len(placed) == 0 {
		for _, f := range functions {
			placed = append(placed, Authored{f, file})
		}
	}
	return placed
}

// Origins returns a function that gives the author's file and position for a position in a built file. The name is "" if there is none.
func Origins(pkg fs.FS, file, code string) func(Position) (name string, at Position) {
	positions, dir := shippedMap(pkg, file, code)
	return func(built Position) (string, Position) {
		if positions == nil {
			return "", built
		}
		source, at := origin(positions, built)
		name := path.Join(dir, source)
		relative := source != "" && !path.IsAbs(source) && !strings.Contains(source, ":")
		if !relative || !fs.ValidPath(name) || slices.Contains(strings.Split(name, "/"), "node_modules") {
			return "", built
		}
		return name, at
	}
}

// shippedMap returns a file's source map, or nil, and the folder from which its sources are named.
func shippedMap(pkg fs.FS, file, code string) (positions *sourcemap.Consumer, dir string) {
	match := mapComment.FindStringSubmatch(code[max(0, strings.LastIndex(code, "//# sourceMappingURL=")):])
	if match == nil {
		return nil, ""
	}
	// A map that is missing or damaged does not parse.
	var data []byte
	if _, inline, found := strings.Cut(match[1], ";base64,"); found {
		data, _ = base64.StdEncoding.DecodeString(inline)
	} else {
		name, _ := url.PathUnescape(match[1])
		file = path.Join(path.Dir(file), name)
		data, _ = fs.ReadFile(pkg, file)
	}
	positions, _ = sourcemap.Parse("", data)
	return positions, path.Dir(file)
}
