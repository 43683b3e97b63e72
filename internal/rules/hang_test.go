package rules_test

import (
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

func TestTurnsWithoutEndAreAWarningIfTheirRepeatIsACommand(t *testing.T) {
	for input, want := range map[string]report.Severity{"/goal win": report.Warning, "Hello.": report.Error} {
		repeat := &evidence.Repeat{Scenario: scenario.Scenario{Steps: []scenario.Step{{Action: scenario.When, Input: input}}}, Result: evidence.Confirmed}
		later := evidence.Trace{
			Action: scenario.Do, Input: scenario.FinishWork, Errors: []evidence.Error{{Went: evidence.Endless, Repeat: repeat}}, Ended: &evidence.Process{End: evidence.Hung},
		}
		run := &evidence.Run{Pi: "1.10.0", Inspection: evidence.Inspection{Tour: evidence.Tour{Uses: []evidence.Use{{Traces: evidence.Traces{later}}}}}}
		found := rules.Check(&evidence.Set{Packages: []*evidence.Package{{Runs: []*evidence.Run{run}}}})
		if len(found) != 1 || found[0].Rule != report.Hang || found[0].Severity != want {
			t.Errorf("%s: got %+v, want one %s", input, found, want)
		}
	}
}
