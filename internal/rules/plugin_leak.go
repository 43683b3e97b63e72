package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "plugin-leak", Severity: report.Warning,
			Summary: "A Cordis plugin leaves something behind when it is disposed.",
			Explanation: "Cordis undoes only what went through `ctx.effect`. A tool, a panel, a timer, a watcher, a server or a program that " +
				"did not stays after the [plugin](versions.md#cordis-plugins) is turned off or reloaded, and a second mount then clashes with it.",
			Example: `apply(ctx) { ctx.piTools.register(tool); }`,
			Fix:     "Start each inside `ctx.effect`, and return what ends it.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfTour, evidence.OfScenarios},
		CheckRun: checkLeaks,
	})
}

func checkLeaks(r run) (found []Diagnostic) {
	for _, f := range faults(r) {
		if f.Origin == evidence.Leak {
			d := diagnostic("The plugin is disposed, and leaves "+f.Message+" behind.", "start it inside ctx.effect(() => …), and return the function that ends it.")
			found = append(found, d.at(f.File, f.Line))
		}
	}
	return found
}
