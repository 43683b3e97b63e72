package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// judge gives each member that is not to be verified its reason.
func (d *discovery) judge(w *Workspace) (err error) {
	var globs []string
	if d.Exclude != nil {
		if globs, err = d.Exclude(w.Root); err != nil {
			return err
		}
	}
	for _, glob := range globs {
		if !doublestar.ValidatePattern(cleanGlob(glob)) {
			return &report.InputError{Message: "the glob " + glob + " in workspace.exclude is malformed", Fix: "close its brackets and braces."}
		}
	}
	for _, m := range w.Members {
		m.Skip = d.skipReason(m, globs)
	}
	return nil
}

func (d *discovery) skipReason(m *Member, exclude []string) string {
	if i := slices.IndexFunc(exclude, m.matches); i >= 0 {
		return "excluded by " + exclude[i]
	}
	isRoot := m.Dir == m.Root()
	switch {
	case m.fixture:
		return "a fixture or example"
	case m.Manifest == nil:
		return ""
	case !m.mayBePi():
		return "a library: no `pi` key and none of Pi's folders"
	}
	byGit := d.shipsByGit(m)
	switch {
	case byGit && !isRoot && !isRepository(m.Dir):
		return "its route is git, and Pi installs only a repository's root"
	case byGit:
		return ""
	case m.Manifest.Private:
		return "private"
	case isRoot && (m.Manifest.Name == "" || m.Manifest.Version == ""):
		return "the workspace root, with no name and version to publish under"
	}
	return ""
}

// isBareRoot is true of a root that only holds the monorepo together, and is not worth a mention.
func (m *Member) isBareRoot() bool {
	return m.Dir == m.Root() && !m.mayBePi() && (m.Manifest.Private || m.Version == "")
}

// matches reports whether a glob covers the member's name, its folder, or a folder above it.
func (m *Member) matches(glob string) bool {
	glob = cleanGlob(glob)
	dir := below(m.Root(), m.Dir)
	if dir == "." {
		return glob == "." || glob == m.Name
	}
	return doublestar.MatchUnvalidated(glob, m.Name) || doublestar.MatchUnvalidated(glob, dir) || doublestar.MatchUnvalidated(glob+"/**", dir)
}

// mayBePi is true of a Pi package, and of one whose package.json is too broken to tell.
func (m *Member) mayBePi() bool { return m.Manifest == nil || isPi(m.Dir, m.Manifest) }

// isPiFolder is mayBePi for a folder that has not been read.
func isPiFolder(dir string) bool {
	manifest, _, _ := pack.ReadManifest(dir)
	return manifest == nil || isPi(dir, manifest)
}

func isPi(dir string, manifest *pack.Manifest) bool {
	return gjson.GetBytes(manifest.Raw, "pi").Exists() ||
		slices.ContainsFunc([]string{"extensions", "skills", "prompts", "themes"}, func(name string) bool {
			info, err := os.Stat(filepath.Join(dir, name))
			return err == nil && info.IsDir()
		})
}

// isFixture judges a package's folder, relative to its root, by name. What a
// workspace declares is meant to be published unless it lies among the tests.
func isFixture(dir string, declared bool) bool {
	names := []string{"fixture", "fixtures", "__fixtures__", "__mocks__", "__tests__", "test-fixtures", "testdata"}
	if slices.Contains(names, path.Base(dir)) {
		return true
	}
	names = append(names, "test", "tests", "e2e")
	if !declared {
		names = append(names, "example", "examples", "template", "templates")
		if slices.Contains(names, dir) {
			return true
		}
	}
	return slices.ContainsFunc(strings.Split(path.Dir(dir), "/"), func(part string) bool { return slices.Contains(names, part) })
}
