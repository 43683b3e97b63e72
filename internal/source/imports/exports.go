package imports

import (
	"slices"

	"github.com/piverify/piverify/internal/source/syntax"
)

// maxHops bounds chains of re-exports, which may be circular.
const maxHops = 8

// checkUses reports the names that a file takes from Pi, directly or through
// the package's re-exports, and that this Pi does not have.
func (k *walk) checkUses(v visit, imp *syntax.Import) {
	for _, use := range imp.Uses {
		absent, ok := k.trace(v.file, syntax.Origin{Import: imp, Name: use.Name, Line: use.Line}, maxHops)
		if !ok || use.Name == "default" {
			continue
		}
		at := v
		if v.origin == (Site{}) && k.isOwn(absent.file) {
			at.file, use.Line = absent.file, absent.Line
		}
		k.report(at, use.Line, Fault{
			Problem: MissingExport, Specifier: absent.Import.Specifier,
			Name: absent.Name, Local: use.Local, Doubtful: use.Doubtful,
		})
	}
}

// An absence is the place where a file asks Pi for a name that it lacks.
type absence struct {
	file string
	syntax.Origin
}

// trace follows a name to Pi, and reports whether it is absent there.
func (k *walk) trace(file string, from syntax.Origin, hops int) (absence, bool) {
	if names, ok := k.host.Modules[from.Import.Specifier]; ok {
		return absence{file, from}, !slices.Contains(names, from.Name) && !k.native[file]
	}
	next, module := k.neighbour(file, from.Import)
	if module == nil || hops == 0 {
		return absence{}, false
	}
	if origin, exported := module.Exports[from.Name]; exported {
		if origin == nil {
			return absence{}, false
		}
		return k.trace(next, *origin, hops-1)
	}
	// The name can only come from an `export *`. It is absent if Pi is among them and none has it.
	var absent absence
	for _, star := range module.Stars {
		found, ok := k.trace(next, syntax.Origin{Import: star, Name: from.Name, Line: star.Line}, hops-1)
		if ok {
			absent = found
		} else if k.mayExport(next, star, from.Name) {
			return absence{}, false
		}
	}
	return absent, absent.file != ""
}

func (k *walk) mayExport(file string, imp *syntax.Import, name string) bool {
	_, module := k.neighbour(file, imp)
	if module == nil {
		return true
	}
	_, exported := module.Exports[name]
	return exported || len(module.Stars) > 0 || !module.ESM
}

// neighbour returns the module that a file imports from its own package, if it can be read.
func (k *walk) neighbour(file string, imp *syntax.Import) (string, *syntax.Module) {
	if PackageName(imp.Specifier) != "" {
		return "", nil
	}
	next := k.disk.jiti(file, imp.Specifier)
	if !syntax.IsCode(next) {
		return "", nil
	}
	module, _ := k.module(next) // the walk reports an unreadable file when it gets there
	return next, module
}
