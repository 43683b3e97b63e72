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
			Summary: "The inventory is not what `expect` says.",
			Explanation: "A number is a count, a list must be included, and `exactly` allows nothing more. `files` holds globs to the " +
				"tarball. A resource whose absence another error explains is not reported again.",
			Example: `expect: {tools: [greet]}    # and the package registers only wave`,
			Fix:     "Correct the package or, if the change is meant, the expectation.",
		},
		Needs: []evidence.Kind{evidence.OfTarball, evidence.OfLoad},
		Check: checkExpectedFiles, CheckRun: checkExpectedInventory,
	})
}

// checkExpectedFiles holds the tarball to the expected globs. A glob that names a folder matches all that is in it.
func checkExpectedFiles(p *evidence.Package) (found []Diagnostic) {
	if p.Manifest == "" {
		return nil
	}
	matching := func(glob string) []string {
		glob = path.Clean(glob)
		return slices.DeleteFunc(slices.Clone(p.Files), func(file string) bool {
			return !doublestar.MatchUnvalidated(glob, file) && !doublestar.MatchUnvalidated(glob+"/**", file)
		})
	}
	for _, item := range p.Expect.Include {
		if len(matching(item.Text)) == 0 {
			cause, fix := whyAbsent(p, path.Clean(item.Text))
			found = append(found, diagnostic(fmt.Sprintf("%s is expected, but %s.", item.Text, cause), fix).about(item.Text).at(p.Expect.File, item.Line))
		}
	}
	for _, item := range p.Expect.Exclude {
		if files := matching(item.Text); len(files) > 0 {
			found = append(found, diagnostic(fmt.Sprintf("No file should match %s, but the tarball has %s.", item.Text, evidence.List(files)),
				`leave them out with "files" in package.json.`).about(item.Text).at(p.Expect.File, item.Line))
		}
	}
	return found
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
		name := canonicalName(kind, item.Text)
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
