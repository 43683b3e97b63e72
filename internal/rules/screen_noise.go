package rules

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "screen-noise", Severity: report.Warning,
			Summary: "The package or its child writes over Pi's screen.",
			Explanation: "In a terminal Pi draws only what has changed, so any other text shifts its frame and leaves pieces behind. `execSync` passes a " +
				"program's standard error on unless it is given `stdio`. Text that is written while the package loads, or while Pi has let go of the terminal, is fine. Only " +
				"the first place is reported.",
			Example: `execSync("git rev-parse @{upstream}", { encoding: "utf8" });`,
			Fix:     "Use `ctx.ui.notify`, and give programs `stdio: \"pipe\"`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(screenNoiseWordings),
	})
}

var screenNoiseWordings = map[string]wording{
	evidence.ScreenNoise: {
		message: "This writes over Pi's screen, which shifts its frame and leaves pieces behind.", detail: "It wrote: {value}",
		fix: `show it with ctx.ui.notify, or write it to a file; give a program stdio: "pipe".`,
	},
}
