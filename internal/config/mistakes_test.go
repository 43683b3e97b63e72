package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/report"
)

func inScenario(line string) string {
	return "scenarios:\n  - steps: [{when: Hi}]\n    " + line + "\n"
}

func inStep(line string) string {
	return "scenarios:\n  - steps:\n      - when: Hi\n        " + line + "\n"
}

var wrongConfigs = []struct {
	source string
	line   int
	says   string
}{
	{"pi: 1\nexpcet: {}", 2, `did you mean "expect"?`},
	{"zzz: 1", 1, "the keys here are pi, advisory"},
	{"- pi", 1, "the file is a list"},
	{"pi: 1\ntimeout: 1s\npi: 2", 3, "duplicate of the one on line 1"},
	{"pack: {dir: a,\n  dir: b}", 2, "duplicate"},
	{"expect:\n\ttools: 1", 2, "tab"},
	{"expect:\n  skills: 1\n  \ttools: 1", 3, "tab"},
	{"pi:\n\t- 1.10.0", 2, "tab"},
	{"pi: [1.10.0\ntimeout: 1s", 2, "does not parse"},
	{"\npi: >=0.85", 2, "put quotes around"},
	{"pi: 1\n---\npi: 2", 3, "second YAML document"},
	{"```yaml\npi: 1\n```", 1, "Markdown fence"},
	{"pi: 1\nroute:\u00a0git\ntimeout: 1s", 2, "no-break space"},
	{"pi: 1\npack: make\ttarball", 2, "a value has a tab"},
	{"pi: *nope", 1, "no anchor"},
	{"pi: &a [*a]", 1, "no anchor"},
	{"pack: {<<: text}", 1, "merges maps"},
	{"expect: {files: [!secret ]}", 1, "quotes"},
	{"pi: 1\n# caf\xe9", 2, "UTF-8"},
	{"expect:\n  coverage: 0.7", 2, "such as 70%"},
	{"expect: {coverage: 0%}", 1, "above 0%"},
	{"expect: {coverage: 101%}", 1, "up to 100%"},
	{"expect: {coverage: NaN%}", 1, "a percentage"},
	{"timeout: soon", 1, "a duration"},
	{"timeout: 0", 1, "longer than zero"},
	{"route: pnpm", 1, `did you mean "npm"?`},
	{"rules:\n  host-dependence: off", 2, `did you mean "host-dependency"?`},
	{"rules: {crash: on}", 1, "off, warning, error"},
	{"ignore:\n  - rule: crash", 2, "needs a reason"},
	{"ignore: {reason: why}", 1, "rule"},
	{"ignore: {rule: crash, reason: why, file: '[a'}", 1, "not a valid glob"},
	{"sandbox: {env: [KEY=value]}", 1, "not a name"},
	{"sandbox: {network: ['https://example.com']}", 1, "no scheme"},
	{"sandbox: {network: [5432]}", 1, "write localhost:5432"},
	{"sandbox: {network: ['localhost:']}", 1, "from 1 to 65535"},
	{"sandbox: {network: ['localhost:65536']}", 1, "from 1 to 65535"},
	{"live: {network: ['localhost:postgres']}", 1, "from 1 to 65535"},
	{"sandbox: {network: ['unix:app.sock']}", 1, "whole path"},
	{"live: {url: example.com}", 1, "URL"},
	{"expect: {tools: -1}", 1, "whole number"},
	{"expect: {tools: {}}", 1, "expects nothing"},
	{"expect:\n  tools:", 2, "has no value"},
	{"workspace:\n  packages:\n    a: {workspace: {}}", 3, `unknown key "workspace"`},
	{"workspace:\n  packages:\n    a: {route: x}", 3, "route cannot be"},
	{"guards:\n  - {bash: ls}", 2, "expect"},
	{"guards:\n  - {bash: ls, calls: read, expect: block}", 2, "cannot be used together"},
	{"guards:\n  - {bash: ls, expect: allow, reason: x}", 2, "only given for a call that is blocked"},
	{"guards:\n  - {bash: ls, expect: allow, cwd: ..}", 2, "outside"},
	{"guards:\n  - {bash: echo a, b, expect: allow}", 2, "quotes"},
	{"scenarios:\n  - name: a", 2, "steps"},
	{"scenarios:\n  - steps: []", 2, "empty list"},
	{"scenarios:\n  - {name: a, steps: {when: x}}\n  - {name: a, steps: {when: x}}", 3, "also named"},
	{"scenarios:\n  - steps:\n      - keys: enter", 3, "mode: tui"},
	{"scenarios:\n  - steps:\n      - do: relaod", 3, `did you mean "reload"?`},
	{"scenarios:\n  - steps:\n      - expect: {notify: a}", 3, "a step needs one of"},
	{"scenarios:\n  - live: true\n    steps: {when: Hi, model: Done}", 3, "live"},
	{"include: nowhere/*.yaml", 1, "matches no file"},
	{"live: {cost: free}", 1, "US dollars"},
	{"guards:\n  - {name: a, rows: {bash: ls, expect: allow}}\n  - {name: a, rows: {bash: ls, expect: allow}}", 3, "also named"},
	{"scenarios:\n  - steps:\n      - wait: job done", 3, "{notify: done}"},
	{"scenarios:\n  - steps:\n      - wait: {}", 3, "checks nothing"},
	{"scenarios:\n  - steps:\n      - wait: {screen: a}", 3, "mode: tui"},
	{inScenario("pi: newest"), 3, "a range"},
	{inScenario("repeat: {pass: 50%}"), 3, "times"},
	{inStep("expect: {text: {gt: many}}"), 4, "a number"},
	{inStep("expect: {text: {above: 1}}"), 4, `did you mean "gt"?`},
	{inScenario("size: 80x24"), 3, "mode: tui"},
	{inScenario("threshold: 80"), 3, "at most 1"},
	{inScenario("provider: acme"), 3, "PROVIDER/MODEL"},
	{inScenario("args: [--mode=json]"), 3, "set by piverify"},
	{inScenario("args: [--model, big]"), 3, "PROVIDER/MODEL"},
	{inScenario("files: {../up: x}"), 3, "outside"},
	{inScenario("files: {~/../up: x}"), 3, "outside"},
	{inScenario("files: {/etc/x: x}"), 3, "outside"},
	{inScenario("files: {'${package}/x': x}"), 3, "outside"},
	{inScenario("fixture: nowhere"), 3, "not a folder"},
	{inScenario("companions: pi-other"), 3, "npm:NAME"},
	{inScenario("bin: {../gh: x}"), 3, "not a program's name"},
	{inScenario("http: {home: x}"), 3, "variable's name"},
	{inScenario("mocks: {bash: [a, b]}"), 3, "never used"},
	{inScenario("ui: {confirm: maybe}"), 3, "true or false"},
	{inScenario("ui: {input: {index: 1}}"), 3, "only answers a select"},
	{inScenario("side: {model: {calls: a, expect: b}}"), 3, "not seen"},
	{inStep("bash: ls"), 4, "cannot be used together"},
	{inStep("expect: {stdout: a}"), 4, "mode: print"},
	{inStep("expect: {screen: a}"), 4, "mode: tui"},
	{inStep("expect: {exit: 1}"), 4, "bash or run"},
	{inStep("expect: {}"), 4, "checks nothing"},
	{inStep("expect: {notify: {}}"), 4, "checks nothing"},
	{inStep("expect: {notify: }"), 4, "checks nothing"},
	{inStep("expect: {notify: {all: []}}"), 4, "empty list"},
	{inStep("expect: {notify: ''}"), 4, "everything contains"},
	{inStep("expect: {notify: {count: {min: 0}}}"), 4, "checks nothing"},
	{inStep("expect: {notify: {contain: a}}"), 4, `did you mean "contains"?`},
	{inStep("expect: {user: {matches: '(?=a)'}}"), 4, "RE2"},
	{inStep("expect: {requests: many}"), 4, "whole number"},
	{inStep("model: [{says: a, expect: b}]"), 4, "goes with a single call"},
	{inStep("model: [{calls: a, args: {}}]"), 4, `did you mean "with"?`},
	{inStep("model: [{calls: a, error: true}]"), 4, "expect: {error: true}"},
	{inStep("model: [{calls: a, with: {id: ${id}}}]"), 4, "put quotes around"},
	{inStep("model: [{calls: a, save: {id: result.id}}]"), 4, "text or details"},
	{inStep("model: [{calls: a, expect: {blocked: false, reason: b}}]"), 4, "blocked"},
}

