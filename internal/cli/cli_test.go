package cli_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/cli"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/report"
)

// An outcome is what a run of the command gave.
type outcome struct {
	code           int
	stdout, stderr string
}

func run(line string, verifier cli.Verifier) outcome {
	var stdout, stderr strings.Builder
	code := cli.Main(strings.Fields(line), &stdout, &stderr, verifier)
	return outcome{code, stdout.String(), stderr.String()}
}

// finds returns a verifier whose report has one package with these findings.
func finds(findings ...report.Finding) cli.Verifier {
	return func(context.Context, piverify.Options) (*report.Report, error) {
		r := &report.Report{Packages: []report.Package{{Name: "pi-demo", Dir: "ext", Target: "ext", Findings: findings}}}
		r.Conclude()
		return r, nil
	}
}

func fails(err error) cli.Verifier {
	return func(context.Context, piverify.Options) (*report.Report, error) { return nil, err }
}

var crash = report.Finding{Rule: report.Crash, Severity: report.Error, Message: "It died.", File: "index.ts", Line: 3}

func TestFlagsBecomeOptions(t *testing.T) {
	var got piverify.Options
	run("a --pi 1.0.0,latest --pi last:2 b --config c.yaml --run ^x --strict --keep --offline --exercise --jobs 3 --timeout 2m "+
		"--node n --live p/m --trace t --since main --shard 1/2 --out o",
		func(ctx context.Context, options piverify.Options) (*report.Report, error) {
			got = options
			return finds()(ctx, options)
		})
	want := piverify.Options{
		Targets: []string{"a", "b"}, Pi: []string{"1.0.0,latest", "last:2"}, Config: "c.yaml", Run: regexp.MustCompile("^x"),
		Strict: true, Keep: true, Offline: true, Exercise: true, Jobs: 3, Timeout: 2 * time.Minute,
		Node: "n", Live: "p/m", TraceDir: "t", Since: "main", Shard: "1/2", Out: "o",
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(want, "Log", "Progress"), cmp.Transformer("text", (*regexp.Regexp).String)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestExitCodes(t *testing.T) {
	t.Chdir(testtree.New(t, testtree.Files{"file": ""}))
	for name, c := range map[string]struct {
		line     string
		verifier cli.Verifier
		code     int
		output   string
	}{
		"a pass":                         {"ext", finds(), 0, "verified"},
		"a fault":                        {"ext", finds(crash), 1, "error[crash]"},
		"a mistake":                      {"ext", fails(&report.InputError{Message: "no good", Fix: "fix it."}), 2, "fix: fix it."},
		"trouble":                        {"ext", fails(errors.New("no \x1b[2Jdisk")), 3, "piverify: no "},
		"a pass that cannot be written":  {"ext --report json=file/r.json", finds(), 3, "cannot write the report file/r.json"},
		"a fault that cannot be written": {"ext --report json=file/r.json", finds(crash), 1, "cannot write the report file/r.json"},
	} {
		got := run(c.line, c.verifier)
		if output := got.stdout + got.stderr; got.code != c.code || !strings.Contains(output, c.output) || strings.Contains(output, "\x1b") {
			t.Errorf("%s: got %+v, want %d and %q", name, got, c.code, c.output)
		}
	}
}

func TestMistakesAreRefusedBeforeAnyWork(t *testing.T) {
	t.Chdir(testtree.New(t, testtree.Files{"folder/file": ""}))
	for line, want := range map[string]string{
		"--frmat json":                       "unknown flag: --frmat",
		"--jobs many":                        "--help",
		"--jobs 0":                           "would run nothing",
		"--timeout 0s":                       "allows no time",
		"--live=":                            "PROVIDER/MODEL",
		"--run (":                            "backslash",
		"--format yaml":                      "text, json",
		"--report yaml=r":                    "text, json",
		"--report json":                      "FORMAT=PATH",
		"--report json=folder":               "names no file",
		"--report json=r --report junit=./r": "two reports",
		"list --format junit":                "text or json",
		"init --config other.yaml":           "takes no --config",
		"init a b":                           "init --help",
		"compat --jobs 0":                    "would run nothing",
		"explain import-mising":              "did you mean import-missing?",
	} {
		got := run(line, fails(errors.New("the work began")))
		if got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) || !strings.Contains(got.stderr, "fix: ") {
			t.Errorf("%s: got %+v, want 2, %q and a fix", line, got, want)
		}
	}
}

func TestTheRerunLineKeepsTheFlagsThatBearOnTheVerdict(t *testing.T) {
	for flags, want := range map[string]string{
		"--strict --jobs 2 --keep --offline=false --config it's.yaml": `--config 'it'\''s.yaml' --strict`,
		"--run a|b --no-tour --verbose --since main":                  `--run 'a|b' --no-tour`,
		"--baseline false --live a/b --timeout 5s":                    `--baseline false --live a/b --timeout 5s`,
	} {
		got := run("ext "+flags, finds(crash))
		if line := regexp.MustCompile(`rerun: .*`).FindString(got.stdout); line != "rerun: piverify ext "+want {
			t.Errorf("%s: got %q in\n%s", flags, line, got.stdout)
		}
	}
}

func TestAnnotationsAreRelativeToTheRepository(t *testing.T) {
	t.Chdir(testtree.New(t, testtree.Files{".git/HEAD": "", "js/ext/index.ts": ""}) + "/js")
	if got := run("ext --format github", finds(crash)); !strings.Contains(got.stdout, "::error file=js/ext/index.ts,line=3,") {
		t.Errorf("got %+v", got)
	}
}

func TestExplain(t *testing.T) {
	list := run("explain", nil).stdout
	for _, rule := range report.Rules() {
		got := run("explain "+string(rule.ID), nil)
		if !strings.Contains(list, rule.Summary) || got.code != 0 || !strings.Contains(got.stdout, "rules: {"+string(rule.ID)+": off}") {
			t.Errorf("%s is not listed or not explained: %+v", rule.ID, got)
		}
	}
}

func TestList(t *testing.T) {
	t.Chdir(testtree.New(t, testtree.Files{
		"package.json":     `{"private": true, "workspaces": ["a", "kit"]}`,
		"a/package.json":   `{"name": "pi-a", "version": "1.0.0", "pi": {}, "dependencies": {"kit": "2"}}`,
		"kit/package.json": `{"name": "kit", "version": "2.0.0"}`,
	}))
	if got := run("list", nil); !strings.HasPrefix(got.stdout, "verify  pi-a  1.0.0  a    needs kit\nskip    kit   2.0.0  kit  a library") {
		t.Errorf("got %+v", got)
	}
	got := run("list --format json", nil)
	if plan := gjson.Get(got.stdout, "[packages.#.target,packages.0.needs,skipped.#.name]|@ugly").Raw; plan != `[["a"],["kit"],["kit"]]` {
		t.Errorf("got %+v", got)
	}
}

func TestListAgreesWithTheRun(t *testing.T) {
	archive := func(files map[string]string) string {
		data, err := testkit.Archive("package", files)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	t.Chdir(testtree.New(t, testtree.Files{
		"broken/package.json": `{"name": "pi-a",}`, "mine.ts": "export default () => {};",
		"by-git/package.json": "{}", "by-git/piverify.yaml": "route: git",
		"good.tgz":     archive(map[string]string{"package.json": `{"name": "pi-a", "version": "1.0.0"}`}),
		"nameless.tgz": archive(map[string]string{"package.json": "{}"}),
		"other.tgz":    archive(map[string]string{"notes.txt": ""}),
	}))
	for target, want := range map[string]struct {
		code int
		text string
	}{
		"good.tgz": {0, "verify  good.tgz"}, "npm:pi-a@1": {0, "verify  pi-a"},
		"broken": {1, "fail  broken"}, "broken --format json": {1, `"fault": "package.json`}, "nameless.tgz": {1, "fail  "},
		"mine.ts": {2, "is not an npm package's tarball"}, "other.tgz": {2, "has no package.json"},
		"npm:./x": {2, "names no published package"}, "by-git": {2, "in no Git repository"},
	} {
		if got := run("list "+target, nil); got.code != want.code || !strings.Contains(got.stdout+got.stderr, want.text) {
			t.Errorf("%s: got %+v, want %+v", target, got, want)
		}
	}
}

func TestAnEmptyCache(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PIVERIFY_CACHE", dir)
	t.Setenv("TMPDIR", t.TempDir()) // The sandboxes there are measured too.
	for line, want := range map[string]string{"cache dir": dir, "cache": "no Pi or Node is cached", "cache --format json": `"items": []`} {
		if got := run(line, nil); got.code != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v, want %q", line, got, want)
		}
	}
}
