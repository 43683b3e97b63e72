package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/report"
)

// A Policy is the user's say in the verdict.
type Policy struct {
	// Source puts the text of the packages' files into the report.
	Source bool
	// Strict makes warnings fail.
	Strict bool
	// Packages is keyed by target.
	Packages map[string]Settings
}

// Settings are what the config says of one package's findings.
type Settings struct {
	// Rules holds "off", "warning" or "error".
	Rules  map[report.RuleID]string
	Ignore []Ignore
}

// An Ignore silences the findings of a rule: all, or those with a name or in some files.
type Ignore struct {
	Rule               report.RuleID
	File, Name, Reason string
	// In is the config file that says so, relative to the package.
	In   string
	Line int
}

// ruleIsOff is the reason of a finding that `rules` silences.
const ruleIsOff = "the config turns this rule off"

// apply gives a diagnostic the severity that its packages ask for. If one of them silences it, it gets the reason.
func (p Policy) apply(d rules.Diagnostic) (_ rules.Diagnostic, kept bool) {
	for _, target := range d.Targets {
		settings := p.Packages[target]
		level := settings.Rules[d.Rule]
		if level == "off" {
			d.Reason = ruleIsOff
			return d, false
		}
		if level != "" {
			d.Severity = report.Severity(level)
		}
		if i := slices.IndexFunc(settings.Ignore, func(ignore Ignore) bool { return ignore.matches(d) }); i >= 0 {
			d.Reason = settings.Ignore[i].Reason
			return d, false
		}
	}
	return d, true
}

// counts reports whether a diagnostic fails whatever it is about.
func (p Policy) counts(d rules.Diagnostic) bool { return p.Strict || isError(d) }

func isError(d rules.Diagnostic) bool { return d.Severity == report.Error }

func (ignore Ignore) matches(d rules.Diagnostic) bool {
	file := strings.TrimSuffix(strings.TrimPrefix(ignore.File, "./"), "/")
	return ignore.Rule == d.Rule &&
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
				unused = append(unused, rules.UnusedIgnore(pkg, ignore.Rule, ignore.In, ignore.Line))
			}
		}
	}
	return unused
}

// wasPutToTheTest reports whether every check that the ignore could be meant for has run.
func wasPutToTheTest(pkg *evidence.Package, ignore Ignore) bool {
	// An ignore in the root's file may be for a member that is no part of this verification.
	inherited := pkg.MembersLeftOut && strings.HasPrefix(ignore.In, "../")
	return !inherited && !slices.ContainsFunc(rules.Needs(ignore.Rule), func(kind evidence.Kind) bool { return !pkg.Complete(kind) })
}
