package smoke_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

// A bench is the package in testdata/tickets and its companion, installed under one Pi.
type bench struct {
	tickets, companion *sandbox.Install
}

func TestOnRealPi(t *testing.T) {
	t.Setenv("PIVERIFY_TEST_KEY", liveKey)
	t.Setenv("PIVERIFY_TEST_OTHER_KEY", "made-up-other-key")
	for _, version := range []string{"0.74.2", "1.10.0"} {
		t.Run(version, func(t *testing.T) {
			b := newBench(t, version)
			playbooks, err := filepath.Glob("testdata/playbooks/*.yaml")
			must(t, err)
			for _, path := range playbooks {
				t.Run(filepath.Base(path), func(t *testing.T) { b.play(t, path) })
			}
			t.Run("docs", b.docs)
			t.Run("crashes", b.crashes)
			t.Run("scores", b.scores)
			t.Run("guard table", b.guardTable)
			t.Run("stalled guard", b.stalledGuard)
			t.Run("trust", b.trust)
			t.Run("live", b.live)
		})
	}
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
	slot, err := sandbox.Claim(t.Context(), "smoke "+version, sandbox.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, slot.Close()) })
	install := func(name string) *sandbox.Install {
		installed, finding, err := slot.Install(t.Context(), sandbox.Source{Name: "pi-" + name, Tarball: archive(t, name)},
			sandbox.InstallOptions{Runtime: runtime, Registry: sandbox.Registry{Npmrc: settings.Npmrc(), Env: settings.Env()}})
		if must(t, err); finding != nil {
			t.Fatal(*finding)
		}
		return installed
	}
	return bench{install("tickets"), install("companion")}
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

func load(t *testing.T, path string) []smoke.Scenario {
	t.Helper()
	file, err := config.Load(path)
	must(t, err)
	settings, err := config.For(nil, file, "pi-tickets", filepath.Dir(path))
	must(t, err)
	if len(settings.Playbook.Scenarios) == 0 {
		t.Fatalf("%s has nothing to play", path)
	}
	return settings.Playbook.Scenarios
}

// run plays the first scenario of a config.
func (b bench) run(t *testing.T, source string, options smoke.Options) smoke.Result {
	t.Helper()
	result, err := smoke.Run(t.Context(), b.tickets, load(t, writeTemp(t, "piverify.yaml", source))[0], options)
	must(t, err)
	return result
}

func show(f report.Finding) string {
	return fmt.Sprintf("%s:%d: %s: %s\nexpected: %s\nactual: %s\n%s", f.File, f.Line, f.Rule, f.Message, f.Expected, f.Actual, f.Detail)
}

// play runs a playbook. Each line that ends in "# fails: TEXT" must get one
// finding that shows the text, and no other line may get any.
func (b bench) play(t *testing.T, path string) {
	t.Helper()
	source, err := os.ReadFile(path)
	must(t, err)
	wanted := map[int]string{}
	for i, line := range strings.Split(string(source), "\n") {
		if _, text, marked := strings.Cut(line, "# fails: "); marked {
			wanted[i+1] = text
		}
	}
	for _, scenario := range load(t, path) {
		var options smoke.Options
		if len(scenario.Companions) > 0 {
			options.Companions = []*sandbox.Install{b.companion}
		}
		result, err := smoke.Run(t.Context(), b.tickets, scenario, options)
		must(t, err)
		if failed := result.Scenario.Status == report.Failed; failed != (len(result.Findings) > 0) {
			t.Errorf("%q is %s with %d findings", scenario.Name, result.Scenario.Status, len(result.Findings))
		}
		for _, finding := range result.Findings {
			// What was expected must not stand in for what was seen.
			seen := finding
			seen.Expected = ""
			if text, marked := wanted[finding.Line]; !marked || finding.File != filepath.Base(path) || !strings.Contains(show(seen), text) {
				t.Errorf("unexpected finding %s", show(finding))
			}
			delete(wanted, finding.Line)
		}
	}
	for line, text := range wanted {
		t.Errorf("%s:%d has no finding with %q", path, line, text)
	}
}

// docs plays every YAML example of the manual.
func (b bench) docs(t *testing.T) {
	page, err := os.ReadFile("../docs/playbook.md")
	must(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for i, example := range examples {
		b.play(t, writeTemp(t, fmt.Sprintf("example-%d.yaml", i+1), string(example[1])))
	}
}
