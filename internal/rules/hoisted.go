package rules

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
)

// hoistedDependency returns the dependency that a path such as ../DEP/index.ts
// leads into when npm installs it beside the package, or "".
func hoistedDependency(p *evidence.Package, file string) string {
	if p.FromGit || evidence.IsAbsolute(file) {
		return ""
	}
	name := imports.PackageName(path.Join(p.Name, file))
	if p.Manifest.Table("dependencies")[name]+p.Manifest.Table("optionalDependencies")[name] == "" {
		return ""
	}
	return name
}

// upToModules is the way from the package to the node_modules that holds it.
func upToModules(p *evidence.Package) string {
	return strings.Repeat("../", strings.Count(p.Name, "/")+1)
}

// loadsFromDependency reports whether the install has something for an entry that leaves the package.
func loadsFromDependency(r run, e evidence.Entry) bool {
	return hoistedDependency(r.Package, e.Text) != "" && slices.ContainsFunc(slices.Collect(maps.Keys(r.Added)), func(name string) bool { return e.Root(name) != "" })
}
