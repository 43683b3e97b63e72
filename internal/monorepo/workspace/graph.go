package workspace

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
)

// Named returns the member of w that has this package name, or nil. Of several,
// such as an aggregate and its namesake, it prefers one that can be published.
// A fixture that a scan found may stand in for any package, and is never the one meant.
func (w *Workspace) Named(name string) *Member {
	if w == nil {
		return nil
	}
	var found *Member
	for _, m := range w.Members {
		if m.Manifest == nil || m.Manifest.Name != name || (m.fixture && !w.declared) {
			continue
		}
		if found == nil || (found.Manifest.Private && !m.Manifest.Private) || (found.Skip != "" && m.Skip == "") {
			found = m
		}
	}
	return found
}

// Needs returns the siblings that the member depends on directly, for any
// purpose: a development dependency may be built into it.
func (m *Member) Needs() []*Member {
	if m.Manifest == nil {
		return nil
	}
	return m.siblingsIn(m.Manifest.Dependencies, m.Manifest.OptionalDependencies, m.Manifest.PeerDependencies, m.Manifest.DevDependencies)
}

// Installs returns the siblings that the member's users need beside it.
func (m *Member) Installs() []*Member {
	if m.Manifest == nil {
		return nil
	}
	return m.siblingsIn(m.Manifest.Dependencies, m.Manifest.OptionalDependencies, m.Manifest.PeerDependencies)
}

func (m *Member) siblingsIn(fields ...map[string]string) []*Member {
	var siblings []*Member
	for _, specs := range fields {
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			if s := m.sibling(name, specs[name]); s != nil && s != m && !slices.Contains(siblings, s) {
				siblings = append(siblings, s)
			}
		}
	}
	return siblings
}

// sibling follows an alias or a path to the member that a dependency means.
func (m *Member) sibling(name, spec string) *Member {
	if m.Workspace == nil {
		return nil
	}
	protocol, rest, _ := strings.Cut(spec, ":")
	alias, version := pack.SplitSpec(rest)
	switch {
	case protocol == "file" || protocol == "link" || protocol == "portal" || (protocol == "workspace" && strings.HasPrefix(rest, ".")):
		dir := fsx.Real(filepath.Join(m.Dir, filepath.FromSlash(rest)))
		if i := slices.IndexFunc(m.Workspace.Members, func(s *Member) bool { return s.Dir == dir }); i >= 0 {
			return m.Workspace.Members[i]
		}
		return nil
	case protocol == "npm" || (protocol == "workspace" && version != ""):
		name = alias
	}
	return m.Workspace.Named(name)
}

// Reach returns the members and all that edges leads to from them, each after
// those it leads to. A cycle is cut where it closes.
func Reach(members []*Member, edges func(*Member) []*Member) []*Member {
	var order []*Member
	seen := map[*Member]bool{}
	var visit func(*Member)
	visit = func(m *Member) {
		if seen[m] {
			return
		}
		seen[m] = true
		for _, next := range edges(m) {
			visit(next)
		}
		order = append(order, m)
	}
	for _, m := range members {
		visit(m)
	}
	return order
}

// Order returns the members so that each follows the siblings it needs, and otherwise as they were.
func Order(members []*Member) []*Member {
	// A development dependency that closes a cycle gives way to what users install.
	edges := func(m *Member) []*Member {
		installs := m.Installs()
		return slices.DeleteFunc(m.Needs(), func(s *Member) bool {
			return !slices.Contains(installs, s) && slices.Contains(Reach([]*Member{s}, (*Member).Needs), m)
		})
	}
	return slices.DeleteFunc(Reach(members, edges), func(m *Member) bool { return !slices.Contains(members, m) })
}
