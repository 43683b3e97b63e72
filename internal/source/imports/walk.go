package imports

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/skill"
	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A loader is what runs a file, and so resolves its imports.
type loader int

const (
	jitiImport  loader = iota // jiti, reached by import
	jitiRequire               // jiti, reached by require
	node
	tsx // resolves as jiti does, and knows nothing of Pi
)

func (l loader) isJiti() bool { return l == jitiImport || l == jitiRequire }

// A visit is a file and the way in which it was reached.
type visit struct {
	file   string
	loader loader
	// guarded says that a failure to load the file is caught.
	guarded bool
	// proven says that Pi has really loaded the file this way.
	proven bool
	// apart says that a worker or a child process loads it.
	apart bool
	// script is the script of a skill that leads to it, if any.
	script skill.Script
	// installed is what the code has had a package manager install before it loads the file.
	installed syntax.Install
	// origin is the package's own import that leads to a file of a dependency.
	origin Site
}

// A walk is the state of walking one install.
type walk struct {
	*Walker
	root    string
	host    Host
	disk    *disk
	graph   *Graph
	visited map[visit]bool
	modules map[string]parsed
	native  map[string]bool
	// hooked says that the package teaches Node to resolve more than it would.
	hooked bool
	// disproved are the imports that Pi has resolved, whatever this package thinks of them.
	disproved map[Fault]bool
	// importers has the requests that lead to each file, and failing those that give each fault.
	importers map[string][]request
	failing   map[Fault][]request
	reread    map[string]syntax.Callers
	// globals are the names that some file gives to all.
	globals []string
}

// Walk returns the graph of the package that is installed at root, from its extensions and its skills' scripts.
func (w *Walker) Walk(root string, entries []Entry, host Host, scripts ...skill.Script) *Graph {
	k := &walk{
		Walker: w, root: root, host: host, disk: newDisk(root),
		graph:   &Graph{Files: map[string]bool{}, Apart: map[string]bool{}},
		visited: map[visit]bool{}, modules: map[string]parsed{}, native: map[string]bool{}, disproved: map[Fault]bool{},
		importers: map[string][]request{}, failing: map[Fault][]request{}, reread: map[string]syntax.Callers{},
	}
	for _, entry := range entries {
		k.visit(visit{file: filepath.Join(root, entry.File), loader: jitiImport, proven: entry.Loaded})
	}
	for _, script := range scripts {
		k.visitScript(script)
	}
	k.graph.Faults = slices.DeleteFunc(k.graph.Faults, func(f Fault) bool {
		isExposed := func(r request) bool { return !k.isDropped(r) }
		return k.disproved[f] || len(k.failing[f]) > 0 && !slices.ContainsFunc(k.failing[f], isExposed)
	})
	for i, fault := range k.graph.Faults {
		k.graph.Faults[i].Doubtful = fault.Doubtful || k.hooked && slices.Contains([]Problem{Unmapped, NeedsJiti, NeedsCompiler}, fault.Problem)
	}
	k.dropDefined()
	k.dropPlatformTested()
	return k.graph
}

func (k *walk) visitScript(script skill.Script) {
	v := visit{file: filepath.Join(k.root, script.File), loader: node, script: script}
	switch {
	case script.Tsx:
		v.loader = tsx
	case needsCompiler(v.file):
		k.report(v, 0, Fault{Problem: NeedsCompiler, Specifier: script.File})
		return
	}
	k.visit(v)
}

func (k *walk) visit(v visit) {
	if v.loader.isJiti() && k.handsToNode(v) {
		v.loader = node
	}
	// A dependency's fault is reported at the first import that leads to it.
	key := v
	if key.origin = (Site{}); k.visited[key] {
		return
	}
	k.visited[key] = true
	if v.origin == (Site{}) && v.script.File == "" {
		k.graph.add(k.relative(v.file), v.apart)
	}
	if !syntax.IsCode(v.file) {
		return
	}
	module, err := k.module(v.file)
	if err != nil {
		k.unreadable(v, err)
		return
	}
	k.hooked = k.hooked || module.Hooks
	k.noteNames(v, module)
	k.noteWindowsFaults(v, module)
	for _, imp := range module.Imports {
		k.follow(v, imp)
	}
	for _, asset := range module.Assets {
		k.asset(v, asset)
	}
}

func (g *Graph) add(file string, apart bool) {
	if !apart {
		delete(g.Apart, file)
	} else if !g.Files[file] {
		g.Apart[file] = true
	}
	g.Files[file] = true
}

func (k *walk) module(file string) (*syntax.Module, error) {
	result, ok := k.modules[file]
	if !ok {
		result.module, result.err = k.parse(file)
		k.modules[file] = result
	}
	return result.module, result.err
}

