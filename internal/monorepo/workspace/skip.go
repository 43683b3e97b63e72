package workspace

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/internal/sys/fsx"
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
	case !d.meantForPi(m):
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
	return m.Dir == m.Root() && !m.MayBePi() && (m.Manifest.Private || m.Version == "")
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

// meantForPi also counts a member that is configured like a Pi package, and so has lost its `pi` key.
// A root's config is there for its members, and tells nothing about the root.
func (d *discovery) meantForPi(m *Member) bool {
	if m.MayBePi() {
		return true
	}
	globs, _, _ := workspaceGlobs(m.Dir)
	return m.Dir != m.Root() && len(globs) == 0 && d.Configured != nil && d.Configured(m)
}

// MayBePi is true of a Pi package, and of one whose package.json is too broken to tell.
func (m *Member) MayBePi() bool { return m.Manifest == nil || isPi(m.Dir, m.Manifest) }

// isPiFolder is MayBePi for a folder that has not been read.
func isPiFolder(dir string) bool {
	manifest, _, _ := pack.ReadManifest(dir)
	return manifest == nil || isPi(dir, manifest)
}

func isPi(dir string, manifest *pack.Manifest) bool {
	return host.Declared(manifest.Raw) ||
		slices.ContainsFunc(host.Folders, func(name string) bool {
			info, err := os.Stat(filepath.Join(dir, name))
			return err == nil && info.IsDir() && (name != "extensions" || !holdsOnlyHelpers(filepath.Join(dir, name), manifest))
		})
}

var codeFile = regexp.MustCompile(`^[^.].*\.[cm]?[jt]sx?$`)

// holdsOnlyHelpers reports whether an extensions folder has code for other packages to import, and none for Pi.
// Anything that could be a misplaced extension counts for Pi, so that it is reported.
func holdsOnlyHelpers(folder string, manifest *pack.Manifest) bool {
	if inner, _, _ := pack.ReadManifest(folder); inner != nil && gjson.GetBytes(inner.Raw, "pi").Exists() {
		return false
	}
	importable := gjson.GetBytes(manifest.Raw, "main").Exists() || gjson.GetBytes(manifest.Raw, "exports").Exists()
	entries, _ := os.ReadDir(folder)
	helpers := false
	for _, entry := range entries {
		switch name := entry.Name(); {
		case slices.Contains([]string{"lib", "shared", "common", "helpers", "utils"}, name):
			if !importable && (fsx.Exists(filepath.Join(folder, name, "index.ts")) || fsx.Exists(filepath.Join(folder, name, "index.js"))) {
				return false
			}
			helpers = true
		case slices.Contains([]string{"test", "tests", "__tests__", "node_modules"}, name):
		case !entry.Type().IsRegular() || codeFile.MatchString(name):
			return false
		}
	}
	return helpers
}

// undeclared returns, as skipped, the Pi packages below dir that are not among those known.
// They are not verified unasked: many are parts of the package around them, and --out would list them to be published.
func (d *discovery) undeclared(dir string, known []*Member) []*Member {
	var found []*Member
	for _, nested := range scan(dir) {
		m, err := d.member(fsx.Real(nested))
		if err != nil || slices.ContainsFunc(known, m.same) || isFixture(below(dir, nested), false) || !d.meantForPi(m) {
			continue
		}
		m.Skip = "in no declared workspace: to verify it, name its folder or add it to `workspaces`"
		found = append(found, m)
	}
	return found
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
