package smoke_test

import (
	"fmt"
	"io"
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

func rules(result smoke.Result) []report.RuleID {
	var ids []report.RuleID
	for _, finding := range result.Findings {
		ids = append(ids, finding.Rule)
	}
	return ids
}

// crashes checks that a Pi that dies gives one finding, and none for the expectations that it takes with it.
func (b bench) crashes(t *testing.T) {
	for source, shows := range map[string][]string{
		"scenarios: {steps: [{when: /die, expect: {notify: x}}, {when: Hi, expect: x}]}": {"commands.ts", "process.exit"},
		"scenarios: {mode: tui, steps: [{when: /bad-footer, expect: {screen: never}}]}":  {"commands.ts", "toUpperCase", "The last screen"},
	} {
		result := b.run(t, source, smoke.Options{})
		if !slices.Equal(rules(result), []report.RuleID{report.Crash}) || result.Scenario.Status != report.Failed || result.Scenario.Score != 0 {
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
		passed.Scenario.Status, passed.Scenario.Score, rules(passed), passed.Tools, passed.Commands, usage.Turns, usage.Calls,
		failed.Scenario.Status, failed.Scenario.Reason, rules(failed),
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

func (b bench) guardTable(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.json")
	long := b.run(t, "guards:\n- {bash: halt, expect: block}\n"+strings.Repeat("- {bash: git push --force, expect: block}\n- {bash: ls, expect: allow}\n", 100), smoke.Options{TraceFile: trace})
	saved, err := os.ReadFile(trace)
	must(t, err)
	if starts := strings.Count(string(saved), "startup: 0"); starts != 1 || len(long.Scenario.Guards) != 201 || long.Scenario.Status != report.Passed || long.Tools != nil {
		t.Errorf("201 rows took %d Pi processes, ran %v and gave %v", starts, long.Tools, long.Findings)
	}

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
	table := load(t, writeTemp(t, "piverify.yaml", "guards:\n- {bash: stall, expect: block}\n"))[0]
	table.Timeout = time.Second
	result, err := smoke.Run(t.Context(), b.tickets, table, smoke.Options{})
	must(t, err)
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

const liveKey = "made-up-live-key"

// endpoint is a stand-in for a real provider. Its model files a ticket and then stops, unless it is told to go on.
func endpoint(t *testing.T, requests *atomic.Int32) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n := requests.Add(1)
		if r.Header.Get("Authorization") != "Bearer "+liveKey || strings.Contains(string(body), "piverify_main") {
			http.Error(w, `{"error":{"message":"wrong key"}}`, http.StatusUnauthorized)
			return
		}
		choice := fmt.Sprintf(`"delta":{"tool_calls":[{"index":0,"id":"c%d","type":"function",`+
			`"function":{"name":"ticket_create","arguments":"{\"title\":\"Bug\"}"}}]},"finish_reason":"tool_calls"`, n)
		if strings.Contains(string(body), "created #42") && !strings.Contains(string(body), "for ever") {
			choice = `"delta":{"content":"Filed."},"finish_reason":"stop"`
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[{%s}],\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":7}}\n\ndata: [DONE]\n\n", choice)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func (b bench) live(t *testing.T) {
	var requests atomic.Int32
	url, options := endpoint(t, &requests), smoke.Options{Live: "remote/big"}
	source := func(variable, prompt string) string {
		return fmt.Sprintf(`
live: {url: %q, env: %s, turns: 3}
scenarios:
  live: true
  steps:
    - when: %s
      expect: {calls: {tool: ticket_create, with: {title: Bug}}, text: Filed, system: triage, requests: 2}
    - bash: echo "[$PIVERIFY_TEST_OTHER_KEY]"
      expect: "[]"
`, url, variable, prompt)
	}

	result := b.run(t, source("PIVERIFY_TEST_KEY", "File it"), smoke.Options{})
	if result.Scenario.Status != report.Skipped || !strings.Contains(result.Scenario.Reason, "--live") || requests.Load() != 0 {
		t.Errorf("without the flag: %+v after %d requests", result, requests.Load())
	}

	result = b.run(t, source("PIVERIFY_TEST_KEY", "File it"), options)
	if want := (report.Usage{Turns: 2, Calls: 1, InputTokens: 200, OutputTokens: 14}); result.Scenario.Status != report.Passed || result.Scenario.Usage != want {
		t.Errorf("with the flag: %+v", result)
	}

	requests.Store(0)
	result = b.run(t, source("PIVERIFY_TEST_KEY", "File for ever"), options)
	if len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, "limit of 3 turns") || requests.Load() != 3 {
		t.Errorf("past the limit: %+v after %d requests", result, requests.Load())
	}

	for _, unusable := range []struct{ source, says string }{
		{source("PIVERIFY_TEST_OTHER_KEY", "File it"), "wrong key"},
		{source("PIVERIFY_TEST_UNSET", "File it"), "PIVERIFY_TEST_UNSET"},
		{"scenarios: {live: true, steps: {when: Hi}}", "remote"},
	} {
		_, err := smoke.Run(t.Context(), b.tickets, load(t, writeTemp(t, "piverify.yaml", unusable.source))[0], options)
		if err == nil || !strings.Contains(err.Error(), unusable.says) {
			t.Errorf("got %v, want an error with %q", err, unusable.says)
		}
	}
}
