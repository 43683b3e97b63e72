package smoke

import "github.com/piverify/piverify/internal/scenario"

// The functions in this file say why a subject has nothing to look at in a part of the log, or return nil.

func withoutRequest(_ *Player, log []observation, _ scenario.Check) *flaw {
	if logged(log, scenario.Requests, "") {
		return nil
	}
	return &flaw{"the model was not asked", "move it to a step that prompts the model, or expect `requests: 0`. `notify` and `active` need no request."}
}

func withoutCall(p *Player, log []observation, check scenario.Check) *flaw {
	if p.scenario.Live != nil {
		return withoutRequest(p, log, check)
	}
	if logged(log, scenario.Calls, "") {
		return nil
	}
	return &flaw{"the script makes no call", "add the call to the step's `model`, or remove the expectation."}
}

func withoutPi(p *Player, log []observation, _ scenario.Check) *flaw {
	if p.scenario.Mode != scenario.Print || logged(log, processes, string(scenario.Print)) || logged(log, processes, string(scenario.RPC)) {
		return nil
	}
	return &flaw{"no Pi runs during this step in print mode", "move it to a `when` step."}
}

func withoutUI(p *Player, log []observation, _ scenario.Check) *flaw {
	if p.scenario.Mode != scenario.Print || logged(log, processes, string(scenario.RPC)) {
		return nil
	}
	return &flaw{"print mode has no UI", "remove `mode: print`, or expect `stdout`."}
}

func withoutOutput(*Player, []observation, scenario.Check) *flaw {
	return &flaw{"the step has no output of its own", "move it to a `when` or `run` step."}
}

func withoutFile(_ *Player, _ []observation, check scenario.Check) *flaw {
	if check.Name == "" || check.Matcher.OnlyCounts() {
		return nil
	}
	return &flaw{"there is no such file", "correct the path, or expect `false` if it must not exist."}
}