func chainHas(mistake *report.InputError, line int, says string) bool {
	return mistake != nil && (mistake.Line == line && strings.Contains(mistake.Message+mistake.Fix, says) || chainHas(mistake.Next, line, says))
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for _, mistake := range wrongConfigs {
		_, err := Parse("piverify.yaml", []byte(mistake.source))
		var input *report.InputError
		if !errors.As(err, &input) || !chainHas(input, mistake.line, mistake.says) {
			t.Errorf("%s\ngot %v\nwant line %d and %q", mistake.source, err, mistake.line, mistake.says)
		}
	}
}

func TestEveryMistakeIsReportedOnce(t *testing.T) {
	_, err := Parse("piverify.yaml", []byte(`x-step: &step {when: Hi, expect: {notfy: a}}
scenarios:
  - mode: tiu
    steps:
      - expect: {screen: a}
        wen: Hi
      - *step
      - *step
      - {do: relaod, model: []}
timeout: soon
ignore: {reason: why}
`))
	var lines []int
	for mistake, _ := errors.AsType[*report.InputError](err); mistake != nil; mistake = mistake.Next {
		lines = append(lines, mistake.Line)
	}
	if want := []int{1, 3, 6, 9, 9, 10, 11}; !slices.Equal(lines, want) {
		t.Errorf("got lines %v, want %v:\n%v", lines, want, err)
	}
}

func TestLimits(t *testing.T) {
	bomb, wide, indented := "x-0: &a0 [x, x]\n", "x-wide:\n", ""
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("x-%d: &a%d [*a%d, *a%[3]d, *a%[3]d]\n", i, i, i-1)
	}
	for i := range 2001 {
		wide += fmt.Sprintf(" k%d: v\n", i)
	}
	for i := range 100 {
		indented += strings.Repeat(" ", i) + "x-a:\n"
	}
	for name, limit := range map[string]struct{ source, says string }{
		"size":     {strings.Repeat("# comment\n", 110_000), "1 MiB"},
		"brackets": {"x-a: " + strings.Repeat("[", 50_000), "64 levels"},
		"dashes":   {strings.Repeat("- ", 50_000) + "a", "64 levels"},
		"indents":  {indented, "64 levels"},
		"aliases":  {bomb, "aliases expanded"},
		"keys":     {wide, "2000 keys"},
	} {
		if _, err := Parse("piverify.yaml", []byte(limit.source)); err == nil || !strings.Contains(err.Error(), limit.says) {
			t.Errorf("%s: got %v, want %q", name, err, limit.says)
		}
	}
	rows := settings(t, "guards:\n"+strings.Repeat("  - bash: ls\n    expect: allow\n", 5000)).Playbook[0].Guards
	if len(rows) != 5000 || rows[4999].Line != 10000 {
		t.Errorf("a long table gave %d rows", len(rows))
	}
}
