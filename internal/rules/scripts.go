package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

// loadRules are those that an install can break by leaving something out, the most exact first.
var loadRules = []report.RuleID{report.ResourceMissing, report.ImportMissing, report.AssetMissing, report.LoadFailed, report.Crash, report.HandlerError}

// loadErrors returns the errors that those rules find in a run.
func loadErrors(r run) (found []Diagnostic) {
	for _, id := range loadRules {
		rule := all[slices.IndexFunc(all, func(rule Rule) bool { return rule.ID == id })]
		for _, d := range rule.CheckRun(r) {
			if d.Rule = id; cmp.Or(d.Severity, rule.Severity) == report.Error {
				found = append(found, d)
			}
		}
	}
	return found
}

var lacksOwnFile = regexp.MustCompile(`ENOENT|Cannot find module '[./]|\.node\b|bindings file`)

// scriptBehind returns the script whose absence would explain an error. If it is not certain, that is the first.
func scriptBehind(r run, broken Diagnostic, scripts []evidence.InstallScript) (_ evidence.InstallScript, certain bool) {
	var thrown string
	for _, f := range faults(r) {
		if f.effect() == broken.Effect || slices.Contains(broken.Explains, f.effect()) {
			thrown += f.text() + "\n"
		}
	}
	for _, script := range scripts {
		inDependency := strings.Contains(thrown, "node_modules/"+script.Package+"/") || isImportFaultOf(r, broken, script.Through)
		if script.Through != "" && inDependency {
			return script, true
		}
	}
	ownFile := broken.Rule == report.ResourceMissing || broken.Rule == report.AssetMissing || lacksOwnFile.MatchString(thrown) ||
		broken.Rule == report.ImportMissing && strings.HasPrefix(broken.Name, ".") && isImportFaultOf(r, broken, "")
	// The package's own scripts come first.
	return scripts[0], ownFile && scripts[0].Through == ""
}

// isImportFaultOf reports whether a diagnostic is about a file that is absent from a dependency, or with "" from the package.
func isImportFaultOf(r run, d Diagnostic, dependency string) bool {
	return slices.ContainsFunc(r.Imports.Faults, func(bad imports.Fault) bool {
		return bad.Problem == imports.NotFound && bad.Specifier == d.Name && bad.File == d.File &&
			cmp.Or(bad.Via, imports.PackageName(bad.Specifier)) == dependency
	})
}

func describeScript(script evidence.InstallScript) string {
	if script.Through == "" {
		return "its " + script.Name + " script"
	}
	return fmt.Sprintf("the %s script of the dependency %s", script.Name, script.Package)
}

func scriptFix(script evidence.InstallScript) string {
	if script.Through == "" {
		return "do that work in a prepack script and ship the result, or do it when the extension first needs it."
	}
	return fmt.Sprintf("use a version of %s, or another package, that ships ready to run.", script.Through)
}

// lineOfEntry returns the line of the dependency or script with that name, or 0.
func lineOfEntry(p *evidence.Package, name string) int {
	for _, field := range append(slices.Clone(dependencyFields), "scripts") {
		if _, found := p.Manifest.Table(field)[name]; found {
			return p.ManifestLine(field, name)
		}
	}
	return 0
}
