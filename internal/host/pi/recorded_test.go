package pi

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/sandbox"
)

const newestPi = "1.10.0"

var update = flag.Bool("update", false, "rewrite testdata/recorded from a real Pi")

// Each of these tests starts one Pi, whose lines are in testdata/recorded.
var recorded = []struct {
	name   string
	test   func(bench, *testing.T)
	frozen bool
}{
	{name: "rpc", test: bench.rpc},
	{name: "print", test: bench.print},
	{name: "failed-load", test: bench.failedLoad},
	{name: "uncaught-error", test: bench.uncaughtError},
	{name: "other-internals", test: bench.otherInternals, frozen: true},
}

func recordingOf(name string) string { return filepath.Join("testdata", "recorded", name+".txt") }

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// takePisPlace makes the test binary the Pi of a Home, and returns the path of its recording there.
func takePisPlace(t *testing.T, home *sandbox.Home) string {
	t.Helper()
	binary, err := os.Executable()
	must(t, err)
	file := filepath.Join(home.Private, "recording")
	home.Setenv(recordingVariable, file)
	home.Runtime.Node, home.Runtime.Entry, home.Read = "", binary, append(home.Read, binary)
	return file
}

func TestFromRecords(t *testing.T) {
	slot, err := sandbox.Claim(t.Context(), "session replay", sandbox.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, slot.Close()) })
	for _, r := range recorded {
		t.Run(r.name, func(t *testing.T) {
			r.test(bench{install: slot.Empty(sandbox.Runtime{}), prepare: func(home *sandbox.Home) {
				home.Package = filepath.Join(home.Private, "package")
				recording := strings.ReplaceAll(contentOf(t, recordingOf(r.name)), "<package>", filepath.ToSlash(home.Package))
				must(t, os.WriteFile(takePisPlace(t, home), []byte(recording), 0o600))
			}}, t)
		})
	}
}

// The recorded tests pass on a real Pi too, and it says what is saved.
func TestRecordsAreCurrent(t *testing.T) {
	t.Parallel()
	installs := map[bool]*sandbox.Install{false: installSample(t, RuntimeOf(testkit.Pi(t, newestPi))), true: installSample(t, frozenPi(t))}
	t.Run("refused scenario", bench{install: installs[true]}.refusedScenario)
	for _, r := range recorded {
		t.Run(r.name, func(t *testing.T) {
			var file string
			var paths []string
			r.test(bench{install: installs[r.frozen], prepare: func(home *sandbox.Home) {
				path, args := home.Runtime.Command()
				command, _ := json.Marshal(append([]string{path}, args...))
				home.Setenv(realPiVariable, string(command))
				paths = []string{home.Package, "<package>", filepath.Dir(home.Dir), "<sandbox>", home.Shared(), "<shared>", home.Runtime.Read[0], "<pi>"}
				file = takePisPlace(t, home)
			}}, t)
			got := portable(strings.NewReplacer(paths...).Replace(contentOf(t, file)))
			if *update {
				must(t, fsx.WriteFile(recordingOf(r.name), []byte(got), 0o644))
			}
			saved := contentOf(t, recordingOf(r.name))
			if diff := cmp.Diff(repeatable(saved, saved), repeatable(got, saved)); diff != "" {
				t.Errorf("Pi no longer gives %s; if that is meant, rerun this test with -update (-saved +real)\n%s", recordingOf(r.name), diff)
			}
		})
	}
}

var (
	// otherFrame is a stack frame outside the package, in JSON.
	otherFrame = regexp.MustCompile(`\\n +at (?:[^\\"<]|<(?:anonymous|pi|shared|computed)>)*(\\n|")`)
	perRun     = regexp.MustCompile(`(sessions/|<shared>/)[^"]*`)
	counters   = regexp.MustCompile(`(Tokens|"id|"reply)":\d+`)
)

// portable drops what a Session does not read, and what belongs to one run.
func portable(recording string) string {
	var kept []string
	for record := range strings.Lines(recording) {
		stream, line, _ := strings.Cut(strings.TrimSpace(record), " ")
		switch kind := gjson.Get(line, "type").Str; {
		case stream == fromStderr:
			continue
		case stream == fromProbe && strings.Contains(line, "builtin:"):
			line = withoutBuiltIns(line)
		case stream != fromStdout || !gjson.Valid(line):
		case kind == "response":
			line = gjson.Get(line, "{id,type,success,error}").Raw
		case !strings.HasPrefix(kind, "extension_"):
			continue
		}
		for otherFrame.MatchString(line) {
			line = otherFrame.ReplaceAllString(line, "$1")
		}
		kept = append(kept, stream+" "+perRun.ReplaceAllString(line, "$1"))
	}
	return strings.Join(kept, "\n") + "\n"
}

// withoutBuiltIns drops Pi's own tools and extensions from a listing or a snapshot.
func withoutBuiltIns(line string) string {
	for _, path := range []string{"data", "data.extensions", "data.resolved"} {
		if list := gjson.Get(line, path); list.IsArray() {
			line = strings.Replace(line, list.Raw, list.Get(`#(path!%"*builtin:*")#`).Raw, 1)
		}
	}
	return line
}

// repeatable returns how Pi exited and what the probe said, of the kinds that are saved.
// Calls that run at once end in any order.
func repeatable(recording, saved string) []string {
	var kept, called []string
	for record := range strings.Lines(counters.ReplaceAllString(recording, "")) {
		switch kind := gjson.Get(record, "kind"); {
		case strings.HasPrefix(record, exited):
			kept = append(kept, record)
		case !strings.HasPrefix(record, fromProbe) || !strings.Contains(saved, kind.Raw):
		case kind.Str == "coverage":
			called = append(called, calledFunctions(record)...)
		default:
			kept = append(kept, record)
		}
	}
	slices.Sort(kept)
	slices.Sort(called)
	return append(kept, slices.Compact(called)...)
}

// calledFunctions lists the functions of a coverage record, each with its file.
// V8 has a file that was loaded twice as one script or as two, as its compilation cache decides.
func calledFunctions(record string) (called []string) {
	for _, script := range gjson.Get(record, "data.files").Array() {
		for _, position := range script.Get("called").Array() {
			called = append(called, script.Get("path").Str+" "+position.Raw)
		}
	}
	return called
}
