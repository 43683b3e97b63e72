package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "import-undeclared", Severity: report.Warning,
			Summary: "An import resolves only by luck of hoisting.",
			Explanation: "The module is installed only because a dependency needs it. An update of that dependency, or another package " +
				"beside this one, can take it away or change its version.",
			Example: `import ms from "ms";    // and only "debug" is in dependencies`,
			Fix:     "Add it to `dependencies`.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkUndeclaredImports,
	})
}

func checkUndeclaredImports(r run) (found []Diagnostic) {
	seen := map[string]bool{r.Name: true}
	for _, field := range dependencyFields {
		for name := range r.Manifest.Table(field) {
			seen[name] = true
		}
	}
	for _, dependency := range r.Imports.Dependencies {
		name := dependency.Name
		if seen[name] || r.ShipsAny("node_modules/"+name) || evidence.Below("node_modules", dependency.File) {
			continue
		}
		seen[name] = true
		found = append(found, diagnostic(
			name+` is not in "dependencies". It resolves only because another package brings it along, which any update can change.`,
			"add "+name+` to "dependencies".`).about(name).at(dependency.File, dependency.Line))
	}
	return found
}
