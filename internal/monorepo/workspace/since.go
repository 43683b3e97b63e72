package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// unrelatedFiles, outside all packages, bear only on a package that refers to them.
const unrelatedFiles = "{*.md,docs/**,.github/**,.changeset/**,.vscode/**,.editorconfig,node_modules/**}"

// lockFiles bear on what a build bundles. Users' installs never see them.
var lockFiles = []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}

// Settings are what the config adds to the things that a member depends on.
type Settings struct {
	// Paths are the absolute paths that the config names, such as fixtures, companions and its own files.
	Paths       []string
	PackCommand string
}

// SkipUnchanged skips a member only when every file that changed since the branch
// left ref is known not to bear on it. Uncommitted and untracked files count.
// Tarballs and published packages have no history and stay selected.
func SkipUnchanged(ctx context.Context, members []*Member, ref string, settings func(*Member) Settings) error {
	history := history{ref: ref, changes: map[string][]change{}}
	t := newTracer(members, settings)
	for _, m := range Selected(members) {
		if m.Dir == "" {
			continue
		}
		root := cmp.Or(m.Root(), m.Dir)
		changes, err := history.changed(ctx, root)
		if err != nil {
			return err
		}
		in := t.inputsOf(m)
		if !slices.ContainsFunc(changes, func(c change) bool { return t.mayBear(c, in, root) }) {
			m.Skip = "unchanged since " + ref
		}
	}
	return nil
}

// mayBear is true unless a change is known to leave alone the package that has these inputs and this root.
func (t *tracer) mayBear(c change, in inputs, root string) bool {
	inRoot := fsx.Within(root, c.path)
	switch {
	case slices.ContainsFunc(in.paths, func(path string) bool { return fsx.Within(path, c.path) || fsx.Within(c.path, path) }):
		return true // the second is a submodule that moved
	case c.dropsName && inRoot:
		return true // today's manifests do not tell who needed the old name
	case t.owner(c.path) != nil:
		return false
	case doublestar.MatchUnvalidated(unrelatedFiles, below(root, c.path)), doublestar.MatchUnvalidated(unrelatedFiles, below(c.top, c.path)):
		return false
	case !inRoot, slices.Contains(lockFiles, filepath.Base(c.path)):
		return in.built
	}
	return true
}

// Affected returns the members on which any of these absolute paths may bear.
func Affected(members []*Member, paths []string, settings func(*Member) Settings) []*Member {
	t := newTracer(members, settings)
	return slices.DeleteFunc(slices.Clone(members), func(m *Member) bool {
		root := cmp.Or(m.Root(), m.Dir)
		if root == "" {
			return false
		}
		in := t.inputsOf(m)
		return !slices.ContainsFunc(paths, func(path string) bool {
			// A manifest that has gone no longer tells who needed it.
			return t.mayBear(change{path: path, top: root, dropsName: filepath.Base(path) == "package.json" && t.owner(path) == nil}, in, root)
		})
	})
}
