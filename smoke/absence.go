package smoke

// The functions in this file say why a subject has nothing to look at in a part of the log, or return nil.

func withoutRequest(_ *stepRunner, log []observation, _ Check) *flaw {
	if logged(log, Requests, "") {
		return nil
	}
	return &flaw{"the model was not asked", "move it to a step that prompts the model, or expect `requests: 0`. `notify` and `active` need no request."}
}

func withoutCall(p *stepRunner, log []observation, check Check) *flaw {
	if p.scenario.Live != nil {
		return withoutRequest(p, log, check)
	}
	if logged(log, Calls, "") {
		return nil
	}
	return &flaw{"the script makes no call", "add the call to the step's `model`, or remove the expectation."}
}

func withoutPi(p *stepRunner, log []observation, _ Check) *flaw {
	if p.scenario.Mode != Print || logged(log, processes, string(Print)) || logged(log, processes, string(RPC)) {
		return nil
	}
	return &flaw{"no Pi runs during this step in print mode", "move it to a `when` step."}
}

func withoutUI(p *stepRunner, log []observation, _ Check) *flaw {
	if p.scenario.Mode != Print || logged(log, processes, string(RPC)) {
		return nil
	}
	return &flaw{"print mode has no UI", "remove `mode: print`, or expect `stdout`."}
}

func withoutOutput(*stepRunner, []observation, Check) *flaw {
	return &flaw{"the step has no output of its own", "move it to a `when` or `run` step."}
}

func withoutFile(_ *stepRunner, _ []observation, check Check) *flaw {
	if check.Name == "" || check.Matcher.onlyCounts() {
		return nil
	}
	return &flaw{"there is no such file", "correct the path, or expect `false` if it must not exist."}
}
