package rules

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "install-failed", Severity: report.Error,
			Summary: "`pi install` failed through the package's fault.",
			Explanation: "The tarball is installed with Pi's own installer, install scripts included. A registry that is down is not this " +
				"rule: that run ends with exit code 3.",
			Example: `"files": ["index.ts"],
"scripts": {"postinstall": "node setup.js"}`,
			Fix: "Ship what the install scripts need, and depend only on versions that are published.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkInstall,
	})
}

func checkInstall(r run) []Diagnostic {
	if r.InstallFault == nil {
		return nil
	}
	d := Diagnostic{Finding: *r.InstallFault, Halted: true, Effect: installFails}
	for _, field := range append(slices.Clone(dependencyFields), "scripts") {
		if _, found := r.Manifest.Table(field)[d.Name]; found && d.Line == 0 {
			d.Line = r.ManifestLine(field, d.Name)
		}
	}
	return []Diagnostic{withDenialAdvice(r, d, r.InstallFault.Detail)}
}
