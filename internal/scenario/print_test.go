package scenario_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/scenario"
)

func read(path, text string) ([]scenario.Scenario, error) {
	file, err := config.Parse(path, []byte(text))
	if err != nil {
		return nil, err
	}
	settings, err := config.For(nil, file, "", "")
	return settings.Playbook, err
}

var butForLines = cmp.Options{
	cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Line" || p.Last().String() == ".File" }, cmp.Ignore()),
	cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".ExpectLine" }, cmp.Comparer(func(a, b int) bool { return (a == 0) == (b == 0) })),
	cmpopts.IgnoreTypes(scenario.Live{}), // Its content is the config's.
	cmpopts.EquateEmpty(),
}

// checkRoundTrip returns how many scenarios it has printed and read again.
func checkRoundTrip(t *testing.T, path string, scenarios []scenario.Scenario) (checked int) {
	t.Helper()
	for _, want := range scenarios {
		if want.Steps == nil {
			continue
		}
		if checked++; want.Shared != nil {
			want.World, want.Shared = want.Whole(), nil
		}
		printed := "scenarios:\n" + strings.Join(want.Print(), "\n") + "\n"
		if got, err := read(path, printed); err != nil {
			t.Errorf("%s: %v in\n%s", path, err, printed)
		} else if diff := cmp.Diff([]scenario.Scenario{want}, got, butForLines); diff != "" {
			t.Errorf("%s (-printed +read):\n%s\n%s", path, diff, printed)
		}
	}
	return checked
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestPrintedPlaybooksReadTheSame(t *testing.T) {
	for _, glob := range []string{"smoke/testdata/playbooks/*.yaml", "examples/*/piverify.yaml", "examples/*/packages/*/piverify.yaml", "internal/config/testdata/*.yaml"} {
		paths, _ := filepath.Glob(filepath.FromSlash("../../" + glob))
		checked := 0
		for _, path := range paths {
			scenarios, err := read(path, contentOf(t, path))
			if err != nil {
				t.Fatal(err)
			}
			checked += checkRoundTrip(t, path, scenarios)
		}
		if checked == 0 {
			t.Errorf("%s has no scenario", glob)
		}
	}
}

func TestPrintedExamplesOfTheManualReadTheSame(t *testing.T) {
	for _, path := range []string{"../../docs/tests.md", "../../docs/config.md"} {
		checked := 0
		for _, block := range regexp.MustCompile("(?ms)^```yaml\n(.*?)^```").FindAllStringSubmatch(contentOf(t, path), -1) {
			text, keys := block[1], "  "+strings.ReplaceAll(block[1], "\n", "\n  ")
			// An example may be a whole config, an item of the scenarios, or keys of a scenario.
			for _, whole := range []string{text, "scenarios:\n" + text, "scenarios:\n-\n" + keys, "scenarios:\n- steps: [when: Hi]\n" + keys} {
				scenarios, _ := read(path, whole)
				checked += checkRoundTrip(t, path, scenarios)
			}
		}
		if checked == 0 {
			t.Errorf("%s has no scenario", path)
		}
	}
}

// everyPlace has TEXT wherever a scenario takes any text.
const everyPlace = `
scenarios:
  - name: TEXT
    mode: tui
    size: {rows: 10}
    env: {A: TEXT}
    files: {a.txt: TEXT}
    settings: {TEXT: [TEXT]}
    setup: [TEXT]
    bin: {gh: [{if: TEXT, output: TEXT, stderr: TEXT, files: {b: TEXT}}]}
    http: {api: [{if: {body: TEXT}, headers: {TEXT: TEXT}, body: TEXT}]}
    mocks: {a: {if: {TEXT: TEXT}, text: TEXT, details: TEXT}}
    side: [{if: TEXT, says: TEXT}]
    entries: [{type: TEXT, data: TEXT}, {user: TEXT}]
    ui: {input: [TEXT], select: {title: TEXT, answer: TEXT}}
    steps:
      - when: TEXT
        model:
          - {says: TEXT, calls: TEXT, with: {TEXT: TEXT}, expect: {text: TEXT, details: {a: {equals: TEXT}}}}
          - {error: {message: TEXT}}
          - says: TEXT
        expect: {text: TEXT, notify: TEXT, requests: {contains: TEXT}, files: {a.txt: TEXT}, bin: {gh: TEXT}}
      - keys: [TEXT]
      - run: TEXT
      - wait: {screen: {not: TEXT}}
`

func TestPrintedTextsReadTheSame(t *testing.T) {
	for _, text := range []string{
		"${home}", scenario.Literal("${home}"), "${", `"quoted" and 'quoted'`, `back\slash \n`, "two\nlines\n", "a\r\n\tb", " padded ",
		"héllo 世界 🙂", "\x1b[31m\x00\x7f", "\u0085\u00a0\u2028\ufeff\U000e0001", "a: b", "a #b", "- a", "[a, b]", "{a}", "*a", "&a", "!a", "|", ">", "%", "@", "---", "<<", "?",
		"true", "No", "on", "y", "null", "~", "cancel", "absent", "1", "1.10", "1.2.3", "-1", "1e3", "0x10", ".inf", "12:30", "2026-01-01", "a b", "a - b",
	} {
		quoted, _ := json.Marshal(text)
		escaped := strings.NewReplacer("\x7f", `\x7f`, "\u0085", `\u0085`, "\ufeff", `\ufeff`).Replace(string(quoted))
		scenarios, err := read("piverify.yaml", strings.ReplaceAll(everyPlace, "TEXT", escaped))
		if err != nil || scenarios[0].Steps[0].Input != text {
			t.Errorf("%q is not read as itself: %v", text, err)
			continue
		}
		checkRoundTrip(t, "piverify.yaml", scenarios)
	}
}

// A field of the package's own JSON may have the name of a switch or of an operator.
func TestPrintedMatchersReadTheSame(t *testing.T) {
	for _, expect := range []string{
		"{calls: {error: true, details: {error: {equals: true}}, with: {blocked: {equals: false}}}}",
		"{calls: {with: {matches: a, count: 2, all: [{a: b}]}}}",
		"{calls: {with: {all: [{a: b}, {not: {c: d}}]}}}",
		"{calls: {with: {a: {count: 0}, b: null}, details: {n: {gt: 1, lte: '${n}'}}}}",
		"{calls: {count: {max: 2}}, notify: {min: 1}, requests: 0}",
		"{files: {a: true, b: false, count: {json: {a: 1}}}}",
		"{text: {not: {all: [a, b]}}, system: {not: [a, b]}, calls: {not: {all: [{error: true}]}}}",
		"{files: {not: a}, text: {contains: [a, b]}, user: {equals: ''}}",
	} {
		scenarios, err := read("piverify.yaml", "scenarios: [{steps: [{when: hi, expect: "+expect+"}]}]")
		if err != nil {
			t.Errorf("%s: %v", expect, err)
		}
		checkRoundTrip(t, "piverify.yaml", scenarios)
	}
}
