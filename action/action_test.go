package action_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// runWith runs the Action with a script in the place of a cached binary.
func (j *job) runWith(script string) {
	j.t.Helper()
	j.env = append(j.env, "PIVERIFY_CACHE=")
	j.run("prepare")
	write(j.t, j.context["steps.prepare.outputs.binary"], "#!/bin/sh\n"+script)
	j.run("build", "verify")
}

func TestInputsArriveAsTheyAre(t *testing.T) {
	j := newJob(t, map[string]string{
		"paths":    "packages/it's here\r\n\n  $(touch ran)\n--keep\n*\n",
		"pi":       ">=0.74 <1\n0.85.1,latest",
		"config":   `"a b".yaml; touch ran`,
		"strict":   "true",
		"since":    "`touch ran`",
		"shard":    "1/2",
		"baseline": "../old one",
		"args":     "--run 'says \"hi\"'\n--timeout \"$(touch ran)\" $HOME *",
	})
	j.runWith(`printf '%s\n' "$@" >arguments`)
	got := strings.Split(strings.TrimSpace(read(t, filepath.Join(j.workspace, "arguments"))), "\n")
	got = slices.DeleteFunc(got, func(arg string) bool { return strings.Contains(arg, j.temp) })
	want := []string{
		"--strict", "--pi=>=0.74 <1", "--pi=0.85.1,latest", `--config="a b".yaml; touch ran`, "--since=`touch ran`", "--shard=1/2", "--baseline=../old one",
		"--run", `says "hi"`, "--timeout", "$(touch ran)", "$HOME", "*",
		"--", "packages/it's here", "$(touch ran)", "--keep", "*",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("arguments (-want +got):\n%s", diff)
	}
	if fsx.Exists(filepath.Join(j.workspace, "ran")) {
		t.Error("an input ran as a command")
	}
}

func TestBadInputsAreExplained(t *testing.T) {
	for input, value := range map[string]string{"strict": "yes\n::warning::forged", "comment": "on", "args": "--run 'open"} {
		j := newJob(t, map[string]string{input: value})
		j.runWith("exit 0")
		commands := j.commands()
		if j.exitCode != 2 || j.output("verdict") != "invalid" || !strings.Contains(j.summary, "The input "+input) ||
			len(commands) != 1 || !strings.HasPrefix(commands[0], "::error title=piverify::The input "+input) {
			t.Errorf("%s: exit %d, verdict %q, commands %q, summary %q", input, j.exitCode, j.output("verdict"), commands, j.summary)
		}
	}
}

func TestVerdictFollowsTheExitCode(t *testing.T) {
	for code, want := range map[int]string{0: "passed", 1: "failed", 2: "invalid", 3: "error", 137: "error"} {
		j := newJob(t, map[string]string{"args": "--out mine", "working-directory": "js"})
		write(t, filepath.Join(j.workspace, "js", "package.json"), "{}")
		tarballs := filepath.Join(fsx.Real(j.workspace), "js", "mine")
		j.runWith(fmt.Sprintf("mkdir mine; touch mine/a.tgz; exit %d", code))
		if j.exitCode != code || j.output("verdict") != want || (j.output("tarballs") == tarballs) != (code == 0) {
			t.Errorf("code %d: exit %d, verdict %q, tarballs %q", code, j.exitCode, j.output("verdict"), j.output("tarballs"))
		}
	}
}

