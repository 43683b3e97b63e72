package rules

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "name-undefined", Severity: report.Error,
			Summary: "The code uses a name that nothing declares.",
			Explanation: "Pi strips types and does not check them, so a renamed helper or a lost import throws only when its line runs. " +
				"Every file of the package that Pi can load is read. A name is no fault if a runtime or Pi's loader supplies it, " +
				"if the package `declare`s it or puts it on `globalThis`, or if it is tested with `typeof` or used inside `try`. " +
				"Bundled dependencies and code for a web page are left out. A fault that a run hits is that run's finding, such as `handler-error`. " +
				"So is one outside any branch of a tool or command, and it is not reported while the tour is told to leave that out.",
			Example: `if (process.platform === "darwin") openOnMac(file);    // renamed to openWith`,
			Fix:     "Import or declare the name, or correct it. If something else makes it a global, say so with `declare const`.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkNames,
	})
}

func checkNames(r run) (found []Diagnostic) {
	for _, u := range r.Imports.Undefined {
		// The name is missing on every Pi, so the finding of any run that got there is the only one.
		hit := func(other *evidence.Run) bool {
			return (other == r.Run || !other.Advisory) && hitName(run{r.Package, other, r.confined}, u)
		}
		if slices.ContainsFunc(r.Runs, hit) || isLeftAlone(r, u) {
			continue
		}
		d := diagnostic(fmt.Sprintf("Nothing declares %s, so the code throws a ReferenceError when it gets here.", u.Name), nameFix(u))
		for _, f := range faults(r) {
			if comesOfName(f, u) {
				d.Explains = append(d.Explains, f.effect())
			}
		}
		found = append(found, d.about(u.Name).at(u.File, u.Line))
	}
	return found
}

// hitName reports whether a run has a finding for the use: a sure fault, or a scenario that failed where a tool threw.
func hitName(r run, u imports.Undefined) bool {
	thrown := func(e evidence.Error) bool { return comesOfName(fault{Error: e}, u) }
	failed := func(s evidence.Scenario) bool {
		return len(s.Misses) > 0 && slices.ContainsFunc(s.Traces.Errors(), thrown)
	}
	return len(effectsOf(r, func(f fault) bool { return thrown(f.Error) })) > 0 || slices.ContainsFunc(r.Scenarios, failed)
}

// isLeftAlone reports whether the use is a plain part of a tool or command that the tour was told to leave out.
// That fault is the tour's to report. Under this rule it would come and go with the tour, past an ignore that names it.
func isLeftAlone(r run, u imports.Undefined) bool {
	if r.Loaded == nil || !slices.Contains(r.LeftOut, evidence.OfTour) {
		return false
	}
	registered := slices.Concat(r.Loaded.Names(evidence.Tools), r.Loaded.Names(evidence.Commands))
	used := slices.ContainsFunc(r.Tour.Uses, func(use evidence.Use) bool { return use.Subject.Name == u.Handler && len(use.Traces) > 0 })
	return slices.Contains(registered, u.Handler) && !used
}

func nameFix(u imports.Undefined) string {
	if u.Meant == u.Name {
		return fmt.Sprintf("import %s without `type`: an import of a type is erased before the code runs.", u.Name)
	}
	if u.Meant != "" {
		return fmt.Sprintf("did you mean %s? If not, import or declare %s.", u.Meant, u.Name)
	}
	return fmt.Sprintf("import or declare %s, or use the name that has taken its place.", u.Name)
}

// comesOfName reports whether a fault is the use of an undefined name. One with no line may be from any file.
func comesOfName(f fault, u imports.Undefined) bool {
	return f.Class == "ReferenceError" && hasWord(f.Message, u.Name) && (f.File == u.File || f.Line == 0)
}
