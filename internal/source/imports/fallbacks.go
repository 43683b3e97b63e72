package imports

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file finds the imports that do not resolve, and still hurt no user.

// A request is an import, with the file that makes it.
type request struct {
	file string
	*syntax.Import
}

// installedBefore returns what the code has installed by the time of an import. An extension may
// run npm for the user's project, so there an install counts only for a module that it first tries in vain.
func (k *walk) installedBefore(v visit, imp *syntax.Import) syntax.Install {
	module := k.modules[v.file].module
	isRetry := PackageName(imp.Specifier) != "" && slices.ContainsFunc(module.Imports, func(other *syntax.Import) bool {
		return other != imp && other.Guarded && other.Specifier == imp.Specifier
	})
	if imp.Kind == syntax.Static || v.script.File == "" && !isRetry {
		return v.installed
	}
	installed := max(v.installed, module.Installs)
	for _, other := range module.Imports {
		if !isRelative(other.Specifier) || other == imp {
			continue
		}
		if _, helper := k.neighbour(v.file, other); helper != nil {
			installed = max(installed, helper.Installs)
		}
	}
	return installed
}

// installs reports whether an install adds the module of that name for a file.
func (k *walk) installs(install syntax.Install, file, name string) bool {
	if name == "" || install != syntax.InstallsDeclared {
		return name != "" && install == syntax.InstallsAny
	}
	for dir := filepath.Dir(file); fsx.Within(k.root, dir); dir = filepath.Dir(dir) {
		for _, field := range []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"} {
			if k.disk.manifest(dir).Get(field).Map()[name].Exists() {
				return true
			}
		}
	}
	return false
}

// isSpare reports whether an import is a fallback for others that all resolve. A runtime may lack one of its own modules.
func (k *walk) isSpare(v visit, imp *syntax.Import) bool {
	return len(imp.FallbackFor) > 0 && !slices.ContainsFunc(imp.FallbackFor, func(tried *syntax.Import) bool {
		specifier, by := k.specifier(v.file, tried), loaderFor(v.loader, tried)
		if specifier == "" || isExternal(specifier) {
			return true
		}
		file, _ := k.resolve(v.file, specifier, by, tried)
		return file == "" && !k.supplies(specifier, by, tried)
	})
}

// followUnguarded follows the imports whose fallback is missing, since nothing makes up for their failure.
func (k *walk) followUnguarded(v visit, imports []*syntax.Import) {
	for _, imp := range imports {
		unguarded := *imp
		unguarded.Guarded = false
		k.follow(v, &unguarded)
	}
}

// isDropped reports whether every chain of calls to an import, through any
// number of files, has a guard that goes on without the error. There must be such a chain.
func (k *walk) isDropped(r request) bool {
	if r.Kind == syntax.Static || r.AtLoad {
		return false
	}
	type export struct{ file, name string }
	var queue []export
	dropped := false
	// ask reports whether one file is ready for the failure, and notes where it passes it on.
	ask := func(r request, question func(syntax.Callers, int) syntax.Calls) bool {
		callers, index := k.callers(r)
		if index < 0 {
			return false
		}
		calls := question(callers, index)
		dropped = dropped || calls.Dropped
		for _, name := range calls.Exports {
			queue = slicex.AppendNew(queue, export{r.file, name})
		}
		return !calls.Exposed
	}
	if !ask(r, syntax.Callers.OfImport) {
		return false
	}
	for i := 0; i < len(queue); i++ {
		ofName := func(callers syntax.Callers, index int) syntax.Calls { return callers.OfName(index, queue[i].name) }
		for _, importer := range k.importers[queue[i].file] {
			if importer.Kind != syntax.Static || !ask(importer, ofName) {
				return false
			}
		}
	}
	return dropped
}

// callers reads the file of a request again, and returns the request's index there, or -1.
func (k *walk) callers(r request) (syntax.Callers, int) {
	callers, known := k.reread[r.file]
	if !known {
		code, err := os.ReadFile(r.file)
		if err == nil {
			callers, err = syntax.ReadCallers(filepath.ToSlash(r.file), code)
		}
		if err != nil {
			return callers, -1
		}
		k.reread[r.file] = callers
	}
	return callers, slices.Index(k.modules[r.file].module.Imports, r.Import)
}
