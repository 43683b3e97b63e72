// Package verdict decides every status of a report. It is pure: the same evidence,
// diagnostics and policy give the same report, in whatever order the diagnostics come.
package verdict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// Decide applies the policy to the diagnostics, drops the consequences of a root cause,
// sets every status and hides every secret. Work that was cut short passes under no policy.
func Decide(set *evidence.Set, found []rules.Diagnostic, policy Policy) *report.Report {
	var secrets mask.Set
	secrets.Add(set.Secrets()...)
	found = slices.SortedStableFunc(slices.Values(found), compare)
	policy = policy.withComments(set, found)
	found = append(found, policy.unusedIgnores(set, found)...)
	slices.SortStableFunc(found, compare)

	r := report.Report{Strict: policy.Strict, Confined: set.Confined, Notes: slices.Clone(set.Notes)}
	for _, group := range set.Groups {
		r.Notes = slicex.AppendNew(r.Notes, rules.NotesOn(group)...)
	}
	if set.Trouble != "" {
		r.Status, r.Reason = report.Errored, set.Trouble
	}
	together := slicex.Filter(found, func(d rules.Diagnostic) bool { return len(d.Packages) > 0 })
	decideTogether(&r, set, together, policy)
	for _, p := range set.Packages {
		own := slicex.Filter(found, func(d rules.Diagnostic) bool { return len(d.Packages) == 0 && d.Targets[0] == p.Target })
		for i, d := range own {
			// The line is masked before it is cut, which could leave a part of a secret.
			own[i].Source = cmp.Or(d.Source, excerpt.Of(secrets.Text(p.SourceLine(d.File, d.Line)), 1))
		}
		result := decidePackage(p, own, policy)
		if policy.Source {
			result.Source = source(p, result)
		}
		r.Packages = append(r.Packages, result)
	}
	r = rewrite.Strings(r, secrets.Text, identifiers...)
	if r.Conclude(); policy.Only != "" {
		policy.narrow(&r)
	}
	return &r
}

// decideTogether adds the findings that concern several packages.
func decideTogether(r *report.Report, set *evidence.Set, found []rules.Diagnostic, policy Policy) {
	earlier := withIDs(cmp.Or(policy.Known, &report.Report{}).Findings, found)
	for _, d := range found {
		if d, kept := policy.apply(d); kept {
			d.Known = has(policy.noNews(earlier), d.Finding)
			r.Findings = append(r.Findings, d.Finding)
		} else {
			r.Ignored = append(r.Ignored, d.Finding)
		}
	}
	for _, old := range absent(earlier, found) {
		loadedThem := func(group evidence.Group) bool {
			return !group.Traces.CutShort() && slicex.Every(old.Packages, func(name string) bool {
				return slices.ContainsFunc(group.Members, func(m evidence.Member) bool { return m.Name == name })
			})
		}
		if old.Known = false; slices.ContainsFunc(set.Groups, loadedThem) {
			r.Gone = append(r.Gone, old)
		}
	}
}

// source returns the text of the files that a package's result points into.
func source(p *evidence.Package, result report.Package) map[string]string {
	texts := map[string]string{}
	for _, f := range slices.Concat(result.Findings, result.Ignored) {
		texts[f.File] = p.Source(f.File)
	}
	for _, file := range cmp.Or(result.Coverage, &report.Coverage{}).Files {
		texts[file.File] = p.Source(file.File)
	}
	// Such a file may hold more secrets than were recognised.
	maps.DeleteFunc(texts, func(file, text string) bool {
		return text == "" || slices.ContainsFunc(p.Secrets, func(s evidence.Secret) bool { return s.File == file })
	})
	return texts
}

// identifiers are the fields by which programs find things. A secret that is a common word must not garble them.
var identifiers = []string{
	"Package.Name", "Package.Version", "Package.Dir", "Package.Target", "Package.Tarball", "Finding.ID", "Moment.Finding", "Finding.File", "Finding.Pi", "Finding.Packages",
	"Baseline.Version", "Baseline.Pi", "Change.Kind", "Run.Pi", "Run.Node", "Run.Bun", "Run.NPM", "Run.Resolved", "Run.Open", "Scenario.Open", "Scenario.Trace",
}

// compare orders diagnostics by all that shows in a report.
func compare(a, b rules.Diagnostic) int {
	return cmp.Or(
		cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Scenario, b.Scenario),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Expected, b.Expected),
		cmp.Compare(a.Actual, b.Actual), slices.CompareFunc(a.Pi, b.Pi, evidence.ComparePi), cmp.Compare(a.Detail, b.Detail), cmp.Compare(a.Fix, b.Fix), cmp.Compare(a.Repeat, b.Repeat),
		slices.Compare(a.Packages, b.Packages), cmp.Compare(a.ID, b.ID),
	)
}

// DropConsequences removes from one package's diagnostics those that a root cause explains.
// Only a cause for which stands is true can take the place of its effects.
func DropConsequences(found []rules.Diagnostic, stands func(rules.Diagnostic) bool) []rules.Diagnostic {
	return slices.DeleteFunc(slices.Clone(found), isConsequence(found, stands))
}

// isConsequence returns a test of whether a root cause among found explains a diagnostic.
func isConsequence(found []rules.Diagnostic, stands func(rules.Diagnostic) bool) func(rules.Diagnostic) bool {
	explainedBy := func(causes []rules.Diagnostic) func(rules.Diagnostic) bool {
		return func(d rules.Diagnostic) bool {
			return slices.ContainsFunc(causes, func(cause rules.Diagnostic) bool { return explains(cause, d) })
		}
	}
	standing := slices.DeleteFunc(slices.Clone(found), func(d rules.Diagnostic) bool { return len(d.Explains) == 0 || !stands(d) })
	// A root is explained by nothing, so it stays, and whatever is dropped leaves an error behind.
	roots := slices.DeleteFunc(slices.Clone(standing), explainedBy(standing))
	return explainedBy(roots)
}

func explains(cause, d rules.Diagnostic) bool {
	return slices.Contains(cause.Explains, d.Effect) && cause.Rule != d.Rule && (len(cause.Pi) == 0 || slices.Equal(cause.Pi, d.Pi))
}
