package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// include reads the guards and scenarios of the files that n names. No name of theirs may be among those of own.
func (d *decoder) include(n *node, own []scenario.Scenario) (included []scenario.Scenario) {
	seen := map[string]bool{fsx.Real(d.path): true}
	for _, path := range slices.Concat(listOf(n, d.includedPaths)...) {
		if seen[fsx.Real(path)] {
			continue
		}
		seen[fsx.Real(path)] = true
		inner := (&File{Path: path}).decoder(d.packageDir)
		inner.mistakes = d.mistakes
		for _, s := range inner.includedFile() {
			if i := slices.IndexFunc(slices.Concat(own, included), func(other scenario.Scenario) bool { return other.Name == s.Name }); i >= 0 {
				inner.nameTaken(s, slices.Concat(own, included)[i])
			}
			included = append(included, s)
		}
	}
	return included
}

func (d *decoder) includedPaths(n *node) (paths []string) {
	// The folder's own name must not be read as a part of the glob.
	base, pattern := doublestar.SplitPattern(d.glob(n))
	if !filepath.IsAbs(base) {
		base = filepath.Join(filepath.Dir(d.path), base)
	}
	names, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if len(names) == 0 {
		d.fail(n, fmt.Sprintf("%q matches no file", n.Text), "give a path or a glob relative to this file.")
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		paths = append(paths, filepath.Join(base, name))
	}
	return paths
}

func (d *decoder) includedFile() []scenario.Scenario {
	data, err := read(d.path)
	if err != nil {
		d.add(*unreadable(d.path, err))
		return nil
	}
	root, mistake := parseTree(d.path, data)
	if mistake != nil {
		d.add(*mistake)
		return nil
	}
	d.object(root, "included file")
	d.namePrefix = d.rel + ": "
	var p Package
	d.apply(&p, root, knownKeys["included file"])
	return slices.Concat(p.guards, p.scenarios)
}
