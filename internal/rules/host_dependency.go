package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "host-dependency", Severity: report.Warning,
			Summary: "A module that Pi supplies is in `dependencies`.",
			Explanation: "Pi gives extensions its own copy of these modules. A second copy costs every user a download and can differ from " +
				"the one that Pi runs, and newer Pi versions warn about it.",
			Example: `"dependencies": {"typebox": "^1.0.0"}`,
			Fix:     "Move it to `peerDependencies`, with the range `*`.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkHostDependencies,
	})
}

func checkHostDependencies(r run) (found []Diagnostic) {
	dependencies := r.Manifest.Table("dependencies")
	for _, name := range r.Host.Modules {
		if _, declared := dependencies[name]; declared && !r.Profile.OwnModules {
			found = append(found, diagnostic(
				name+` is in "dependencies", but Pi supplies it. Every user downloads a second copy, which can differ from the one that Pi runs.`,
				`move it to "peerDependencies" with the range "*".`,
			).about(name).at(evidence.ManifestFile, r.ManifestLine("dependencies", name)))
		}
	}
	return found
}
