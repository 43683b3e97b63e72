package imports

import (
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// locate returns the place on disk that a computed path in a file stands for, or "".
func (k *walk) locate(file string, path syntax.Path, hops int) string {
	base := file
	if path.Base.Import != nil {
		next, module := k.neighbour(file, path.Base.Import)
		if module == nil || hops == 0 {
			return ""
		}
		exported, ok := module.Paths[path.Base.Name]
		if !ok {
			return ""
		}
		if base = k.locate(next, exported, hops-1); base == "" {
			return ""
		}
	}
	return filepath.Clean(base + filepath.FromSlash(path.Rest))
}

// specifier returns what an import asks for, with a computed path made relative, or "".
func (k *walk) specifier(file string, imp *syntax.Import) string {
	if imp.Path == nil {
		return imp.Specifier
	}
	rel, err := filepath.Rel(filepath.Dir(file), k.locate(file, *imp.Path, maxHops))
	if err != nil {
		return ""
	}
	if rel = filepath.ToSlash(rel); isRelative(rel) {
		return rel
	}
	return "./" + rel
}

// probedFor reports whether a file checks that the path it imports exists.
func (k *walk) probedFor(file string, imp *syntax.Import) bool {
	return imp.Path != nil && slices.ContainsFunc(k.modules[file].module.Assets, func(asset *syntax.Asset) bool {
		return asset.Optional && asset.Path == *imp.Path
	})
}

func (k *walk) asset(v visit, asset *syntax.Asset) {
	path := k.locate(v.file, asset.Path, maxHops)
	if path == "" || v.origin != (Site{}) {
		return
	}
	site := k.site(v, asset.Line)
	k.graph.Assets = slicex.AppendNew(k.graph.Assets, Asset{site, k.relative(path), asset.Read, asset.Optional, asset.Made, asset.Guarded})
	switch {
	case !asset.Script || k.disk.file(path) == "":
	case needsCompiler(path) && (!k.host.RunsTypeScript || !asset.Worker):
		k.report(v, asset.Line, Fault{Problem: NeedsCompiler, Specifier: k.relative(path), Doubtful: asset.Optional})
	default:
		k.visit(visit{file: path, loader: node, apart: true, script: v.script})
	}
}
