// Package syntax reads one JavaScript or TypeScript file and lists what it
// needs in order to run: modules, names from those modules, and files beside it.
// It never touches the disk, so its result holds for every Pi version.
package syntax

// A Module is what one file needs and offers.
type Module struct {
	// ESM says that the file has import or export statements.
	ESM     bool
	Imports []*Import
	Assets  []*Asset
	// Hooks says that the file changes how Node resolves modules.
	Hooks bool
	// Installs says what the file has a package manager install.
	Installs Install
	// Exports has every exported name. The value is nil unless the name is passed on from an import.
	Exports map[string]*Origin
	// Stars are the imports of `export * from`.
	Stars []*Import
	// Paths are the exported constants that hold a path.
	Paths map[string]Path
	// Catches lists, by exported function, the parameters that it calls only where it is ready for them to fail.
	Catches map[string][]int
	// Undeclared are the names that it relies on, and that neither it nor a runtime declares.
	Undeclared []Name
	// Globals are the names that it puts on the global object or looks for there.
	Globals []string
	// Windows lists what cannot work there, and TestsPlatform says that the file asks which system it is on.
	Windows       []WindowsFault
	TestsPlatform bool
}

// AnyGlobal stands among [Module.Globals] for names that cannot be listed.
const AnyGlobal = "*"

// A Name is the first unguarded use of an undeclared name.
type Name struct {
	// Meant is a near name that is in scope, or "". It is Name if that is imported as a type.
	Name, Meant string
	Line        int
	// Handler is the name under which the function around it is registered, if no branch of that function decides on the use.
	Handler string
	// Eager says that the use runs on every load.
	Eager bool
}

// An Install says which modules a command such as `npm install` adds. A greater one adds more.
type Install int

// The kinds of install.
const (
	InstallsNothing  Install = iota
	InstallsDeclared         // those of a package.json
	InstallsAny              // the command has more arguments, which may name any
)

// Kind is the way in which a module is asked for.
type Kind int

// The kinds of import.
const (
	Static  Kind = iota // import and export statements
	Dynamic             // import()
	Require             // require()
	Resolve             // require.resolve() and import.meta.resolve(), which load nothing
)

// An Import is one request for a module.
type Import struct {
	// Specifier is empty when the module is named by a computed Path.
	Specifier string
	Path      *Path
	Kind      Kind
	Line      int
	// Native says that it goes through createRequire, and so through Node alone.
	Native bool
	// Attributes says that it has a `with` clause.
	Attributes bool
	// AtLoad says that its failure would keep the file from loading, and Eager that it runs on every load.
	AtLoad, Eager bool
	// Guarded says that the code expects it to fail.
	Guarded bool
	// FallbackFor is set when it runs only if one of these imports has failed.
	FallbackFor []*Import
	// PassedTo is set when it lies in a closure that is given to an imported function, which may guard it.
	PassedTo *Parameter
	// Uses are the names that the code relies on without testing for them.
	Uses []Use
}

// A Use is a name that is taken from a module.
type Use struct {
	Name string
	// Local is what the file calls it.
	Local string
	Line  int
	// Doubtful says that the code may cope with the name's absence.
	Doubtful bool
}

// An Origin is a name in another module.
type Origin struct {
	Import *Import
	Name   string
	Line   int
}

// A Parameter is a parameter of a function in another module.
type Parameter struct {
	Function Origin
	Index    int
}

// A Path is a location that is computed from that of a module.
type Path struct {
	// Base is an imported constant. Without an Import, the base is the file itself.
	Base Origin
	// Rest is appended to the base, so "/.." is the file's folder.
	Rest string
}

// An Asset is a path that the code builds, with what it does to it.
type Asset struct {
	Path Path
	Line int
	// Read says that the code certainly needs it to exist.
	Read bool
	// Optional says that the code tests for it, and Made that it writes or removes it.
	Optional, Made bool
	// Guarded says that a failure to read it is caught.
	Guarded bool
	// Script says that Node runs it, with no loader, as a child or a worker.
	Script bool
	// Worker says that it is a worker, which runs on the same runtime as the code that starts it.
	Worker bool
}

// An Error says that a file is not a program.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }
