package verdict_test

import (
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/testkit/recording"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

// With every rule off, what the real Pi did passes if, and only if, all its checks ran to their end.
func TestTurningEveryRuleOffPassesOnlyFinishedWork(t *testing.T) {
	off := verdict.Settings{Rules: map[report.RuleID]string{}}
	for _, rule := range report.Rules() {
		off.Rules[rule.ID] = "off"
	}
	cutShort := func(r *evidence.Run) bool {
		return !r.Advisory && (!r.Finished() || slices.ContainsFunc(r.Scenarios, func(s evidence.Scenario) bool { return s.CutShort }))
	}
	recording.Each(t, func(t *testing.T, call recording.Call) {
		policy := verdict.Policy{Strict: true, Packages: map[string]verdict.Settings{}}
		for _, p := range call.Evidence.Packages {
			policy.Packages[p.Target] = off
		}
		for i, got := range decide(call.Evidence, policy).Packages {
			want := report.Passed
			switch p := call.Evidence.Packages[i]; {
			case p.Skip != "":
				want = report.Skipped
			case slices.ContainsFunc(p.Runs, func(r *evidence.Run) bool { return r.Trouble != "" }):
				want = report.Errored
			case len(p.Runs) == 0 || slices.ContainsFunc(p.Runs, cutShort):
				want = report.Failed
			}
			if got.Status != want {
				t.Errorf("%s is %s, want %s: %+v", got.Name, got.Status, want, got)
			}
		}
	})
}
