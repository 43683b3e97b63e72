package config

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/report"
)

var update = flag.Bool("update", false, "rewrite testdata/everything.json and the generated part of the JSON schema")

// settings reads a config as if it lay in testdata.
func settings(t *testing.T, source string) Package {
	t.Helper()
	file, err := Parse(filepath.Join("testdata", "piverify.yaml"), []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	p, err := For(nil, file, "pi-demo", "testdata")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// dump gives the settings as JSON, with no zero values and no path of this machine.
func dump(t *testing.T, p Package) string {
	t.Helper()
	p.Texts = nil
	var data any
	decoder := json.NewDecoder(strings.NewReader(jsonx.String(p)))
	decoder.UseNumber()
	if err := decoder.Decode(&data); err != nil {
		t.Fatal(err)
	}
	text, err := json.MarshalIndent(prune(data), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text) + "\n"
}

func prune(data any) any {
	switch data := data.(type) {
	case string:
		return filepath.ToSlash(strings.Replace(data, fsx.Real("testdata"), "$DIR", 1))
	case []any:
		for i := range data {
			data[i] = prune(data[i])
		}
	case map[string]any:
		for key, value := range data {
			isField := key[0] >= 'A' && key[0] <= 'Z'
			isPointer := key == "Mocked" || key == "Index"
			if data[key] = prune(value); isField && (value == nil || !isPointer && (value == "" || value == false || value == json.Number("0"))) {
				delete(data, key)
			}
		}
	}
	return data
}

func everything(t testing.TB) string {
	t.Helper()
	source, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func TestEveryKeyMeansWhatItSays(t *testing.T) {
	got := dump(t, settings(t, everything(t)))
	if *update {
		if err := os.WriteFile("testdata/everything.json", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/everything.json")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	source := everything(t)
	wide := func(text string, bigEndian bool) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			pair := []byte{byte(unit), byte(unit >> 8)}
			if bigEndian {
				pair[0], pair[1] = pair[1], pair[0]
			}
			data = append(data, pair...)
		}
		return string(data)
	}
	want := dump(t, settings(t, source))
	for name, variant := range map[string]string{
		"BOM":             "\ufeff" + source,
		"CRLF":            strings.ReplaceAll(source, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(source, "\n", "\r"),
		"UTF-16LE":        wide("\ufeff"+strings.ReplaceAll(source, "\n", "\r\n"), false),
		"UTF-16BE":        wide("\ufeff"+source, true),
		"UTF-16, no mark": wide(source, false),
		"no last newline": strings.TrimSuffix(source, "\n"),
		"trailing spaces": strings.ReplaceAll(source, "\n", "  \n"),
		"trailing tabs":   strings.ReplaceAll(source, "\n", "\t\n"),
		"comments":        strings.ReplaceAll(source, "\n", " # it's: {a note}\n"),
		"document marks":  "--- " + source + "...\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, dump(t, settings(t, variant))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestShortFormsEqualLongOnes(t *testing.T) {
	step := func(text string) string { return "scenarios: [{steps: [{when: Hi, " + text + "}]}]" }
	scenario := func(text string) string { return "scenarios: [{steps: [{when: Hi}], " + text + "}]" }
	for _, forms := range [][2]string{
		{"pi: 1.10", `pi: ["1.10"]`},
		{"pi: v1.10.0, 0.74.2", `pi: ["1.10.0", "0.74.2"]`},
		{"pi: !!str 1.10", `pi: "1.10"`},
		{"timeout: 90", "timeout: 1m30s"},
		{"exercise: yes", "exercise: {skip: []}"},
		{"exercise: Off", ""},
		{"scenarios:\nexpect:\n", "# nothing"},
		{"rules: {crash: no, exit-hang: warn}", `rules: {crash: "off", exit-hang: warning}`},
		{"pack: | # a block keeps its tabs\n  a\n  \tb\n", `pack: "a\n\tb\n"`},
		{"pack: make", "pack: {command: make}"},
		{"sandbox: {network: no, env: A}", "sandbox: {env: [A]}"},
		{"expect: {tools: greet, files: LICENSE}", "expect: {tools: {include: [greet]}, files: {include: [./LICENSE]}}"},
		{"expect: {tools: []}", "expect: {tools: {exactly: []}}"},
		{"{x-v: &v 1.10, pi: [*v]}", "pi: 1.10"},
		{"{x-a: &a {command: a, dir: a}, x-b: &b {dir: b}, pack: {command: c, <<: [*b, *a]}}", "pack: {command: c, dir: b}"},
		{"guards: {bash: ls, expect: allowed}", "guards: {rows: [{name: ls, calls: bash, with: {command: ls}, expect: allow}]}"},
		{step("model: Done."), step("model: [{says: Done.}]")},
		{step("model: {calls: [a]}"), step("model: [{calls: a, with: {}}]")},
		{step("model: {calls: a, expect: x}"), step("model: {calls: a, expect: {text: {contains: x}, error: no}}")},
		{step("model: {calls: a, expect: {reason: x}}"), step("model: {calls: a, expect: {blocked: yes, reason: x}}")},
		{step("model: {error: 429}"), step("model: {error: {status: 429, message: Too Many Requests}}")},
		{step("expect: {notify: [a, b]}"), step("expect: {notify: {all: [a, b]}}")},
		{step("expect: {notify: {not: [a, b]}}"), step("expect: {notify: {not: {any: [a, b]}}}")},
		{step("expect: {notify: 0, requests: {min: 1}}"), step("expect: {notify: {count: 0}, requests: {count: {min: 1}}}")},
		{step("expect: {files: {a: false}}"), step("expect: {files: {a: {exists: no}}}")},
		{scenario("args: --a --b"), scenario("args: [--a, --b]")},
		{scenario("args: --a --provider p --model m"), scenario("args: --a, provider: p/m")},
		{scenario("bin: {jq: null}"), scenario("bin: {jq: absent}")},
		{scenario("git: on"), scenario("git: {branch: main}")},
		{scenario("mocks: {bash: a}"), scenario("mocks: {bash: [{content: [{type: text, text: a}]}]}")},
		{scenario("bin: {gh: a, jq: false}"), scenario("bin: {gh: [{output: a}], jq: absent}")},
		{scenario("ui: {select: {Where: 1}}"), scenario("ui: {select: [{title: Where, index: 1}]}")},
		{scenario("mode: tui, size: 40x12"), scenario("mode: TUI, size: {columns: 40, rows: 12}")},
	} {
		if diff := cmp.Diff(dump(t, settings(t, forms[1])), dump(t, settings(t, forms[0]))); diff != "" {
			t.Errorf("%s\n%s", forms[0], diff)
		}
	}
}

func write(t *testing.T, path, source string) *File {
	t.Helper()
	if err := fsx.WriteFile(path, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestMembersInheritFromTheRoot(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's a répo`)
	member := filepath.Join(dir, "packages", "a")
	root := write(t, filepath.Join(dir, "piverify.yaml"), `pi: 1.0.0
advisory: latest
timeout: 10s
rules: {crash: warning, exit-hang: off}
ignore: {rule: crash, reason: root}
live: {turns: 3}
expect: {tools: 9}
guards: {bash: ls, expect: allow}
workspace:
  packages:
    pi-a: {pi: 2.0.0, timeout: 20s}
    ./packages/a/: {scenarios: {name: from the root, live: true, steps: {when: Hi}}}
    pi-b: {route: git}
`)
	own := write(t, filepath.Join(member, "piverify.yml"), "timeout: 30s\nrules: {crash: error}\nignore: {rule: crash, reason: own}\n")
	p, err := For(root, own, "pi-a", member)
	if err != nil || len(p.Playbook) != 1 {
		t.Fatal(p.Playbook, err)
	}
	scenario := p.Playbook[0]
	got := []any{p.Pi, p.PiAt.Line, p.Advisory, p.Timeout, p.Route, p.Rules, p.Ignore, len(p.Expect.Kinds), scenario.File, scenario.Live.Turns}
	want := []any{
		[]string{"2.0.0"}, 11, []string{"latest"}, 30 * time.Second, "npm",
		map[report.RuleID]string{report.Crash: "error", report.ExitHang: "off"},
		[]Ignore{
			{Rule: report.Crash, Reason: "root", In: "../../piverify.yaml", Line: 5},
			{Rule: report.Crash, Reason: "own", In: "piverify.yml", Line: 3},
		},
		0, "../../piverify.yaml", 3,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	p, err = For(root, root, "pi-root", dir)
	if err != nil || len(p.Ignore) != 1 || len(p.Playbook) != 1 || len(p.Expect.Kinds) != 1 {
		t.Errorf("a root that is a package got %+v, %v", p, err)
	}
}

func TestInclude(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "[a] folder")
	for name, source := range map[string]string{
		"tests/b.yaml":         "x-hi: &hi {when: Hi}\nscenarios: [{steps: *hi, fixture: data}, {name: named, steps: *hi}]",
		"tests/a.yaml":         "guards: {bash: ls, expect: allow}",
		"tests/empty.yaml":     "# later",
		"tests/data/clash.yml": "\nscenarios: {name: named, steps: {when: Hi}}\npi: 1",
	} {
		if err := fsx.WriteFile(filepath.Join(dir, name), []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(dir, "piverify.yaml")
	p, err := For(nil, write(t, path, "include: ['**/*.yaml', tests/b.yaml]\nscenarios: {steps: {when: Hi}}"), "pi-demo", dir)
	var got []string
	for _, s := range p.Playbook {
		got = append(got, s.File+" "+s.Name+" "+filepath.Base(filepath.Dir(s.Fixture)))
	}
	want := []string{"piverify.yaml scenario 1 .", "tests/a.yaml tests/a.yaml: guards .", "tests/b.yaml tests/b.yaml: scenario 1 tests", "tests/b.yaml named ."}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}

	_, err = Parse(path, []byte("include: [tests/b.yaml, tests/data/*]"))
	for _, says := range []string{"clash.yml:2: the scenario on line 2 of", `clash.yml:3: unknown key "pi" in included file`} {
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	if path, err := Find(dir); path != "" || err != nil {
		t.Errorf("an empty folder gave %q, %v", path, err)
	}
	short := write(t, filepath.Join(dir, "piverify.yml"), "")
	if path, err := Find(dir); path != short.Path || err != nil {
		t.Errorf("got %q, %v", path, err)
	}
	write(t, filepath.Join(dir, "piverify.yaml"), "")
	var input *report.InputError
	if _, err := Find(dir); !errors.As(err, &input) {
		t.Errorf("two files gave %v", err)
	}
	if _, err := Load(dir); !errors.As(err, &input) {
		t.Errorf("loading a folder gave %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(everything(f)))
	for _, mistake := range wrongConfigs {
		f.Add([]byte(mistake.source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		file, err := Parse("testdata/piverify.yaml", source)
		if err == nil {
			// Only For knows the stubs that a monorepo's root adds.
			if _, err := For(file, file, "pi-old", "testdata"); err != nil && !strings.Contains(err.Error(), "has no stub") {
				t.Fatalf("a file that loaded was refused later: %v", err)
			}
		} else if input := (*report.InputError)(nil); !errors.As(err, &input) || input.Message == "" || input.Fix == "" {
			t.Fatalf("no cause or no next step: %#v", err)
		}
	})
}
