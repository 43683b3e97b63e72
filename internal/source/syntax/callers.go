package syntax

import "slices"

// Callers follows a failure in one file from a function to its callers, and on to theirs.
// It holds the file's tree, so it is made only for an import that will fail.
type Callers struct{ analysis *analysis }

// ReadCallers analyses a file as [Parse] does, so an import has the same index in both.
func ReadCallers(name string, code []byte) (Callers, error) {
	a, err := read(name, code)
	return Callers{a}, err
}

// Calls says what one file does with a failure.
type Calls struct {
	// Exposed says that some call lets the failure through or shows it, or could not be followed.
	Exposed bool
	// Dropped says that a guard was found. Unless Exposed is set, each goes on without the error.
	Dropped bool
	// Exports are the file's functions through which the failure reaches other files.
	Exports []string
}

// OfImport follows the failure of the import at an index of [Module.Imports].
func (c Callers) OfImport(index int) Calls {
	a := c.analysis
	i := slices.IndexFunc(a.lazy, func(lazy lazyImport) bool { return lazy.Import == a.Imports[index] })
	f := a.newFarFlow()
	f.far.Exposed = i < 0 || !f.function(a.lazy[i].function, a.lazy[i].up)
	return *f.far
}

// OfName follows the failure of a function that the module of the static import at an index exports.
func (c Callers) OfName(index int, name string) Calls {
	a, f := c.analysis, c.analysis.newFarFlow()
	imp := a.Imports[index]
	exposed := slices.Contains(a.passedOnWhole, imp)
	for variable, b := range a.bindings {
		if b.Import == imp && (b.Name == "" || b.Name == name && !f.symbol(variable, nil)) {
			exposed = true
		}
	}
	for exported, origin := range a.Exports {
		if origin != nil && origin.Import == imp && origin.Name == name {
			exposed, f.far.Exports = exposed || exported == "default", append(f.far.Exports, exported)
		}
	}
	if slices.Contains(a.Stars, imp) {
		f.far.Exports = append(f.far.Exports, name)
	}
	f.far.Exposed = exposed
	return *f.far
}

func (a *analysis) newFarFlow() *flow {
	f := a.newFlow()
	f.far = new(Calls)
	return f
}
