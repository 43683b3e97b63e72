package smoke_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

func TestRunRefusesUnknownWordsBeforePiStarts(t *testing.T) {
	step := func(step smoke.Step) smoke.Scenario { return smoke.Scenario{Steps: []smoke.Step{step}} }
	expect := func(subject smoke.Subject) []smoke.Check { return []smoke.Check{{Line: 7, Subject: subject}} }
	for says, scenario := range map[string]smoke.Scenario{
		`an action cannot be "wen"`:   step(smoke.Step{Line: 7, Action: "wen"}),
		`an action cannot be ""`:      step(smoke.Step{Line: 7, Input: "Hi"}),
		`do cannot be "relaod"`:       step(smoke.Step{Line: 7, Action: smoke.Do, Input: "relaod"}),
		`keys needs a terminal`:       step(smoke.Step{Line: 7, Action: smoke.Keys}),
		`a subject cannot be "txt"`:   step(smoke.Step{Action: smoke.When, Expect: expect("txt")}),
		`stdout is only seen`:         step(smoke.Step{Action: smoke.When, Expect: expect(smoke.Stdout)}),
		`an outcome cannot be "boom"`: step(smoke.Step{Action: smoke.When, Model: []smoke.Reply{{Calls: []smoke.Call{{Line: 7, Outcome: "boom"}}}}}),
		`a subject cannot be "note"`:  {Expect: expect("note")},
		`screen needs a terminal`:     {Mode: smoke.Print, Expect: expect(smoke.Screen)},
		`the mode cannot be "gui"`:    {Line: 7, Mode: "gui", Live: &smoke.Live{}},
	} {
		// With no install, nothing can start.
		_, err := smoke.Run(t.Context(), nil, scenario, smoke.Options{})
		if input, ok := errors.AsType[*report.InputError](err); !ok || input.Line != 7 || input.Fix == "" || !strings.Contains(input.Message, says) {
			t.Errorf("got %v, want line 7 and %s", err, says)
		}
	}
}
