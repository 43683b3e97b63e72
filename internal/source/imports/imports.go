// Package imports walks an installed package's import graph as Pi's loader
// would, and finds what will not resolve, lazy imports included.
//
// Pi loads an extension with jiti, which compiles TypeScript, guesses file
// extensions and maps Pi's own modules. But jiti hands a JavaScript file to Node
// whenever Node can load it, and from there on none of that applies.
package imports

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/piverify/piverify/internal/source/syntax"
)

// A Host is what one Pi version offers to extensions.
type Host struct {
	// Modules maps each specifier that Pi supplies to the names that it exports.
	Modules map[string][]string
	// Aliased says that Pi maps its modules to files rather than to objects in
	// memory. They can then be resolved to a path, and they hide every subpath.
	Aliased bool
	// RunsTypeScript says that the runtime's own loader guesses extensions and runs TypeScript, as jiti does.
	RunsTypeScript bool
}

// A Problem is the reason why an import will fail.
type Problem int

// The problems.
const (
	NotFound      Problem = iota
	WrongCase             // Fault.Detail is the file that was meant
	NotSupplied           // a part of Pi's own packages that Pi does not map
	Unmapped              // one of Pi's modules, asked for where the mapping does not reach
	NeedsJiti             // Node is asked for what only jiti would find; Fault.Detail is that file
	NeedsCompiler         // Node is asked to run TypeScript under node_modules
	BadSyntax             // Fault.Detail is the parser's message
	MissingExport         // Fault.Name is the name
)

// A Site is a line of a file, which is relative to the package and has forward slashes.
type Site struct {
	File string
	Line int
}

// A Fault is an import that will fail.
type Fault struct {
	Site
	Problem   Problem
	Specifier string
	// Target is the path in the package that a relative specifier names.
	Target string
	Detail string
	// Name and Local are what the module and the file call a missing export.
	Name, Local string
	// Doubtful says that the code may cope.
	Doubtful bool
	// Via is the dependency that has the fault, which Site imports.
	Via string
	// InScript says that a skill's script has it, which runs outside Pi.
	InScript bool `json:",omitempty"`
}

// A Dependency is an unguarded import of another package that did resolve.
type Dependency struct {
	Site
	Name string
}

// An Asset is a path in the package that the code refers to.
type Asset struct {
	Site
	Path string
	// What the code does with it: needs it, tests for it, writes it, and catches a failure to read it.
	Read, Optional, Made, Guarded bool
}

// An Undefined is a name that a file uses and that nothing declares.
type Undefined struct {
	Site
	// Meant and Handler are those of a [syntax.Name].
	Name, Meant, Handler string
}

// A WindowsFault is code in one of the package's files that cannot work on Windows.
type WindowsFault struct {
	File string
	syntax.WindowsFault
}

// A Graph is what can be reached from a package's entries.
type Graph struct {
	Faults       []Fault
	Dependencies []Dependency
	Assets       []Asset
	Undefined    []Undefined    `json:",omitempty"`
	Windows      []WindowsFault `json:",omitempty"`
	// Files are the package's own files that are reached, entries included.
	Files map[string]bool
	// Apart are those of them that only a worker or a child process loads.
	Apart map[string]bool `json:",omitempty"`
	// Unread are those of them that were too large or too unusual to analyse.
	Unread []string
}

// An Entry is a file that Pi was asked to load.
type Entry struct {
	// File is relative to the package.
	File string
	// Loaded says that Pi did load it, which disproves any fault on the way.
	Loaded bool
}

// A Walker walks the installs of one package, and parses each file once
// however many installs have it. The zero value is ready for concurrent use.
type Walker struct {
	mu     sync.Mutex
	parsed map[fileKey]parsed
}

type fileKey struct {
	extension string
	digest    [sha256.Size]byte
}

type parsed struct {
	module *syntax.Module
	err    error
}

// Parsing takes some thirty times a file's size in memory, and more for TypeScript.
const (
	maxJavaScript = 2 << 20
	maxTypeScript = 1 << 20
)

var errTooLarge = errors.New("the file is too large to analyse")

func (w *Walker) parse(file string) (*syntax.Module, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if info.Size() > maxJavaScript || info.Size() > maxTypeScript && syntax.IsTypeScript(file) {
		return nil, errTooLarge
	}
	code, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	key := fileKey{filepath.Ext(file), sha256.Sum256(code)}
	w.mu.Lock()
	defer w.mu.Unlock()
	result, ok := w.parsed[key]
	if !ok {
		result.module, result.err = syntax.Parse(filepath.ToSlash(file), code)
		if w.parsed == nil {
			w.parsed = map[fileKey]parsed{}
		}
		w.parsed[key] = result
	}
	return result.module, result.err
}
