package rules

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "expect-failed", Severity: report.Error,
			Summary: "The inventory or the coverage is not what `expect` says.",
			Explanation: "A number is a count, a list must be included, and `exactly` allows nothing more. `files` holds globs to the " +
				"tarball. `coverage` is the least share of the functions that must run. A resource whose absence another error explains is not reported again.",
			Example: `expect: {tools: [greet]}    # and the package registers only wave`,
			Fix:     "Correct the package or, if the change is meant, the expectation.",
		},
		Needs: []evidence.Kind{evidence.OfTarball, evidence.OfLoad, evidence.OfScenarios},
		Check: func(p *evidence.Package) []Diagnostic {
			return append(checkExpectedFiles(p), checkExpectedCoverage(p)...)
		},
		CheckRun: checkExpectedInventory,
	})
}

// checkExpectedFiles holds the tarball to the expected globs.
func checkExpectedFiles(p *evidence.Package) (found []Diagnostic) {
	if p.Manifest == "" {
		return nil
	}
	for _, item := range p.Expect.Include {
		if len(filesMatching(p, item.Text)) == 0 {
			cause, fix := whyAbsent(p, path.Clean(item.Text))
			found = append(found, diagnostic(fmt.Sprintf("%s is expected, but %s.", item.Text, cause), fix).about(item.Text).at(p.Expect.File, item.Line))
		}
	}
	for _, item := range p.Expect.Exclude {
		if files := filesMatching(p, item.Text); len(files) > 0 {
			found = append(found, diagnostic(fmt.Sprintf("No file should match %s, but the tarball has %s.", item.Text, evidence.List(files)),
				`leave them out with "files" in package.json.`).about(item.Text).at(p.Expect.File, item.Line))
		}
	}
	return found
}

// checkExpectedCoverage leaves out advisory versions, which never bear on the verdict.
// Work that was cut short cannot pass anyway, and its low figure is only a consequence.
func checkExpectedCoverage(p *evidence.Package) []Diagnostic {
	want := p.Expect.Coverage
	runs := slices.DeleteFunc(slices.Clone(p.Runs), func(r *evidence.Run) bool { return r.Advisory })
	if want.Percent == 0 || len(runs) == 0 || slices.ContainsFunc(runs, func(r *evidence.Run) bool {
		return r.Coverage.Selective || !r.Finished() || slices.ContainsFunc(r.Scenarios, func(s evidence.Scenario) bool { return s.CutShort || s.Trouble != "" })
	}) {
		return nil
	}
	files := evidence.MergeFunctions(runs)
	var count report.Count
	for _, functions := range files {
		count = count.Plus(evidence.CountFunctions(functions))
	}
	var d Diagnostic
	switch {
	case files == nil:
		d = diagnostic("Coverage is expected, but it was not measured: "+evidence.WhyNotMeasured(runs)+".", "verify on a Pi and a system where it can be measured, or remove the expectation.")
	case count.Total == 0:
		d = diagnostic("Coverage is expected, but Pi can load no function of this package.", "remove the expectation.")
	case float64(100*count.Ran) < want.Percent*float64(count.Total):
		d = diagnostic(fmt.Sprintf("Only %d of the package's %d functions ran.", count.Ran, count.Total), "add a scenario for the functions that --verbose lists, or lower the expectation.")
		d.Expected, d.Actual = fmt.Sprintf("at least %g%%", want.Percent), fmt.Sprintf("%d%%", count.Percent())
	default:
		return nil
	}
	return []Diagnostic{d.about("coverage").at(p.Expect.File, want.Line)}
}

// filesMatching returns the tarball's files that match a glob. One that names a folder matches all that is in it.
func filesMatching(p *evidence.Package, glob string) []string {
	glob = path.Clean(glob)
	return slices.DeleteFunc(slices.Clone(p.Files), func(file string) bool {
		return !doublestar.MatchUnvalidated(glob, file) && !doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

func checkExpectedInventory(r run) (found []Diagnostic) {
	for _, kind := range evidence.InventoryKinds {
		if expected, ok := r.Expect.Kinds[kind]; ok && r.Started && r.Loaded != nil {
			found = append(found, compareNames(r, kind, expected)...)
		}
	}
	return found
}

func compareNames(r run, kind string, expected evidence.Names) (found []Diagnostic) {
	loaded := r.Loaded.Names(kind)
	absence := resourcesAbsent(kind)
	if r.Loaded.Empty() {
		absence = nothingLoaded
	}
	add := func(line int, name, want, message string, effect Effect) {
		d := diagnostic(message, "correct the package or, if the change is meant, the expectation.").about(name).at(r.Expect.File, line)
		d.Expected, d.Actual, d.Effect = want, evidence.List(loaded), effect
		found = append(found, d)
	}
	var names []string
	for _, item := range expected.Include {
		name := item.Text
		if !slices.Contains(loaded, name) { // A package may register a name with the prefix that users type.
			name = canonicalName(kind, name)
		}
		if names = append(names, name); !slices.Contains(loaded, name) {
			add(item.Line, name, name, fmt.Sprintf("Pi did not load the %s %s from this package.", singular(kind), name), absence)
		}
	}
	if extra := slices.DeleteFunc(slices.Clone(loaded), func(name string) bool { return slices.Contains(names, name) }); expected.Exactly && len(extra) > 0 {
		add(expected.Line, "", evidence.List(names), fmt.Sprintf("The package has %s that are not expected: %s.", kind, evidence.List(extra)), Effect{})
	}
	if count := expected.Count; count != nil && len(loaded) != *count {
		if len(loaded) > *count {
			absence = Effect{}
		}
		add(expected.Line, "", strconv.Itoa(*count), fmt.Sprintf("The number of %s is %d, not %d.", kind, len(loaded), *count), absence)
	}
	return found
}

// canonicalName accepts a name as its user would type it.
func canonicalName(kind, name string) string {
	switch kind {
	case evidence.Extensions:
		return path.Clean(name)
	case evidence.Commands, evidence.Prompts:
		return strings.TrimPrefix(name, "/")
	case evidence.Flags:
		return strings.TrimPrefix(name, "--")
	}
	return name
}
