package imports

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/syntax"
)

// loaderFor returns the loader that answers an import in a file that current runs.
func loaderFor(current loader, imp *syntax.Import) loader {
	switch {
	case current == tsx:
		return tsx
	case current == node || imp.Native:
		return node
	case imp.Kind == syntax.Dynamic:
		return jitiImport
	case imp.Kind == syntax.Require:
		return jitiRequire
	}
	return current
}

// handsToNode reports whether jiti leaves a file to Node. It tries that for
// JavaScript, and compiles the file itself only if Node fails to load it.
func (k *walk) handsToNode(v visit) bool {
	if !syntax.IsCode(v.file) || syntax.IsTypeScript(v.file) {
		return false
	}
	extension := filepath.Ext(v.file)
	if extension == ".mjs" || extension == ".js" && k.disk.manifest(k.disk.scope(v.file)).Get("type").Str == "module" {
		return v.loader == jitiImport && k.nodeLoads(v.file)
	}
	module, err := k.module(v.file)
	return err == nil && !module.ESM && k.nodeLoads(v.file)
}

// nodeLoads reports whether Node alone resolves all that a file imports as it loads.
func (k *walk) nodeLoads(file string) bool {
	loads, known := k.native[file]
	if !known {
		seen := map[string]bool{}
		loads = k.nodeLoadsAll(file, seen)
		k.native[file] = loads
		if loads {
			for imported := range seen {
				k.native[imported] = true
			}
		}
	}
	return loads
}

func (k *walk) nodeLoadsAll(file string, seen map[string]bool) bool {
	if loads, known := k.native[file]; known || seen[file] || !syntax.IsCode(file) {
		return loads || !known
	}
	seen[file] = true
	module, err := k.module(file)
	if err != nil {
		return false
	}
	for _, imp := range module.Imports {
		specifier := k.specifier(file, imp)
		if imp.AtLoad && imp.Kind == syntax.Require && module.ESM && !imp.Native {
			return false // Node gives an ES module no require
		}
		if !imp.AtLoad || specifier == "" || isExternal(specifier) {
			continue
		}
		next, _ := k.resolve(file, specifier, node, imp)
		switch {
		case next == "":
			return false
		case imp.Kind == syntax.Resolve:
		case imp.Kind == syntax.Static && filepath.Ext(next) == ".json" && !imp.Attributes:
			return false
		case (isRelative(specifier) || k.buildsOnPi(next)) && !k.nodeLoadsAll(next, seen):
			return false
		}
	}
	return true
}

// supplies reports whether Pi's mapping answers an import.
func (k *walk) supplies(specifier string, by loader, imp *syntax.Import) bool {
	return k.hostPackage(specifier) && by.isJiti() && (imp.Kind != syntax.Resolve || k.host.Aliased)
}

// resolve returns the file that an import gets or, with "", the reason why it gets none.
func (k *walk) resolve(from, specifier string, by loader, imp *syntax.Import) (string, Fault) {
	find := func(d *disk) string {
		switch {
		case by != node || k.host.RunsTypeScript:
			return d.jiti(from, specifier)
		case imp.Kind == syntax.Require || imp.Native:
			return d.node(from, specifier, viaRequire)
		}
		return d.node(from, specifier, viaImport)
	}
	fault := Fault{Specifier: specifier}
	if isRelative(specifier) {
		fault.Target = k.relative(filepath.Join(filepath.Dir(from), specifier))
	}
	partOfPi := k.hostPackage(PackageName(specifier))
	switch file := find(k.disk); {
	case partOfPi && by.isJiti() && k.host.Aliased:
		fault.Problem = NotSupplied
	case file != "" && by == node && !k.host.RunsTypeScript && imp.Kind != syntax.Resolve && needsCompiler(file):
		fault.Problem = NeedsCompiler
	case file != "":
		return file, Fault{}
	case k.hostPackage(specifier):
		fault.Problem = Unmapped
	case partOfPi:
		fault.Problem = NotSupplied
	case find(k.disk.ignoringCase()) != "":
		fault.Problem, fault.Detail = WrongCase, k.relative(find(k.disk.ignoringCase()))
	case k.disk.jiti(from, specifier) != "":
		fault.Problem, fault.Detail = NeedsJiti, k.relative(k.disk.jiti(from, specifier))
	}
	return "", fault
}

func needsCompiler(file string) bool {
	return syntax.IsTypeScript(file) && slices.Contains(strings.Split(filepath.ToSlash(file), "/"), "node_modules")
}
