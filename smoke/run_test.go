package smoke_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

// A bench runs scenarios against the package in testdata/tickets.
type bench struct {
	tickets, companion *sandbox.Install
	// start, if set, stands in for starting a real Pi.
	start func(context.Context, pi.Options) (smoke.PiSession, error)
}

// recorded are the tests that have a file in testdata/recorded.
var recorded = map[string]func(bench, *testing.T){
	"conversation": playbook("conversation"), "dialogs": playbook("dialogs"), "endings": playbook("endings"),
	"guards": playbook("guards"), "print": playbook("print"), "terminal": playbook("terminal"), "results": playbook("results"),
	"crashes": bench.crashes, "scores": bench.scores, "guard-results": bench.guardResults, "stalled-guard": bench.stalledGuard,
}

func playbook(name string) func(bench, *testing.T) {
	return func(b bench, t *testing.T) { b.play(t, "testdata/playbooks/"+name+".yaml") }
}

func TestFromRecords(t *testing.T) {
	for name, test := range recorded {
		t.Run(name, func(t *testing.T) { test(bench{tickets: noPi(t), start: newReplay(t).start}, t) })
	}
}

// Print mode starts no Pi for a run step or a wait.
func TestWithoutPi(t *testing.T) {
	for _, name := range []string{"stubs", "shell"} {
		t.Run(name, func(t *testing.T) { playbook(name)(bench{tickets: noPi(t)}, t) })
	}
}

// The recorded tests pass on a real Pi too, and it says what is saved.
func TestRecordsAreCurrent(t *testing.T) {
	b := newBench(t, "1.10.0")
	for name, test := range recorded {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &recorder{t: t}
			test(bench{tickets: b.tickets, start: r.start}, t)
			r.check()
		})
	}
}

func TestALiveModel(t *testing.T) {
	t.Setenv("PIVERIFY_TEST_KEY", liveKey)
	newBench(t, "1.10.0").live(t)
}

func TestOnRealPi(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	t.Setenv("PIVERIFY_TEST_KEY", liveKey)
	t.Setenv("PIVERIFY_TEST_OTHER_KEY", "made-up-other-key")
	for version, tests := range map[string]map[string]func(bench, *testing.T){
		// What a recording cannot hold: the package's use of stubs, a companion, saved sessions and events with times.
		"1.10.0": {
			"world": playbook("world"), "sessions": playbook("sessions"), "docs": bench.docs, "long guard table": bench.longGuardTable, "trust": bench.trust,
			"unusable live": bench.unusableLive,
		},
		// Each capability once more, on a Pi with other internals.
		"0.74.2": {
			"conversation": playbook("conversation"), "dialogs": playbook("dialogs"), "guards": playbook("guards"), "print": playbook("print"),
			"terminal": playbook("terminal"), "world": playbook("world"), "crashes": bench.crashes, "trust": bench.trust, "live": bench.live,
			"results": playbook("results"), "sessions": playbook("sessions"),
		},
	} {
		t.Run(version, func(t *testing.T) {
			b := newBench(t, version)
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(b, t)
				})
			}
		})
	}
}

func claimSlot(t *testing.T, key string) *sandbox.Slot {
	t.Helper()
	slot, err := sandbox.Claim(t.Context(), key, sandbox.Options{Hosts: []string{"localhost"}}) // for the tests' own servers
	must(t, err)
	t.Cleanup(func() { must(t, slot.Close()) })
	return slot
}

// noPi returns an install that has a sandbox and nothing to run in it.
func noPi(t *testing.T) *sandbox.Install {
	t.Helper()
	return claimSlot(t, "smoke").Empty(sandbox.Runtime{})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, version string) bench {
	t.Helper()
	runtime := pi.RuntimeOf(testkit.Pi(t, version))
	settings, err := npm.Load(t.Context(), ".")
	must(t, err)
	slot := claimSlot(t, "smoke "+version)
	install := func(name string) *sandbox.Install {
		installed, finding, err := slot.Install(t.Context(), sandbox.Source{Name: "pi-" + name, Tarball: archive(t, name)},
			sandbox.InstallOptions{Runtime: runtime, Registry: sandbox.Registry{Npmrc: settings.Npmrc(), Env: settings.Env()}})
		if must(t, err); finding != nil {
			t.Fatal(*finding)
		}
		return installed
	}
	return bench{tickets: install("tickets"), companion: install("companion")}
}

