package verdict

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// An Ignore silences the finding with an id, or those of a rule: all, or those with a name or in some files.
type Ignore struct {
	ID                 string `json:",omitempty"`
	Rule               report.RuleID
	File, Name, Reason string
	// In is the file that says so, relative to the package.
	In   string
	Line int
}

// noID is that of a comment with no finding on its line.
const noID = "none"

// withComments adds an ignore for each comment in the code. Each takes one finding, so two on a line need two comments.
func (p Policy) withComments(set *evidence.Set, found []rules.Diagnostic) Policy {
	packages := map[string]Settings{}
	maps.Copy(packages, p.Packages)
	for _, pkg := range set.Packages {
		settings, taken := packages[pkg.Target], map[string]bool{}
		for _, c := range rules.Comments(pkg) {
			id := slicex.First(found, func(d rules.Diagnostic) bool {
				return d.Targets[0] == pkg.Target && d.Rule == c.Rule && d.File == c.File && d.Line == c.Covers && !taken[d.ID]
			}).ID
			taken[id] = true
			settings.Ignore = slices.Concat(settings.Ignore, []Ignore{{ID: cmp.Or(id, noID), Rule: c.Rule, Reason: c.Reason, In: c.File, Line: c.Line}})
		}
		packages[pkg.Target] = settings
	}
	p.Packages = packages
	return p
}

func (ignore Ignore) matches(d rules.Diagnostic) bool {
	file := strings.TrimSuffix(strings.TrimPrefix(ignore.File, "./"), "/")
	return (ignore.ID == "" || ignore.ID == d.ID) && (ignore.Rule == "" || ignore.Rule == d.Rule) &&
		(ignore.Name == "" || ignore.Name == d.Name || doublestar.MatchUnvalidated(ignore.Name, d.Name)) &&
		(file == "" || file == d.File || doublestar.MatchUnvalidated(file, d.File) || strings.HasPrefix(d.File, file+"/"))
}

// unusedIgnores reports each ignore that matches nothing in any package that has it, though its checks all ran.
func (p Policy) unusedIgnores(set *evidence.Set, found []rules.Diagnostic) (unused []rules.Diagnostic) {
	// Packages share the ignores of a monorepo's root.
	identity := func(pkg *evidence.Package, ignore Ignore) Ignore {
		ignore.In = path.Join(pkg.Dir, ignore.In)
		return ignore
	}
	settled := map[Ignore]bool{}
	for _, pkg := range slices.Concat(set.Packages, set.Shipped) {
		for _, ignore := range p.Packages[pkg.Target].Ignore {
			used := slices.ContainsFunc(found, func(d rules.Diagnostic) bool { return slices.Contains(d.Targets, pkg.Target) && ignore.matches(d) })
			if used || (pkg.Skip == "" || pkg.Deferred) && !wasPutToTheTest(pkg, ignore) {
				settled[identity(pkg, ignore)] = true
			}
		}
	}
	for _, pkg := range set.Packages {
		for _, ignore := range p.Packages[pkg.Target].Ignore {
			if pkg.Skip == "" && !settled[identity(pkg, ignore)] {
				settled[identity(pkg, ignore)] = true
				unused = append(unused, rules.UnusedIgnore(pkg, cmp.Or(string(ignore.Rule), ignore.ID), ignore.In, ignore.Line))
			}
		}
	}
	rules.Identify(set, unused)
	return unused
}

// wasPutToTheTest reports whether every check that the ignore could be meant for has run.
func wasPutToTheTest(pkg *evidence.Package, ignore Ignore) bool {
	// An ignore in the root's file may be for a member that is no part of this verification.
	inherited := pkg.MembersLeftOut && strings.HasPrefix(ignore.In, "../")
	needs := rules.Needs(ignore.Rule)
	if ignore.Rule == "" {
		needs = rules.NeedsOfID(ignore.ID)
	}
	return !inherited && slicex.Every(needs, pkg.Complete)
}