func TestChildrenGetNoHoldOnTheJob(t *testing.T) {
	j := newJob(t, nil)
	j.env = append(j.env, "GITHUB_TOKEN=secret", "GH_TOKEN=secret", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=secret", "NODE_AUTH_TOKEN=for npm")
	j.runWith(`env >environment; echo ::error::forged; echo 'a ##[error]forged' >&2; printf 'no line end'`)
	if commands := j.commands(); len(commands) > 0 {
		t.Errorf("the runner would obey %q", commands)
	}
	env := "\n" + read(t, filepath.Join(j.workspace, "environment"))
	for _, name := range []string{
		"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
		"GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "token",
	} {
		if strings.Contains(env, "\n"+name+"=") {
			t.Errorf("%s is inherited", name)
		}
	}
	if !strings.Contains(env, "\nNODE_AUTH_TOKEN=for npm") {
		t.Error("the registry's token is not inherited")
	}
}

func TestBinaryKeyFollowsTheSource(t *testing.T) {
	source := t.TempDir()
	if err := os.CopyFS(filepath.Join(source, "action"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(source, "go.mod"), "go 1.26.0\n")
	keyAfter := func(file string) string {
		write(t, filepath.Join(source, file), "new")
		j := newJob(t, nil)
		j.env = append(j.env, "GITHUB_ACTION_PATH="+source)
		j.run("prepare")
		return j.context["steps.prepare.outputs.binary-key"]
	}
	first := keyAfter("main.go")
	if key := keyAfter(".git/index"); key != first {
		t.Errorf("Git's own files change the key from %q to %q", first, key)
	}
	if keyAfter("internal/embedded.ts") == first {
		t.Error("a new source file leaves the key as it was")
	}
}

func TestToolchainKeyFollowsTheInstalls(t *testing.T) {
	keyWith := func(file string) string {
		j := newJob(t, nil)
		j.runWith(fmt.Sprintf(`mkdir -p "$PIVERIFY_CACHE/v1/pi/a"; cd "$PIVERIFY_CACHE"; touch v1/pi/a/entry.json; mkdir -p $(dirname %[1]s); touch %[1]s`, file))
		return j.context["steps.verify.outputs.toolchain-key"]
	}
	if one, same, two := keyWith("lock"), keyWith("v1/pi/a/used"), keyWith("v1/pi/b/entry.json"); one != same || one == two {
		t.Errorf("got the keys %q, %q and %q", one, same, two)
	}
}

func TestBuildsAndVerifies(t *testing.T) {
	if testing.Short() {
		t.Skip("needs npm and Pi")
	}
	cache, err := toolchain.DefaultDir()
	if err != nil {
		t.Fatal(err)
	}
	j := newJob(t, map[string]string{"working-directory": "js", "paths": "it's $(here)", "pi": "1.10.0"})
	j.env = append(j.env, "PIVERIFY_CACHE="+cache, "GOOS=plan9", "GITHUB_WORKSPACE="+j.workspace)
	dir := filepath.Join(j.workspace, "js", "it's $(here)")
	if err := os.CopyFS(dir, os.DirFS("../examples/greeter")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(j.workspace, ".git", "HEAD"), "ref: refs/heads/main\n")
	j.run("prepare", "build", "verify")
	tarballs, _ := filepath.Glob(filepath.Join(j.output("tarballs"), "*.tgz"))
	if j.exitCode != 0 || j.output("verdict") != "passed" || len(tarballs) != 1 || !strings.Contains(j.summary, "| ✅ ") {
		t.Fatalf("exit %d, verdict %q, tarballs %q, summary:\n%s", j.exitCode, j.output("verdict"), tarballs, j.summary)
	}
	if cache, _ := filepath.Glob(filepath.Join(cache, "*", "*", "*", "entry.json")); len(cache) == 0 {
		t.Error("the records that the toolchain's key is made from have moved")
	}

	write(t, filepath.Join(dir, "piverify.yaml"), "expect:\n  tools: [absent]\n")
	j.run("verify")
	commands := j.commands()
	if j.exitCode != 1 || j.output("verdict") != "failed" || j.output("tarballs") != "" || !strings.Contains(j.summary, "`expect-failed`") ||
		len(commands) != 1 || !strings.HasPrefix(commands[0], "::error file=js/it's $(here)/piverify.yaml,line=2,") {
		t.Errorf("exit %d, verdict %q, commands %q, summary:\n%s", j.exitCode, j.output("verdict"), commands, j.summary)
	}
	if !strings.Contains(read(t, j.output("report")), `"status": "failed"`) || !strings.Contains(read(t, j.output("junit")), "<failure") ||
		!strings.Contains(read(t, j.output("sarif")), `"ruleId": "expect-failed"`) {
		t.Error("the reports do not show the failure")
	}

	j.exitCode = 0
	write(t, filepath.Join(dir, "piverify.yaml"), "expcet: {}\n")
	j.run("verify")
	if j.exitCode != 2 || j.output("verdict") != "invalid" || j.output("report") != "" || !strings.Contains(j.summary, `did you mean "expect"`) {
		t.Errorf("exit %d, verdict %q, summary:\n%s", j.exitCode, j.output("verdict"), j.summary)
	}
}

func TestAKnownReportMayBeAbsent(t *testing.T) {
	for _, exists := range []bool{true, false} {
		j := newJob(t, map[string]string{"known": "last night.json"})
		if exists {
			write(t, filepath.Join(j.workspace, "last night.json"), "{}")
		}
		j.runWith(`printf '%s\n' "$@"`)
		if strings.Contains(j.log, "\n--known=last night.json\n") != exists || strings.Contains(j.log, "no finding is known") == exists {
			t.Errorf("with the file there: %t, got\n%s", exists, j.log)
		}
	}
}

func TestARunWithNoTarballsMayTakeACachedPass(t *testing.T) {
	for value, writes := range map[string]bool{"true": true, "": true, "false": false} {
		j := newJob(t, map[string]string{"tarballs": value})
		j.runWith(`printf '%s\n' "$@"`)
		if strings.Contains(j.log, "\n--out=") != writes {
			t.Errorf("with tarballs %q, got\n%s", value, j.log)
		}
		cache, err := toolchain.Open(toolchain.Options{Dir: j.context["steps.prepare.outputs.toolchain"], NPM: &npm.Settings{}})
		if kept := j.context["steps.prepare.outputs.passes"]; err != nil || filepath.Dir(cache.PassFile("a")) != fsx.Real(kept) {
			t.Errorf("the Action keeps %s, where no pass is saved: %v", kept, err)
		}
	}
}

func TestHTMLIsMadeOnRequest(t *testing.T) {
	for artifact, made := range map[string]bool{"": false, "piverify-report": true} {
		j := newJob(t, map[string]string{"html": artifact})
		j.runWith(`for arg; do case $arg in --report=*) echo report >"${arg#--report=*=}" ;; esac; done; exit 1`)
		if got := fsx.Exists(j.output("html")); got != made {
			t.Errorf("with html %q, the output is %q", artifact, j.output("html"))
		}
	}
}