func archive(t *testing.T, name string) string {
	t.Helper()
	dir, files := os.DirFS(filepath.Join("testdata", name)), map[string]string{}
	must(t, fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(dir, path)
		files[path] = string(content)
		return err
	}))
	data, err := testkit.Archive("package", files)
	must(t, err)
	return writeTemp(t, name+".tgz", string(data))
}

func writeTemp(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func load(t *testing.T, path string) []scenario.Scenario {
	t.Helper()
	file, err := config.Load(path)
	must(t, err)
	settings, err := config.For(nil, file, "pi-tickets", filepath.Dir(path))
	must(t, err)
	if len(settings.Playbook) == 0 {
		t.Fatalf("%s has nothing to play", path)
	}
	return settings.Playbook
}

// run plays the first scenario of a config.
func (b bench) run(t *testing.T, source string, options smoke.Options) outcome {
	t.Helper()
	return b.runScenario(t, firstScenario(t, source), options)
}

func firstScenario(t *testing.T, source string) scenario.Scenario {
	t.Helper()
	return load(t, writeTemp(t, "piverify.yaml", source))[0]
}

// An outcome is the verdict that a scenario has under no config.
type outcome struct {
	Scenario report.Scenario
	Findings []report.Finding
	// Tools and Commands name those that really ran.
	Tools, Commands []string
}

func (b bench) runScenario(t *testing.T, s scenario.Scenario, options smoke.Options) outcome {
	t.Helper()
	played, err := smoke.Run(t.Context(), b.tickets, s, options.WithPi(b.start))
	must(t, err)
	run := &evidence.Run{Installed: true, Inspection: evidence.Inspection{Started: true}, Scenarios: []evidence.Scenario{played}}
	set := &evidence.Set{Packages: []*evidence.Package{{Runs: []*evidence.Run{run}}}}
	decided := verdict.Decide(set, rules.Check(set), verdict.Policy{}).Packages[0]
	return outcome{decided.Runs[0].Scenarios[0], decided.Findings, played.Traces.Entered(evidence.Tools), played.Traces.Entered(evidence.Commands)}
}

func show(f report.Finding) string {
	return fmt.Sprintf("%s:%d: %s: %s\nexpected: %s\nactual: %s\n%s", f.File, f.Line, f.Rule, f.Message, f.Expected, f.Actual, f.Detail)
}

var findingMark = regexp.MustCompile(`# ((?:fails|warns): .*)`)

func isError(f report.Finding) bool { return f.Severity == report.Error }

// play runs a playbook. Each line that ends in "# fails: TEXT" must get one
// finding that shows the text, as must one with "# warns: TEXT". No other line may get any.
// The text for a finding in the package starts with its file and line.
func (b bench) play(t *testing.T, path string) {
	t.Helper()
	source, err := os.ReadFile(path)
	must(t, err)
	wanted, marks := map[int]string{}, map[report.Severity]string{report.Error: "fails: ", report.Warning: "warns: "}
	lines := strings.Split(string(source), "\n")
	for i, line := range lines {
		if mark := findingMark.FindStringSubmatch(line); mark != nil {
			wanted[i+1] = mark[1]
		}
	}
	for _, scenario := range load(t, path) {
		var options smoke.Options
		if len(scenario.Companions) > 0 {
			options.Companions = []*sandbox.Install{b.companion}
		}
		result := b.runScenario(t, scenario, options)
		if failed := result.Scenario.Status == report.Failed; failed != slices.ContainsFunc(result.Findings, isError) {
			t.Errorf("%q is %s with %d findings", scenario.Name, result.Scenario.Status, len(result.Findings))
		}
		for _, finding := range result.Findings {
			// What was expected must not stand in for what was seen.
			seen := finding
			seen.Expected = ""
			line := finding.Line
			if finding.File != filepath.Base(path) {
				place := fmt.Sprintf("%s:%d: ", finding.File, finding.Line)
				line = 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, place) })
			}
			if text, marked := strings.CutPrefix(wanted[line], marks[finding.Severity]); !marked || !strings.Contains(show(seen), text) {
				t.Errorf("unexpected finding %s", show(finding))
			}
			delete(wanted, line)
		}
	}
	for line, text := range wanted {
		t.Errorf("%s:%d has no finding with %q", path, line, text)
	}
}

// docs plays every YAML example of the manual.
func (b bench) docs(t *testing.T) {
	page, err := os.ReadFile("../docs/tests.md")
	must(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for i, example := range examples {
		b.play(t, writeTemp(t, fmt.Sprintf("example-%d.yaml", i+1), string(example[1])))
	}
}
