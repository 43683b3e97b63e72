package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "network-access", Severity: report.Warning,
			Summary: "The package tried to reach an outside host.",
			Explanation: "The sandbox refuses requests to outside hosts, so the code behind them was not verified, and users who are " +
				"offline will see the same failure. A request for which a host's [stand-in](tests.md#the-world) has no reply counts too.",
			Example: `pi.on("session_start", () => fetch("https://api.example.com/ping").catch(() => {}));`,
			Fix:     "Answer it with a stand-in under `world.http`, or allow the host with `sandbox: {network: [api.example.com]}`.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfScenarios},
		CheckRun: checkNetwork,
	})
}

func checkNetwork(r run) (found []Diagnostic) {
	for number, t := range meantTraces(r) {
		add := func(host, message, fix string) {
			d := diagnostic(message, fix).about(host)
			d.Scenario = number
			found = append(found, d)
		}
		for _, host := range t.Effects.Hosts {
			// The life cycle is played with no world, so that it shows what a new user gets.
			if number > 0 || scenario.StandInFor(r.StandIns, host) == "" {
				add(host, fmt.Sprintf("The package tried to reach %s, which the sandbox refused.", host),
					fmt.Sprintf("answer it in piverify.yaml with `%s`, or allow it with `sandbox: {network: [%s]}`.", evidence.StandIns(t.Effects.RefusedRequests(host)), host))
			}
		}
		for _, request := range t.Effects.Unmatched {
			if scenario.IsHost(request.Host) {
				add(request.Host, fmt.Sprintf("No reply of the stand-in for %s matches %s %s, so it answered 404.", request.Host, request.Method, request.Path),
					fmt.Sprintf("add one in piverify.yaml, as in `%s`.", evidence.StandIns([]evidence.HTTPRequest{request})))
			}
		}
	}
	return found
}
