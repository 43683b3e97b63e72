package smoke_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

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

var liveOptions = smoke.Options{Live: "remote/big"}

func liveConfig(url, variable, prompt string) string {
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

func TestLiveScenarioNeedsTheFlagAndAKey(t *testing.T) {
	var requests atomic.Int32
	scenario := firstScenario(t, liveConfig(endpoint(t, &requests), "PIVERIFY_TEST_UNSET", "File it"))
	result := bench{tickets: noPi(t)}.runScenario(t, scenario, smoke.Options{})
	if result.Scenario.Status != report.Skipped || !strings.Contains(result.Scenario.Reason, "--live") || requests.Load() != 0 {
		t.Errorf("without the flag: %+v after %d requests", result, requests.Load())
	}
	if _, err := smoke.Run(t.Context(), noPi(t), scenario, liveOptions); err == nil || !strings.Contains(err.Error(), "PIVERIFY_TEST_UNSET") {
		t.Errorf("without the key: %v", err)
	}
}

func (b bench) live(t *testing.T) {
	var requests atomic.Int32
	url := endpoint(t, &requests)
	result := b.run(t, liveConfig(url, "PIVERIFY_TEST_KEY", "File it"), liveOptions)
	if want := (report.Usage{Turns: 2, Calls: 1, InputTokens: 200, OutputTokens: 14}); result.Scenario.Status != report.Passed || result.Scenario.Usage != want {
		t.Errorf("with the flag: %+v", result)
	}

	requests.Store(0)
	result = b.run(t, liveConfig(url, "PIVERIFY_TEST_KEY", "File for ever"), liveOptions)
	if len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, "limit of 3 turns") || requests.Load() != 3 {
		t.Errorf("past the limit: %+v after %d requests", result, requests.Load())
	}
}

func (b bench) unusableLive(t *testing.T) {
	for says, source := range map[string]string{
		"wrong key": liveConfig(endpoint(t, new(atomic.Int32)), "PIVERIFY_TEST_OTHER_KEY", "File it"),
		"remote":    "scenarios: {live: true, steps: {when: Hi}}",
	} {
		if _, err := smoke.Run(t.Context(), b.tickets, firstScenario(t, source), liveOptions); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error with %q", err, says)
		}
	}
}
