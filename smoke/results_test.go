package smoke_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

func rulesOf(result outcome) []report.RuleID {
	var ids []report.RuleID
	for _, finding := range result.Findings {
		ids = append(ids, finding.Rule)
	}
	return ids
}

// crashes checks that a Pi that dies gives one finding, and none for the expectations that it takes with it.
func (b bench) crashes(t *testing.T) {
	for _, test := range [][]string{
		{"scenarios: {steps: [{when: /die, expect: {notify: x}}, {when: Hi, expect: x}]}", "commands.ts", "process.exit"},
		{"scenarios: {mode: tui, steps: [{when: /bad-footer, expect: {screen: never}}]}", "commands.ts", "toUpperCase", "The last screen"},
	} {
		source, shows := test[0], test[1:]
		result := b.run(t, source, smoke.Options{})
		if !slices.Equal(rulesOf(result), []report.RuleID{report.Crash}) || result.Scenario.Status != report.Failed || result.Scenario.Score != 0 {
			t.Fatalf("%s gave %+v", source, result)
		}
		for _, text := range shows {
			if got := show(result.Findings[0]); !strings.Contains(got, text) {
				t.Errorf("no %q in %s", text, got)
			}
		}
	}
}

func (b bench) scores(t *testing.T) {
	const threeOfFour = `
scenarios:
  threshold: %s
  provider: {model: acme/acme-1, url: "${model}"}
  steps:
    - when: /ask why
      model: [{calls: ticket_create, with: {title: A}, expect: {text: created, details: {id: 1}}}, says: Done.]
      expect: {notify: filed, calls: ticket_create}
`
	trace := filepath.Join(t.TempDir(), "trace.json")
	passed := b.run(t, fmt.Sprintf(threeOfFour, "0.75"), smoke.Options{TraceFile: trace})
	failed := b.run(t, fmt.Sprintf(threeOfFour, "0.76"), smoke.Options{})
	usage := passed.Scenario.Usage
	got := []any{
		passed.Scenario.Status, passed.Scenario.Score, rulesOf(passed), passed.Tools, passed.Commands, usage.Turns, usage.Calls,
		failed.Scenario.Status, failed.Scenario.Reason, rulesOf(failed),
	}
	want := []any{
		report.Passed, 0.75, []report.RuleID(nil), []string{"ticket_create"}, []string{"ask"}, 2, 1,
		report.Failed, "its score of 0.75 is below its threshold of 0.76", []report.RuleID{report.SmokeFailed},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	// The package's model costs a thousandth of a dollar for each token.
	if tokens := usage.InputTokens + usage.OutputTokens; tokens == 0 || int(usage.Cost*1000+0.5) != tokens {
		t.Errorf("the usage is %+v", usage)
	}

	saved, err := os.ReadFile(passed.Scenario.Trace)
	must(t, err)
	requests, call := gjson.GetBytes(saved, `..#(type=="request")#`), gjson.GetBytes(saved, `..#(data.kind=="call").data.call.text`)
	if len(requests.Array()) != 2 || call.Str != "created #42 in Production" {
		t.Errorf("the trace is %s", saved)
	}
}

func (b bench) longGuardTable(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.json")
	long := b.run(t, "guards:\n- {bash: halt, expect: block}\n"+strings.Repeat("- {bash: git push --force, expect: block}\n- {bash: ls, expect: allow}\n", 100), smoke.Options{TraceFile: trace})
	saved, err := os.ReadFile(trace)
	must(t, err)
	if !gjson.GetBytes(saved, `..#(data.key=="turn_end")`).Exists() {
		t.Error("the trace lacks Pi's own events")
	}
	if starts := strings.Count(string(saved), "startup: 0"); starts != 1 || len(long.Scenario.Guards) != 201 || long.Scenario.Status != report.Passed || long.Tools != nil {
		t.Errorf("201 rows took %d Pi processes, ran %v and gave %v", starts, long.Tools, long.Findings)
	}
}

func (b bench) guardResults(t *testing.T) {
	result := b.run(t, "guards:\n- {name: a, bash: explode, expect: block}\n- {name: b, bash: ls, expect: allow}\n", smoke.Options{})
	want := []report.Guard{
		{Name: "a", Line: 2, Status: report.Failed, Expected: "blocked", Actual: `a hook threw: "the hook exploded"`},
		{Name: "b", Line: 3, Status: report.Passed, Expected: "allowed", Actual: "allowed"},
	}
	if diff := cmp.Diff(want, result.Scenario.Guards); diff != "" || result.Scenario.Score != 0.5 {
		t.Errorf("the score is %v\n%s", result.Scenario.Score, diff)
	}
}

// stalledGuard checks that a hook that never returns fails its row.
func (b bench) stalledGuard(t *testing.T) {
	table := firstScenario(t, "guards:\n- {bash: stall, expect: block}\n")
	table.Timeout = time.Second
	result := b.runScenario(t, table, smoke.Options{})
	if len(result.Findings) != 1 || result.Findings[0].Line != 2 || !strings.Contains(result.Findings[0].Detail, "timed out") {
		t.Errorf("got %+v", result)
	}
}

func (b bench) trust(t *testing.T) {
	result := b.run(t, "scenarios: {trust: false, files: {.pi/prompts/local.md: Mine}, steps: {when: /local}}", smoke.Options{})
	// Pi has asked for trust since 0.79.
	if loaded, want := result.Scenario.Status == report.Passed, b.tickets.Runtime.Version == "0.74.2"; loaded != want {
		t.Errorf("an untrusted prompt was loaded: %t", loaded)
	}
}

func TestEachPartOfAListEarnsItsShare(t *testing.T) {
	result := bench{tickets: noPi(t)}.run(t, "scenarios: {mode: print, steps: {run: echo one three, expect: {text: [one, two, {not: [three, four]}]}}}", smoke.Options{})
	if want := `contains "two" and not contains "three"`; result.Scenario.Score != 0.5 || result.Findings[0].Expected != want {
		t.Errorf("got %+v, want a score of 0.5 and only %s", result, want)
	}
}

func TestRepeatNeedsItsPassRate(t *testing.T) {
	for rate, want := range map[string]report.Status{"75%": report.Passed, "0.8": report.Failed} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, requests.Add(1)) }))
		defer server.Close()
		result := bench{tickets: noPi(t)}.run(t, fmt.Sprintf(`
scenarios:
  mode: print
  repeat: {times: 4, pass: %s}
  steps: {run: "mkdir fresh && node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' %s", expect: {text: {not: 2}}}
`, rate, server.URL), smoke.Options{})
		if got := result.Scenario; got.Status != want || got.Repeat != (report.Repeat{Times: 4, Passed: 3}) || got.Score != 0.75 || (want == report.Failed) != (len(result.Findings) == 1) {
			t.Errorf("at %s: got %+v", rate, result)
		}
	}
}

func TestScenarioForOtherPisIsSkipped(t *testing.T) {
	for version, want := range map[string]report.Status{"0.74.2": report.Skipped, "0.85.1": report.Passed, "2.0.0-beta.1": report.Passed} {
		install := noPi(t)
		install.Runtime.Version = version
		result := bench{tickets: install}.run(t, `scenarios: {pi: [0.85, ">=1"], mode: print, steps: {run: exit 0}}`, smoke.Options{})
		if result.Scenario.Status != want {
			t.Errorf("on %s: got %+v", version, result.Scenario)
		}
	}
}
