package record

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
)

func session(t *testing.T, events string) Session {
	t.Helper()
	s := Session{Folders: map[string]string{"/box/home": "home", "/box/home/pkg": "package"}, DefaultReply: "Hint.", Mask: strings.NewReplacer("known-key", "***").Replace}
	for line := range strings.Lines(strings.TrimSpace(events)) {
		var event evidence.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(line, err)
		}
		s.Events = append(s.Events, event)
	}
	return s
}

func TestSteps(t *testing.T) {
	for name, c := range map[string]struct{ events, want string }{
		"nothing is done": {`{"kind":"notify","text":"Hello"}
			{"kind":"typed","text":"/quit"}`, ""},
		"a default reply needs no script": {`{"kind":"typed","text":"Read /box/home/pkg/a and ${b}"}
			{"kind":"reply","text":"Hint."}
			{"kind":"typed","text":"/new"}
			{"kind":"typed","text":"!! false"}
			{"kind":"bash","exitCode":1}`, `
			- when: "Read ${package}/a and $${b}"
			- do: new-session
			- bash: "false"
			  expect: {exit: 1}`},
		"later work is waited for": {`{"kind":"typed","text":"/job"}
			{"kind":"idle"}
			{"kind":"status","key":"clock","text":"ticking"}
			{"kind":"notify","text":"Job done in 12 ms"}
			{"kind":"reply","text":"Hint."}`, `
			- when: /job
			- wait: {notify: Job done in}
			  model:
			    - says: OK.`},
		"secrets are left out": {`{"kind":"typed","text":"/key known-key"}
			{"kind":"dialog","dialog":{"method":"input","title":"Your API key"}}
			{"kind":"key","text":"typed-secret"}
			{"kind":"answer","key":"Your API key","data":"typed-secret"}
			{"kind":"notify","text":"Stored the key typed-secret"}
			{"kind":"typed","text":"/login"}
			{"kind":"key","text":"another"}`, `
			- when: "/key ***"
			  ui: {input: "***"}
			  expect: {dialogs: Your API key, notify: Stored the key}`},
		"answers": {`{"kind":"typed","text":"/ask"}
			{"kind":"dialog","dialog":{"method":"select","title":"Which","options":["now","at 10:30"]}}
			{"kind":"answer","key":"Which","data":"at 10:30"}
			{"kind":"dialog","dialog":{"method":"select","title":"Which","options":["now"]}}
			{"kind":"answer","key":"Which"}`, `
			- when: /ask
			  ui: {select: [1, cancel]}
			  expect: {dialogs: Which}`},
		"typed text is no key's name": {`{"kind":"key","key":"ctrl+k"}
			{"kind":"focus","text":"╭───╮\n│ Search │"}
			{"kind":"key","text":"u"}
			{"kind":"key","text":"p"}
			{"kind":"key","key":"pageUp"}`, `
			- keys: [ctrl+k]
			  expect: {screen: Search}
			- keys: [u, p, pageup]`},
		"calls": {`{"kind":"typed","text":"Go"}
			{"kind":"reply","data":[{"id":"1","name":"bash","arguments":{"command":"rm x"}},{"id":"2|fc_1","name":"start"}]}
			{"kind":"call","call":{"id":"1","outcome":"blocked","reason":"Not allowed"}}
			{"kind":"call","call":{"id":"2","outcome":"ran","text":"Started","details":{"job":{"id":"j7f3a"}}}}
			{"kind":"reply","data":[{"id":"3","name":"await","arguments":{"job":"j7f3a"}}]}
			{"kind":"escape"}`, `
			- when: Go
			  model:
			    - {calls: [{calls: bash, with: {command: rm x}, expect: {blocked: true, reason: Not allowed}}, {calls: start, expect: {text: Started}, save: {id1: details.job.id}}]}
			    - {calls: await, with: {job: "${id1}"}, abort: true}`},
	} {
		got := strings.Join(scenario.Scenario{Steps: Steps(session(t, c.events))}.Print()[1:], "\n")
		if diff := cmp.Diff(strings.TrimPrefix(strings.ReplaceAll(c.want, "\t\t\t", "    "), "\n"), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestExpectedTextIsWhatEveryRunHas(t *testing.T) {
	for text, want := range map[string]string{
		"Hello, Ada!":            "Hello, Ada!",
		"3 notes":                "3 notes",
		"Use /help or a/b":       "Use /help or a/b",
		"Saved to /tmp/x/y.json": "Saved to",
		"In /box/home/a b":       "In",
		"Started as pid 48213":   "Started as pid",
		"At 2026-12-27T10:00:00.123Z, all is well":          ", all is well",
		"Due Sun Dec 27 2026 10:00:00 GMT+0000 (Universal)": "Due",
		"Listening on http://127.0.0.1:4000/":               "Listening on",
		"\x1b[1mcommit 9fceb02\x1b[0m":                      "commit",
		"550e8400-e29b-41d4-a716-446655440000\nNext":        "Next",
		"ghp_" + strings.Repeat("aB3xZ9", 6):                "",
	} {
		if got := newCleaner(session(t, "{}"), nil).expected(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestInsert(t *testing.T) {
	for config, want := range map[string]string{
		"":                           "scenarios:\n  - new\n",
		"pi: 1 # one":                "pi: 1 # one\n\nscenarios:\n  - new\n",
		"pi: 1\n...\n":               "pi: 1\n\nscenarios:\n  - new\n...\n",
		"scenarios: [] # none\n":     "scenarios: # none\n  - new\n",
		"scenarios:\n  # - a\npi: 1": "scenarios:\n  # - a\n  - new\npi: 1\n",
		"\ufeffscenarios:\r\n    - a:\r\n      - b\r\n": "\ufeffscenarios:\r\n    - a:\r\n      - b\r\n    - new\r\n",
		"scenarios:\n- a\n\n# b\n- b\n\n# pi\npi: 1\n":  "scenarios:\n- a\n\n# b\n- b\n\n- new\n\n# pi\npi: 1\n",
		"workspace:\n  scenarios:\n    - a\n":           "workspace:\n  scenarios:\n    - a\n\nscenarios:\n  - new\n",
	} {
		if got, err := Insert(config, []string{"- new"}); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", config, got, err, want)
		}
	}
	if _, err := Insert("\xff\xfep\x00", []string{"- new"}); err == nil {
		t.Error("UTF-16 is taken for UTF-8")
	}
}
