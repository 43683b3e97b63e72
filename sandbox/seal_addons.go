package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// piModule matches the modules that Pi supplies, whose installed copies are never loaded.
var piModule = regexp.MustCompile(`^@(?:earendil-works|mariozechner)/pi-(?:coding-agent|ai|agent-core|tui)$`)

// findAddon returns a native addon, as PACKAGE/FILE, of the package in dir or of what that depends on, or else "".
func (i *Install) findAddon(dir string, seen map[string]bool) (addon string) {
	if dir == "" || seen[dir] {
		return ""
	}
	seen[dir] = true
	manifest := readManifest(dir)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() && entry.Name() == "node_modules":
			return fs.SkipDir
		case !entry.IsDir() && filepath.Ext(path) == ".node":
			addon = manifest.Get("name").Str + "/" + path
			return fs.SkipAll
		}
		return nil
	})
	dependencies := manifest.Get("dependencies").Map()
	maps.Copy(dependencies, manifest.Get("optionalDependencies").Map())
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		if addon == "" && !piModule.MatchString(name) {
			addon = i.findAddon(i.resolve(dir, name), seen)
		}
	}
	return addon
}
