package imports

import (
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file finds the names that the package's own code uses, and that nothing declares.

var vendored = regexp.MustCompile(`(^|/)(vendor(ed)?|third[-_]party)/|\.min\.[cm]?js$`)

func (k *walk) noteNames(v visit, module *syntax.Module) {
	k.globals = append(k.globals, module.Globals...)
	file := k.relative(v.file)
	for _, name := range module.Undeclared {
		switch {
		case name.Eager && v.proven:
			k.globals = append(k.globals, name.Name)
		case v.script.File == "" && k.isOwn(v.file) && !vendored.MatchString(file):
			k.graph.Undefined = slicex.AppendNew(k.graph.Undefined, Undefined{Site{file, name.Line}, name.Name, name.Meant, name.Handler})
		}
	}
}

// dropDefined takes out the names that another file makes global, or that the author declares to exist.
func (k *walk) dropDefined() {
	if len(k.graph.Undefined) == 0 {
		return
	}
	defined := append(k.ambientNames(), k.globals...)
	k.graph.Undefined = slices.DeleteFunc(k.graph.Undefined, func(u Undefined) bool {
		return slices.Contains(defined, u.Name) || slices.Contains(defined, syntax.AnyGlobal)
	})
}

var (
	// ambient matches a `declare global` block, a `declare` statement, or a linter's list of globals.
	ambient = regexp.MustCompile(`\bdeclare\s+global\s*\{(?s:.*?)(?:\n\}|$)|\bdeclare\s+(?:const|let|var|function|class|abstract|enum|namespace)\s.*|/\*\s*globals?\s[^*]*`)
	// declared matches a name after its keyword or in a list.
	declared = regexp.MustCompile(`(?:\b(?:const enum|const|let|var|function|class|enum|namespace|globals?)\s|,)\s*([\w$]+)`)
)

// ambientNames reads all the package's files, since nothing imports one that only declares.
func (k *walk) ambientNames() (names []string) {
	root := os.DirFS(k.root)
	_ = fs.WalkDir(root, ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.Name() == "node_modules" && file.IsDir() {
			return fs.SkipDir
		}
		if info, err := file.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= maxJavaScript && syntax.IsCode(name) {
			code, _ := fs.ReadFile(root, name) // An unreadable file declares nothing.
			for _, text := range ambient.FindAll(code, -1) {
				for _, match := range declared.FindAllSubmatch(text, -1) {
					names = append(names, string(match[1]))
				}
			}
		}
		return nil
	})
	return names
}
