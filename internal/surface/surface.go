// Package surface compares what two releases of a package offer their users. It is pure.
package surface

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// namedKinds are what users, their settings and their models call by name. Files and hooks are the package's own affair.
var namedKinds = []string{
	evidence.Tools, evidence.Commands, evidence.Flags, evidence.Shortcuts, evidence.Skills, evidence.Prompts, evidence.Themes,
	evidence.Providers, evidence.VirtualModels, evidence.MCPServers,
}

// Compare lists what differs for users. What breaks comes first.
func Compare(old, current evidence.Offer) []report.Change {
	changes := slices.Concat(compareLoaded(old, current), compareManifests(old, current), compareNames(evidence.Hosts, old.Hosts, current.Hosts, report.Patch), compareSizes(old.Size, current.Size))
	slices.SortStableFunc(changes, func(a, b report.Change) int { return cmp.Compare(weight(b.Level), weight(a.Level)) })
	return changes
}

func compareLoaded(old, current evidence.Offer) (changes []report.Change) {
	if old.Loaded == nil || current.Loaded == nil {
		return nil
	}
	for _, kind := range namedKinds {
		changes = append(changes, compareNames(kind, offered(old, kind), offered(current, kind), report.Major)...)
	}
	for _, tool := range current.Loaded.Tools {
		if i := slices.IndexFunc(old.Loaded.Tools, func(was evidence.Tool) bool { return was.Name == tool.Name }); i >= 0 {
			changes = append(changes, compareArguments(tool.Name, old.Loaded.Tools[i].Parameters, tool.Parameters)...)
		}
	}
	// A provider that comes or goes takes its models along.
	shared := func(models []string) []string {
		return slices.DeleteFunc(slices.Clone(models), func(model string) bool {
			provider, _, _ := strings.Cut(model, "/")
			return !slices.Contains(old.Loaded.Names(evidence.Providers), provider) || !slices.Contains(current.Loaded.Names(evidence.Providers), provider)
		})
	}
	return append(changes, compareNames(evidence.Models, shared(old.Loaded.Models), shared(current.Loaded.Models), report.Major)...)
}

// offered returns the names of a kind, with those that were registered only in the tour.
func offered(offer evidence.Offer, kind string) []string {
	late := offer.Ran[kind]
	return slices.Concat(offer.Loaded.Names(kind), slices.DeleteFunc(slices.Clone(late), func(name string) bool {
		return slices.Contains(offer.Loaded.Names(evidence.MCPTools), name)
	}))
}

// compareNames takes the level of a removal. An addition is a feature where a removal is a break.
func compareNames(kind string, old, current []string, removal report.Bump) []report.Change {
	set := func(names []string) map[string]string {
		table := map[string]string{}
		for _, name := range names {
			table[name] = ""
		}
		return table
	}
	return compareTables(kind, set(old), set(current), removal)
}

// compareTables is compareNames for names with a value, of which a change is told and breaks nothing.
func compareTables(kind string, old, current map[string]string, removal report.Bump) (changes []report.Change) {
	addition := report.Patch
	if removal == report.Major {
		addition = report.Minor
	}
	for _, name := range namesIn(old, current) {
		was, existed := old[name]
		is, exists := current[name]
		switch {
		case !exists:
			changes = append(changes, report.Change{Kind: kind, Name: name, Change: report.Removed, Level: removal})
		case !existed:
			changes = append(changes, report.Change{Kind: kind, Name: name, Change: report.Added, Detail: is, Level: addition})
		case was != is:
			changes = append(changes, changed(kind, name, was+" → "+is, report.Patch))
		}
	}
	return changes
}

func changed(kind, name, detail string, level report.Bump) report.Change {
	return report.Change{Kind: kind, Name: name, Change: report.Changed, Detail: detail, Level: level}
}

func namesIn[V any](a, b map[string]V) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}
