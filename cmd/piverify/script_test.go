package main

// The scripts in testdata/script/GROUP run the piverify command. One runs with
//
//	go test ./cmd/piverify -run 'TestScript/main/ok-everything$'
//
// Beside testscript's own commands they have:
//
//	replay [recheck|slow]     comes first, and puts saved evidence in place of npm and Pi; see script_replay_test.go
//	tour                      lets piverify tour, as for users; otherwise only the group tour and --exercise do
//	verify CODE ARG...        piverify --format json ARG... exits with CODE and leaves no tarball
//	exits CODE PROGRAM ARG... the program exits with CODE
//	[!] finding RULE [KEY=VALUE|KEY~TEXT]...   the last report has one; KEY is a field, or package
//	clean                     the last report has runs and no finding
//	inventory KIND=A,B        the exact names, in every run
//	verified A,B              the exact packages that were not skipped
//	json PATH VALUE           the last report has this value at a gjson path; a list is joined with commas
//	remember NAME PATH        sets a variable to a value of the last report
//	omits PATH                the last report lacks this optional field
//	[!] output TEXT           the last verify or exits wrote TEXT, to stdout or stderr
//	paste-repeats             writes piverify.yaml, with the scenario of each finding of the last report
//	open-kept ARG...          runs the command that opens Pi in the first kept sandbox
//	kept-lacks TEXT           no file in that sandbox holds TEXT
//	expand FILE...            replaces each @NAME@ in the files with that variable
//	registry start            starts a loopback registry, at $REGISTRY, and makes it npm's
//	registry publish DIR | fail FAULT | token TOKEN (which writes $WORK/npmrc)
//
// $EXAMPLES is the examples folder and $DEAD a loopback URL that refuses connections.
// The condition [confined] says that the kernel has Landlock; [mount], that a test can have a disk of its own;
// [sealed], that the kernel can seal; [slow], that the slow tests are asked for; [wine], that Windows is Wine.

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/cli"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/report"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"piverify": scriptMain})
}

// noTour names a variable that makes piverify leave out the tour, which takes seconds for each package.
const noTour = "PIVERIFY_TEST_NO_TOUR"

// noCache names a variable that makes each call of piverify run Pi. The scripts about cached passes clear it.
const noCache = "PIVERIFY_TEST_NO_CACHE"

// scriptMain is the piverify command of the tests.
func scriptMain() {
	verify := piverify.Verify
	switch {
	case os.Getenv(replayFrom) != "":
		verify = replay
	case os.Getenv(recordTo) != "":
		verify = record
	case os.Getenv(noTour)+os.Getenv(noCache) == "":
		main()
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr, func(ctx context.Context, options piverify.Options) (*report.Report, error) {
		options.NoTour = options.NoTour || os.Getenv(noTour) != "" && !options.Exercise
		options.NoCache = options.NoCache || os.Getenv(noCache) != ""
		return verify(ctx, options)
	}))
}

type command = func(ts *testscript.TestScript, negate bool, args []string)

// commands are the scripts' own. A file that serves one group adds to them.
var commands = map[string]command{
	"replay": cmdReplay, "tour": cmdTour, "verify": cmdVerify, "exits": cmdExits, "output": cmdOutput, "expand": cmdExpand, "registry": cmdRegistry,
	"paste-repeats": cmdPasteRepeats, "open-kept": cmdOpenKept, "kept-lacks": cmdKeptLacks,
	"finding": cmdFinding, "clean": cmdClean, "inventory": cmdInventory, "verified": cmdVerified, "json": cmdJSON, "omits": cmdOmits, "remember": cmdRemember,
}

// state is what a script's commands remember.
type state struct {
	t              testing.TB
	stdout, stderr string
	registry       *testkit.Server
	counter        counter
}

func stateOf(ts *testscript.TestScript) *state { return ts.Value("state").(*state) }

func TestScript(t *testing.T) {
	if !testing.Short() && runtime.GOOS == "linux" {
		// Scripts that take the registry away rely on these being cached.
		testkit.Pi(t, "0.74.2")
		if testkit.Pi(t, "1.10.0"); testkit.RunsSlow() {
			testkit.Pi(t, "0.85.1")
		}
	}
	env := scriptEnv(t)
	groups, err := os.ReadDir(filepath.Join("testdata", "script"))
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		t.Run(group.Name(), func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir: filepath.Join("testdata", "script", group.Name()), Cmds: commands, RequireUniqueNames: true,
				Setup: func(e *testscript.Env) error {
					t := e.T().(testing.TB)
					line, err := replayLineOf(scriptOf(t))
					if err == nil && (testing.Short() || *update) && line == "" {
						t.Skip("has no saved evidence, and needs npm and Pi")
					}
					if e.Vars = append(e.Vars, env...); group.Name() == "tour" {
						e.Setenv(noTour, "")
					}
					e.Values["state"] = &state{t: t}
					return err
				},
				Condition: condition,
			})
		})
	}
}

