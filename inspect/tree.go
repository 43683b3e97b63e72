package inspect

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// maxTree bounds a listing. It is made breadth first, so what is left out lies deep.
const maxTree = 50_000

// listTree lists a folder, but not what is in .git and node_modules.
func listTree(root string) evidence.Tree {
	tree, followed := evidence.Tree{".": {Folder: true}}, map[string]bool{fsx.Real(root): true}
	for queue := []string{"."}; len(queue) > 0 && len(tree) < maxTree; queue = queue[1:] {
		dir := queue[0]
		entries, err := os.ReadDir(filepath.Join(root, dir))
		tree[dir] = evidence.Node{Folder: true, Link: tree[dir].Link, Empty: err == nil && len(entries) == 0}
		for _, entry := range entries {
			name, node := path.Join(dir, entry.Name()), evidence.Node{Folder: entry.IsDir(), Link: entry.Type()&fs.ModeSymlink != 0}
			enter := entry.Name() != ".git" && entry.Name() != "node_modules"
			if node.Link {
				target := fsx.Real(filepath.Join(root, name))
				info, err := os.Stat(target)
				if err != nil {
					continue
				}
				node.Folder, enter, followed[target] = info.IsDir(), enter && !followed[target], true
			}
			if tree[name] = node; node.Folder && enter {
				queue = append(queue, name)
			}
		}
	}
	return tree
}

// addIfThere adds a path below root, or beside it, to a tree.
func addIfThere(tree evidence.Tree, root, name string) {
	if info, err := os.Stat(filepath.Join(root, name)); err == nil {
		tree[path.Clean(name)] = evidence.Node{Folder: info.IsDir()}
	}
}

// addMatches adds what a clean path or glob names, below root or beside it, to a tree.
func addMatches(tree evidence.Tree, root, glob string) {
	addIfThere(tree, root, glob)
	base, pattern := doublestar.SplitPattern(glob)
	matches, _ := doublestar.Glob(os.DirFS(filepath.Join(root, base)), pattern) // A bad glob matches nothing, for Pi too.
	for _, name := range matches {
		addIfThere(tree, root, path.Join(base, name))
	}
}

// lookBeyondTarball records what the install and the author have of the paths that the tarball cannot answer for.
func (i *inspection) lookBeyondTarball() {
	dir := i.install.Dir
	i.Added, i.Outside = evidence.Tree{}, evidence.Tree{}
	if i.contents.BuildsOnInstall() {
		i.Added = listTree(dir)
	}
	for _, asset := range i.Imports.Assets {
		if evidence.Below("node_modules", asset.Path) || !evidence.Inside(asset.Path) {
			addIfThere(i.Added, dir, asset.Path)
		}
		if i.checkout != "" && !evidence.Inside(asset.Path) {
			addIfThere(i.Outside, i.checkout, asset.Path)
		}
	}
	for _, e := range i.contents.Layout.Outside {
		// The folders on the way tell a dependency that lacks the file from one that npm put elsewhere.
		for name := e.Path(); strings.HasPrefix(name, "../") && path.Base(name) != ".."; name = path.Dir(name) {
			addMatches(i.Added, dir, name)
		}
	}
	for _, entries := range i.contents.Layout.Sources {
		for _, e := range entries {
			if evidence.Below("node_modules", e.Path()) {
				addMatches(i.Added, dir, e.Path())
			}
		}
	}
}
