package main

// A script whose first command is `replay` runs the real command line, planning, rules,
// verdict and renderers on its saved evidence, and starts neither npm nor Pi.
// With `replay recheck` it uses the real ones unless -short is set, and fails if they give other evidence.
// With `replay slow` it does that only in the slow tests.

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/recording"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

var (
	update  = flag.Bool("update", false, "run the replay scripts with the real npm and Pi, and save their evidence")
	recheck = flag.Bool("recheck", false, "run every replay script with the real npm and Pi, and compare its evidence")
)

// A script and its piverify processes pass calls to each other in a JSON file, which one of these variables names.
const (
	replayFrom = "PIVERIFY_TEST_REPLAY"
	recordTo   = "PIVERIFY_TEST_RECORD"
)

func scriptOf(t testing.TB) recording.Script {
	return recording.Script(strings.TrimPrefix(t.Name(), "TestScript/"))
}

// replayLineOf returns a script's replay command, or "".
func replayLineOf(script recording.Script) (string, error) {
	text, err := os.ReadFile(filepath.Join("testdata", "script", string(script)+".txtar"))
	return string(regexp.MustCompile(`(?m)^replay( recheck| slow)?$`).Find(text)), err
}

func cmdReplay(ts *testscript.TestScript, negate bool, args []string) {
	isReal, isKnown := map[string]bool{"": false, "recheck": true, "slow": testkit.RunsSlow()}[strings.Join(args, " ")]
	need(ts, !negate && isKnown, "replay [recheck|slow]")
	t := stateOf(ts).t
	script, file := scriptOf(t), filepath.Join(t.TempDir(), "calls.json")
	variable, conclude := recordTo, script.Save
	var pending []recording.Call
	if !*update {
		saved, err := script.Load()
		ts.Check(err)
		conclude = func(fresh []recording.Call) error { return recording.Compare(saved, fresh) }
		if testing.Short() || !*recheck && !isReal {
			variable, pending, conclude = replayFrom, saved, noneLeft
		}
	}
	ts.Check(writeCalls(file, pending))
	ts.Setenv(variable, file)
	t.Cleanup(func() {
		calls, err := readCalls(file)
		if err == nil && !t.Failed() && !t.Skipped() {
			err = conclude(calls)
		}
		if err != nil {
			t.Error(err)
		}
		if t.Failed() && !*update {
			t.Logf("If the evidence is meant to have changed, run\n\t%s", script.UpdateCommand())
		}
	})
}

func noneLeft(calls []recording.Call) error {
	if len(calls) > 0 {
		return fmt.Errorf("the script no longer runs piverify %q", calls[0].Args)
	}
	return nil
}

func readCalls(file string) (calls []recording.Call, err error) {
	data, err := os.ReadFile(file)
	return calls, errors.Join(err, json.Unmarshal(data, &calls))
}

func writeCalls(file string, calls []recording.Call) error {
	data, err := json.Marshal(calls)
	return errors.Join(err, os.WriteFile(file, data, 0o600))
}

// replay decides the next saved call.
func replay(ctx context.Context, options piverify.Options) (*report.Report, error) {
	if _, err := pipeline.Plan(ctx, pipeline.Options(options)); err != nil {
		return nil, err
	}
	file := os.Getenv(replayFrom)
	calls, err := readCalls(file)
	if err != nil || len(calls) == 0 || !slices.Equal(calls[0].Args, os.Args[1:]) {
		return nil, errors.Join(err, errors.New("internal error: no evidence is saved for this call"))
	}
	set := calls[0].Evidence
	return verdict.Decide(set, rules.Check(set), calls[0].Policy), writeCalls(file, calls[1:])
}

// record verifies as piverify does, and adds the call to those of the script.
func record(ctx context.Context, options piverify.Options) (*report.Report, error) {
	if options.Out != "" || options.TraceDir != "" || options.Keep {
		return nil, errors.New("internal error: a replay cannot write what --out, --trace and --keep do")
	}
	result, err := pipeline.Run(ctx, pipeline.Options(options))
	if err != nil {
		return nil, err
	}
	anonymous, errNames := machineNames(ctx)
	var credentials mask.Set
	credentials.Add(result.Evidence.Credentials...)
	call := recording.Call{Args: os.Args[1:], Policy: result.Policy, Evidence: result.Evidence}
	call = rewrite.Strings(call, func(text string) string {
		return perRun.ReplaceAllString(anonymous.Replace(credentials.Text(text)), "$1$2")
	})
	file := os.Getenv(recordTo)
	calls, err := readCalls(file)
	return result.Report, errors.Join(errNames, err, writeCalls(file, append(calls, call)))
}

// perRun matches a cached Pi's folder and the version of a Git commit. What follows the group differs from run to run.
var perRun = regexp.MustCompile(`(\$PIVERIFY_CACHE/[^/]+/pi/[^/]+)/\w+|(0\.0\.0-g)[0-9a-f]{7}`)

// machineNames replaces this machine's folders and registry with names that are the same everywhere.
func machineNames(ctx context.Context) (*strings.Replacer, error) {
	var pairs []string
	for _, name := range []string{"WORK", "TMPDIR", "PIVERIFY_CACHE", "HOME"} {
		if dir := os.Getenv(name); len(dir) > 1 {
			pairs = append(pairs, fsx.Real(dir), "$"+name, dir, "$"+name)
		}
	}
	settings, err := npm.Load(ctx, ".")
	if err != nil {
		return strings.NewReplacer(), err
	}
	registry, err := url.Parse(settings.Shown(""))
	if err == nil {
		pairs = append(pairs, strings.TrimSuffix(registry.String(), "/"), "https://registry.example", registry.Host, "registry.example")
	}
	return strings.NewReplacer(pairs...), err
}

// kindsIn adds each type of the evidence that a value has, and each fate of an error and end of a process.
func kindsIn(value reflect.Value, kinds map[string]bool) {
	switch kind := value.Kind(); {
	case value.IsZero():
	case value.Type() == reflect.TypeFor[evidence.Fate]() || value.Type() == reflect.TypeFor[evidence.End]():
		kinds[fmt.Sprintf("%s %q", value.Type(), value)] = true
	case kind == reflect.Pointer:
		kindsIn(value.Elem(), kinds)
	case kind == reflect.Slice || kind == reflect.Map:
		for _, item := range value.Seq2() {
			kindsIn(item, kinds)
		}
	case kind == reflect.Struct:
		kinds[value.Type().String()] = true
		for _, field := range value.Fields() {
			kindsIn(field, kinds)
		}
	}
}

func TestEveryKindOfEvidenceIsRechecked(t *testing.T) {
	rechecked, savedBy := map[string]bool{}, map[string][]recording.Script{}
	for _, script := range recording.Scripts() {
		calls, errLoad := script.Load()
		line, err := replayLineOf(script)
		if err := errors.Join(errLoad, err); err != nil || line == "" {
			t.Errorf("the evidence of %s is of no use: %v", script, err)
		}
		kinds := map[string]bool{}
		for _, call := range calls {
			kindsIn(reflect.ValueOf(call.Evidence), kinds)
		}
		for kind := range kinds {
			rechecked[kind], savedBy[kind] = rechecked[kind] || line != "replay", append(savedBy[kind], script)
		}
	}
	for kind, is := range rechecked {
		if !is {
			t.Errorf("nothing rechecks %s; begin one of these scripts with `replay slow`: %v", kind, savedBy[kind])
		}
	}
}
