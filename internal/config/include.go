package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/yamlread"
)

// include reads the guards and scenarios of the files that n names. No name of theirs may be among those of p.
func (d *decoder) include(p *Package, n *node) {
	p.included = nil
	seen := map[string]bool{fsx.Real(d.Path): true}
	for _, path := range slices.Concat(yamlread.ListOf(n, d.includedPaths)...) {
		if seen[fsx.Real(path)] {
			continue
		}
		seen[fsx.Real(path)] = true
		inner := (&File{Path: path}).decoder(d.packageDir)
		inner.Mistakes, inner.playbook.Mistakes = d.Mistakes, d.Mistakes
		inner.playbook.Shared, inner.playbook.SharedUnknown = d.playbook.Shared, d.playbook.SharedUnknown
		text, scenarios := inner.includedFile()
		p.Texts = append(p.Texts, text)
		for _, s := range scenarios {
			earlier := slices.Concat(p.guards, p.scenarios, p.included)
			if i := slices.IndexFunc(earlier, func(other scenario.Scenario) bool { return other.Name == s.Name }); i >= 0 {
				inner.playbook.NameTaken(s, earlier[i])
			}
			p.included = append(p.included, s)
		}
	}
}

func (d *decoder) includedPaths(n *node) (paths []string) {
	// The folder's own name must not be read as a part of the glob.
	base, pattern := doublestar.SplitPattern(d.glob(n))
	if !filepath.IsAbs(base) {
		base = filepath.Join(filepath.Dir(d.Path), base)
	}
	names, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if len(names) == 0 {
		d.Fail(n, fmt.Sprintf("%q matches no file", n.Text), "give a path or a glob relative to this file.")
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		paths = append(paths, filepath.Join(base, name))
	}
	return paths
}

func (d *decoder) includedFile() (text string, scenarios []scenario.Scenario) {
	data, err := read(d.Path)
	if err != nil {
		d.Add(*unreadable(d.Path, err))
		return "", nil
	}
	root, mistake := parseTree(d.Path, data)
	if mistake != nil {
		d.Add(*mistake)
		return "", nil
	}
	d.File(root, "included file")
	d.playbook.NamePrefix = d.Rel + ": "
	var p Package
	d.apply(&p, root, knownKeys["included file"])
	return string(data), slices.Concat(p.guards, p.scenarios)
}
