package workspace

import (
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// workspaceAt returns the monorepo whose root is dir, or nil.
func (d *discovery) workspaceAt(root string) (*Workspace, error) {
	if w, known := d.workspaces[root]; known {
		return w, nil
	}
	dirs, declared, err := declaredMembers(root)
	if err != nil {
		return nil, err
	}
	if !declared && (!hasManifest(root) || !isPiFolder(root)) {
		dirs = scan(root)
	}
	w, err := d.assemble(root, dirs, declared)
	if err != nil {
		return nil, err
	}
	// Without a declaration, libraries and fixtures alone do not make a monorepo.
	isReal := func(m *Member) bool { return m.Dir != root && (declared || (!m.fixture && d.meantForPi(m))) }
	if !slices.ContainsFunc(w.Members, isReal) {
		d.workspaces[root] = nil
		return nil, nil
	}
	d.workspaces[root] = w
	return w, d.judge(w)
}

func (d *discovery) assemble(root string, dirs []string, declared bool) (*Workspace, error) {
	w := &Workspace{Root: root, declared: declared}
	if hasManifest(root) {
		dirs = append([]string{root}, dirs...)
	}
	for _, dir := range dirs {
		m, err := d.member(fsx.Real(dir))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(w.Members, m.same) && (dir == root || !host.IsPisOwnFolder(m.Name, m.Dir)) {
			m.Workspace = w
			w.Members = append(w.Members, m)
			m.fixture = isFixture(below(root, dir), declared)
		}
	}
	return w, nil
}

// inEnclosingWorkspace returns the package in dir as a member of the nearest
// monorepo above it, or nil. The search ends at the root of its Git repository.
func (d *discovery) inEnclosingWorkspace(dir string) (*Member, error) {
	var scanned *Member
	for root, depth := dir, 1; !isRepository(root) && root != filepath.Dir(root); depth++ {
		root = filepath.Dir(root)
		_, declared, err := declaredMembers(root)
		if err != nil {
			return nil, err
		}
		if !declared && (scanned != nil || depth > scanDepth || !d.mayBeRoot(root)) {
			continue
		}
		m, err := d.memberOf(root, dir)
		switch {
		case declared && (m != nil || err != nil):
			return m, err
		case m != nil && !m.fixture:
			if err != nil {
				return nil, err
			}
			scanned = m // a declaration further up still outranks it
		}
	}
	return scanned, nil
}

func (d *discovery) memberOf(root, dir string) (*Member, error) {
	w, err := d.workspaceAt(root)
	if w == nil {
		return nil, err
	}
	if i := slices.IndexFunc(w.Members, func(m *Member) bool { return m.Dir == dir }); i >= 0 {
		return w.Members[i], err
	}
	return nil, nil
}

// mayBeRoot keeps a folder of unrelated projects from being taken for a monorepo.
func (d *discovery) mayBeRoot(dir string) bool {
	return dir == d.cwd || isRepository(dir) || hasManifest(dir) ||
		fsx.Exists(filepath.Join(dir, "piverify.yaml")) || fsx.Exists(filepath.Join(dir, "piverify.yml"))
}

func isRepository(dir string) bool { return fsx.Exists(filepath.Join(dir, ".git")) }

// below returns dir relative to root, with forward slashes.
func below(root, dir string) string {
	rel, _ := filepath.Rel(root, dir)
	return filepath.ToSlash(rel)
}
