package inspect

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/report"
)

// expectedFiles holds the tarball to the expected globs. A glob that names a folder matches all that is in it.
func (in *Inspector) expectedFiles() []report.Finding {
	expect := in.pkg.Expect
	matching := func(glob string) []string {
		return slices.DeleteFunc(slices.Clone(in.pkg.Tarball.Files), func(file string) bool { return !globMatches(glob, file) })
	}
	var findings []report.Finding
	for _, item := range expect.Include {
		if len(matching(item.Text)) == 0 {
			cause, fix := in.pkg.whyAbsent(path.Clean(item.Text))
			findings = append(findings, about(item.Text, report.ExpectFailed.Finding(fmt.Sprintf("%s is expected, but %s.", item.Text, cause), fix).At(expect.File, item.Line)))
		}
	}
	for _, item := range expect.Exclude {
		if files := matching(item.Text); len(files) > 0 {
			findings = append(findings, about(item.Text, report.ExpectFailed.Finding(
				fmt.Sprintf("No file should match %s, but the tarball has %s.", item.Text, list(files)),
				`leave them out with "files" in package.json.`).At(expect.File, item.Line)))
		}
	}
	return findings
}

func (r *run) expectedInventory() []report.Finding {
	var findings []report.Finding
	for _, kind := range Kinds() {
		if expected, ok := r.pkg.Expect.Kinds[kind]; ok {
			findings = append(findings, r.compare(kind, expected, r.loaded.names(kind))...)
		}
	}
	return findings
}

func (r *run) compare(kind string, expected Names, loaded []string) []report.Finding {
	var findings []report.Finding
	fail := func(line int, name, want, message string) {
		finding := report.ExpectFailed.Finding(message, "correct the package or, if the change is meant, the expectation.").At(r.pkg.Expect.File, line)
		finding.Name, finding.Expected, finding.Actual = name, want, list(loaded)
		findings = append(findings, finding)
	}
	var names []string
	excused := r.lossExplained(kind)
	for _, item := range expected.Include {
		name := canonical(kind, item.Text)
		if names = append(names, name); !slices.Contains(loaded, name) && !excused {
			fail(item.Line, name, name, fmt.Sprintf("Pi did not load the %s %s from this package.", singular(kind), name))
		}
	}
	if extra := slices.DeleteFunc(slices.Clone(loaded), func(name string) bool { return slices.Contains(names, name) }); expected.Exactly && len(extra) > 0 {
		fail(expected.Line, "", list(names), fmt.Sprintf("The package has %s that are not expected: %s.", kind, list(extra)))
	}
	if count := expected.Count; count != nil && (len(loaded) > *count || len(loaded) < *count && !excused) {
		fail(expected.Line, "", strconv.Itoa(*count), fmt.Sprintf("The number of %s is %d, not %d.", kind, len(loaded), *count))
	}
	return findings
}

// canonical accepts a name as its user would type it.
func canonical(kind, name string) string {
	switch kind {
	case extensions:
		return path.Clean(name)
	case "commands", prompts:
		return strings.TrimPrefix(name, "/")
	case "flags":
		return strings.TrimPrefix(name, "--")
	}
	return name
}

// lossExplained reports whether a failure already says why resources of a kind are absent.
func (r *run) lossExplained(kind string) bool {
	if !slices.Contains(resourceKinds, kind) {
		kind = extensions // which register all the rest
	}
	return slices.ContainsFunc(r.failing(report.NoResources, report.ManifestInvalid, report.ResourceMissing, report.ResourceDropped), func(f report.Finding) bool {
		return r.loadedNothing() || strings.HasPrefix(f.Message, "pi."+kind) || strings.HasPrefix(f.Message, "Pi drops this "+singular(kind))
	})
}
