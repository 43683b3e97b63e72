// Package workspace finds the packages that a command line means, their
// siblings in a monorepo, and the order in which they depend on each other.
package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// A Member is one package. Exactly one of Dir, File and Spec is set.
type Member struct {
	// Target is the package as an argument. For a folder it is relative to the
	// working folder, with forward slashes.
	Target string
	// Dir is a folder's absolute path, free of symlinks.
	Dir string
	// File is a tarball's path.
	File string
	// Spec is npm:NAME[@VERSION].
	Spec string
	// Name and Version are what is known before packing. Name is never empty.
	Name, Version string
	// Manifest is nil unless the member is a folder whose package.json parses.
	Manifest *pack.Manifest
	// Skip is the reason not to verify the package, or empty.
	Skip string
	// Workspace is nil outside a monorepo.
	Workspace *Workspace

	fixture bool
}

// A Workspace is a monorepo.
type Workspace struct {
	Root string
	// Members includes libraries, private packages and a root that has a package.json.
	Members []*Member

	// declared is false when the members were found by a scan.
	declared bool
}

// Root returns the root of the member's monorepo, or "".
func (m *Member) Root() string {
	if m.Workspace == nil {
		return ""
	}
	return m.Workspace.Root
}

// Alone returns the argument that verifies the member and no other: for a
// monorepo's root, whose folder means all its members, that is its package.json.
func (m *Member) Alone() string {
	if m.Dir != "" && m.Dir == m.Root() {
		return path.Join(m.Target, "package.json")
	}
	return m.Target
}

// Options gives Discover what it needs from the config. Any field may be nil.
type Options struct {
	// Exclude returns the globs of the folders and names to skip below a root.
	Exclude func(root string) ([]string, error)
	// ShipsByGit reports whether users install a package from its repository,
	// in which case it need not be publishable.
	ShipsByGit func(*Member) bool
	// Configured reports whether a member has settings that only a Pi package has use for.
	Configured func(*Member) bool
}

// Discover returns every package that the targets mean, once each, after the
// siblings that it depends on. Those not to verify are there with their reason.
// No target means the working folder.
func Discover(targets []string, options Options) ([]*Member, error) {
	if len(targets) == 0 {
		targets = []string{"."}
	}
	d := discovery{Options: options, cwd: fsx.Real("."), workspaces: map[string]*Workspace{}}
	var members []*Member
	for _, target := range targets {
		found, err := d.target(target)
		if err != nil {
			return nil, err
		}
		for _, m := range found {
			i := slices.IndexFunc(members, m.same)
			if i < 0 {
				members = append(members, m)
			} else if m.Skip == "" {
				members[i] = m
			}
		}
	}
	return Order(members), nil
}

func (m *Member) same(other *Member) bool {
	return m.Dir == other.Dir && m.File == other.File && m.Spec == other.Spec
}

// Selected returns the members to verify.
func Selected(members []*Member) []*Member {
	return slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return m.Skip != "" })
}

type discovery struct {
	Options
	cwd        string
	workspaces map[string]*Workspace
}

func (d *discovery) target(target string) ([]*Member, error) {
	if spec, published := strings.CutPrefix(target, "npm:"); published {
		name, version := pack.SplitSpec(spec)
		return []*Member{{Target: target, Spec: target, Name: cmp.Or(name, target), Version: version}}, nil
	}
	info, err := os.Stat(target)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err != nil:
		return nil, &report.InputError{Message: "there is no file or folder " + target, Fix: targetFix}
	case info.IsDir():
		return d.folder(fsx.Real(target), false)
	case filepath.Base(target) == "package.json":
		return d.folder(fsx.Real(filepath.Dir(target)), true)
	}
	return []*Member{{Target: target, File: fsx.Real(target), Name: filepath.Base(target)}}, nil
}

const targetFix = "name a package's folder, a monorepo's root, a .tgz, or npm:NAME for a published package."

// folder returns a monorepo's members, unless only its root is meant, or else the folder itself.
func (d *discovery) folder(dir string, rootOnly bool) ([]*Member, error) {
	w, err := d.workspaceAt(dir)
	if err != nil {
		return nil, err
	}
	if w != nil && !rootOnly {
		return append(slices.DeleteFunc(slices.Clone(w.Members), (*Member).isBareRoot), d.undeclared(dir, w.Members)...), nil
	}
	named, err := d.memberOf(dir, dir)
	if named == nil && err == nil {
		named, err = d.inEnclosingWorkspace(dir)
	}
	if named == nil && err == nil {
		named, err = d.alone(dir)
	}
	if err != nil {
		return nil, err
	}
	named.Skip = ""
	if rootOnly || named.Workspace != nil || named.Manifest == nil {
		return []*Member{named}, nil
	}
	return append([]*Member{named}, d.undeclared(dir, nil)...), nil
}

func (d *discovery) alone(dir string) (*Member, error) {
	if hasManifest(dir) {
		return d.member(dir)
	}
	// A repository of skills or prompts installs without a package.json.
	bare := &Member{Dir: dir, Target: d.relative(dir), Name: filepath.Base(dir)}
	if d.shipsByGit(bare) {
		return bare, nil
	}
	return nil, &report.InputError{Message: "there is no package.json in " + dir + ", and no Pi package below it", Fix: targetFix}
}

// member reads a package. One whose package.json does not parse is still a
// member: packing it reports the fault.
func (d *discovery) member(dir string) (*Member, error) {
	manifest, _, err := pack.ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	m := &Member{Dir: dir, Target: d.relative(dir), Name: filepath.Base(dir), Manifest: manifest}
	if manifest != nil {
		m.Name, m.Version = cmp.Or(manifest.Name, m.Name), manifest.Version
	}
	return m, nil
}

func (d *discovery) relative(dir string) string {
	if rel, err := filepath.Rel(d.cwd, dir); err == nil {
		dir = rel
	}
	return filepath.ToSlash(dir)
}

func (d *discovery) shipsByGit(m *Member) bool { return d.ShipsByGit != nil && d.ShipsByGit(m) }

func hasManifest(dir string) bool { return fsx.Exists(filepath.Join(dir, "package.json")) }