func (k *walk) unreadable(v visit, err error) {
	var syntax *syntax.Error
	switch file := k.relative(v.file); {
	case errors.As(err, &syntax) && !v.proven:
		k.report(v, syntax.Line, Fault{Problem: BadSyntax, Detail: syntax.Message, Doubtful: v.guarded})
	case v.origin == (Site{}) && !slices.Contains(k.graph.Unread, file):
		k.graph.Unread = append(k.graph.Unread, file)
	}
}

func (k *walk) follow(v visit, imp *syntax.Import) {
	specifier := k.specifier(v.file, imp)
	if specifier == "" || isExternal(specifier) {
		return
	}
	next := visit{loader: loaderFor(v.loader, imp), guarded: k.guarded(v.file, imp) || imp.AtLoad && v.guarded, proven: imp.Eager && v.proven, apart: v.apart, script: v.script}
	if k.supplies(specifier, next.loader, imp) {
		k.checkUses(v, imp)
		return
	}
	if v.script.Installs && PackageName(specifier) != "" {
		return
	}
	next.installed = k.installedBefore(v, imp)
	var fault Fault
	if next.file, fault = k.resolve(v.file, specifier, next.loader, imp); next.file == "" {
		switch {
		case next.guarded || k.probedFor(v.file, imp) || k.installs(next.installed, v.file, PackageName(specifier)):
		case k.isSpare(v, imp):
			k.followUnguarded(v, imp.FallbackFor)
		default:
			fault = k.report(v, imp.Line, fault)
			k.failing[fault] = slicex.AppendNew(k.failing[fault], request{v.file, imp})
			k.disproved[fault] = k.disproved[fault] || next.proven && fault.Problem != WrongCase
		}
		return
	}
	name := PackageName(specifier)
	if name != "" && !next.guarded && v.origin == (Site{}) {
		k.graph.Dependencies = slicex.AppendNew(k.graph.Dependencies, Dependency{k.site(v, imp.Line), name})
	}
	if imp.Kind == syntax.Resolve || name != "" && !k.buildsOnPi(next.file) {
		return
	}
	if next.origin = v.origin; name != "" && !k.isOwn(next.file) {
		next.origin = k.site(v, imp.Line)
	}
	k.importers[next.file] = slicex.AppendNew(k.importers[next.file], request{v.file, imp})
	k.checkUses(v, imp)
	k.visit(next)
}

// guarded reports whether the code expects an import to fail: in its own file, or in a helper from another.
func (k *walk) guarded(file string, imp *syntax.Import) bool {
	if imp.Guarded || imp.PassedTo == nil {
		return imp.Guarded
	}
	_, module := k.neighbour(file, imp.PassedTo.Function.Import)
	return module != nil && slices.Contains(module.Catches[imp.PassedTo.Function.Name], imp.PassedTo.Index)
}

// buildsOnPi reports whether a file is the package's own or part of a library for
// Pi extensions. Other dependencies are the same under every Pi, and are trusted.
func (k *walk) buildsOnPi(file string) bool {
	manifest := k.disk.manifest(k.disk.scope(file))
	if k.isOwn(file) {
		return true
	}
	if k.hostPackage(manifest.Get("name").Str) {
		return false
	}
	for name := range manifest.Get("peerDependencies").Map() {
		if k.hostPackage(name) && strings.Contains(name, "/pi-") {
			return true
		}
	}
	return false
}

func (k *walk) hostPackage(name string) bool {
	_, ok := k.host.Modules[name]
	return ok
}

func (k *walk) isOwn(file string) bool {
	return fsx.Within(k.root, file) && !slices.Contains(strings.Split(k.relative(file), "/"), "node_modules")
}

func (k *walk) relative(file string) string {
	rel, err := filepath.Rel(k.root, file)
	if err != nil {
		return filepath.ToSlash(file)
	}
	return filepath.ToSlash(rel)
}

// site returns the author's line for a line of the visited file.
func (k *walk) site(v visit, line int) Site {
	if v.origin != (Site{}) {
		return v.origin
	}
	return Site{k.relative(v.file), line}
}

func (k *walk) report(v visit, line int, fault Fault) Fault {
	fault.Site, fault.InScript = k.site(v, line), v.script.File != ""
	if v.origin != (Site{}) {
		fault.Via, fault.Target = k.disk.manifest(k.disk.scope(v.file)).Get("name").Str, ""
		fault.Doubtful = true // the package may never use that part of the library
	}
	k.graph.Faults = slicex.AppendNew(k.graph.Faults, fault)
	return fault
}