func condition(name string) (bool, error) {
	switch name {
	case "confined":
		return proc.CanConfine() == nil, nil
	case "sealed":
		return proc.CanSeal() == nil, nil
	case "wine":
		return testkit.UnderWine(), nil
	case "slow":
		return testkit.RunsSlow(), nil
	case "mount":
		return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", os.TempDir()).Run() == nil, nil
	}
	return false, fmt.Errorf("unknown condition %q", name)
}

// scriptEnv is the user's own environment, so that npm reaches its registry, with sandboxes in a folder of the test's.
func scriptEnv(t *testing.T) []string {
	t.Helper()
	cache, err := toolchain.DefaultDir()
	if err != nil {
		t.Fatal(err)
	}
	// t.TempDir's path is too long for a socket in a sandbox.
	temp, err := os.MkdirTemp("", "pv") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fsx.RemoveAll(temp) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	env := slices.DeleteFunc(os.Environ(), regexp.MustCompile(`(?i)^(PWD|PATH|WORK|GITHUB_\w+|NO_COLOR)=`).MatchString)
	return append(env, noTour+"=1", noCache+"=1", "PIVERIFY_CACHE="+cache, "TMPDIR="+temp, "EXAMPLES="+fsx.Real("../../examples"), "DEAD=http://"+listener.Addr().String()+"/")
}

func need(ts *testscript.TestScript, ok bool, usage string) {
	if !ok {
		ts.Fatalf("usage: %s", usage)
	}
}

func cmdTour(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 0, "tour")
	ts.Setenv(noTour, "")
}

func cmdExits(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) >= 2, "exits CODE PROGRAM ARG...")
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	s := stateOf(ts)
	s.stdout, s.stderr = ts.ReadFile("stdout"), ts.ReadFile("stderr")
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if strings.Contains(s.stderr, "goroutine ") || strings.Contains(s.stdout+s.stderr, "internal error:") {
		ts.Fatalf("piverify crashed")
	}
}

func cmdVerify(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, len(args) >= 1, "verify CODE ARG...")
	before := tarballsIn(ts)
	cmdExits(ts, negate, append([]string{args[0], "piverify", "--format", "json"}, args[1:]...))
	if args[0] != "2" && !lastReport(ts).Get("schemaVersion").Exists() {
		ts.Fatalf("no report")
	}
	if after := tarballsIn(ts); !slices.Equal(before, after) && !slices.Contains(args, "--out") {
		ts.Fatalf("left a tarball behind: %v", after)
	}
}

func tarballsIn(ts *testscript.TestScript) (found []string) {
	_ = filepath.WalkDir(ts.MkAbs("."), func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".tgz") {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func cmdOutput(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, len(args) == 1, "output TEXT")
	if s := stateOf(ts); strings.Contains(s.stdout+s.stderr, args[0]) == negate {
		ts.Fatalf("the output has %q: %t", args[0], negate)
	}
}

func cmdExpand(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) > 0, "expand FILE...")
	for _, file := range args {
		text := regexp.MustCompile(`@[A-Z_]+@`).ReplaceAllStringFunc(ts.ReadFile(file), func(name string) string {
			return ts.Getenv(strings.Trim(name, "@"))
		})
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o600))
	}
}

func cmdRegistry(ts *testscript.TestScript, negate bool, args []string) {
	s := stateOf(ts)
	if slices.Equal(args, []string{"start"}) {
		s.registry = testkit.NewServer()
		ts.Defer(s.registry.Close)
		ts.Setenv("REGISTRY", s.registry.URL)
		ts.Setenv("npm_config_registry", s.registry.URL)
		// An earlier registry on the same port must not answer from npm's cache.
		ts.Setenv("npm_config_cache", ts.Getenv("TMPDIR")+"/npm-"+filepath.Base(ts.Getenv("WORK")))
		return
	}
	need(ts, !negate && len(args) == 2 && s.registry != nil, "registry start, then registry publish|fail|token ARG")
	switch args[0] {
	case "publish":
		ts.Check(s.registry.Publish(ts.MkAbs(args[1])))
	case "fail":
		s.registry.Fail(testkit.Fault(args[1]))
	case "token":
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "npmrc"), []byte(s.registry.RequireToken(args[1])+"\n"), 0o600))
	default:
		ts.Fatalf("unknown registry command %q", args[0])
	}
}
