package scenario

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/slicex"
)

// Shared is a config's `world`, from which the tour and every scenario start.
type Shared struct {
	World
	// File and Line are the place of its last part.
	File string
	Line int
}

// With returns the world after another part has added to it. The receiver may be nil.
func (s *Shared) With(part Shared) *Shared {
	part.World = Scenario{World: part.World, Shared: s, File: part.File, Line: part.Line}.Whole()
	return &part
}

// Whole returns the world in which the scenario is played. Its own lists follow the shared ones, and its other keys take their place.
func (s Scenario) Whole() World {
	if s.Shared == nil {
		return s.World
	}
	w, own := s.Shared.World, s.World
	if s.Shared.File != s.File {
		w = w.atLine(s.Line)
	}
	w.Args, w.Setup, w.Companions = slices.Concat(w.Args, own.Args), slices.Concat(w.Setup, own.Setup), slicex.AppendNew(slices.Clone(w.Companions), own.Companions...)
	w.Env, w.Files, w.Settings = merged(w.Env, own.Env), merged(w.Files, own.Files), merged(w.Settings, own.Settings)
	w.Bin, w.HTTP, w.UI = merged(w.Bin, own.Bin), merged(w.HTTP, own.HTTP), merged(w.UI, own.UI)
	w.Fixture = cmp.Or(own.Fixture, w.Fixture)
	if own.Branch != "" || own.NoGit {
		w.Branch, w.NoGit = own.Branch, own.NoGit
	}
	if own.Untrusted || own.Trusted {
		w.Untrusted, w.Trusted = own.Untrusted, own.Trusted
	}
	return w
}

func merged[T any](base, over map[string]T) map[string]T {
	all := map[string]T{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// atLine puts all of a world on one line, for a finding in another file than the world's own.
func (w World) atLine(line int) World {
	w.Setup = slicex.Map(w.Setup, func(c Command) Command { c.Line = line; return c })
	w.Bin, w.HTTP, w.UI = maps.Clone(w.Bin), maps.Clone(w.HTTP), maps.Clone(w.UI)
	for name, program := range w.Bin {
		if len(program.Replies) > 0 {
			w.Bin[name] = Program{Replies: slicex.Map(program.Replies, func(r ProgramReply) ProgramReply { r.Line = line; return r })}
		}
	}
	for name, routes := range w.HTTP {
		w.HTTP[name] = slicex.Map(routes, func(r Route) Route { r.Line = line; return r })
	}
	for kind, answers := range w.UI {
		w.UI[kind] = slicex.Map(answers, func(a Answer) Answer { a.Line = line; return a })
	}
	return w
}

// Paths returns the files and folders of this machine that the world is made from, and its companions' specs.
func (w World) Paths() []string {
	paths := append([]string{w.Fixture}, w.Companions...)
	for _, routes := range w.HTTP {
		paths = append(paths, slicex.Map(routes, func(r Route) string { return r.File })...)
	}
	return slicex.Filter(paths, func(path string) bool { return path != "" })
}

// Hosts returns the names of the stand-ins that answer for hosts, sorted.
func (w World) Hosts() []string { return slicex.Filter(slices.Sorted(maps.Keys(w.HTTP)), IsHost) }

// IsHost reports whether a stand-in's name is that of a host, or a pattern of hosts, and not of a variable.
func IsHost(name string) bool { return strings.ContainsAny(name, ".*") }

// StandInFor returns the most exact of some names that matches a host, or "".
func StandInFor(names []string, host string) (best string) {
	exactness := func(name string) int { return 2*len(name) - 3*strings.Count(name, "*") }
	for _, name := range names {
		matches, _ := path.Match(strings.ToLower(name), strings.TrimSuffix(strings.ToLower(host), "."))
		if matches && (best == "" || exactness(name) > exactness(best)) {
			best = name
		}
	}
	return best
}
