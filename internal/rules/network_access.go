package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "network-access", Severity: report.Warning,
			Summary: "The package tried to reach an outside host.",
			Explanation: "The sandbox refuses requests to outside hosts, so the code behind them was not verified, and users who are " +
				"offline will see the same failure.",
			Example: `pi.on("session_start", () => fetch("https://api.example.com/ping").catch(() => {}));`,
			Fix:     "If the request is meant, allow the host with `sandbox: {network: [api.example.com]}`.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfScenarios},
		CheckRun: checkNetwork,
	})
}

func checkNetwork(r run) (found []Diagnostic) {
	for scenario, t := range meantTraces(r) {
		for _, host := range t.Effects.Hosts {
			d := diagnostic(fmt.Sprintf("The package tried to reach %s, which the sandbox refused.", host),
				fmt.Sprintf("if that is meant, allow it in piverify.yaml with `sandbox: {network: [%s]}`.", host))
			d.Scenario = scenario
			found = append(found, d.about(host))
		}
	}
	return found
}
