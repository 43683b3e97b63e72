// Package action_test runs the script steps of action.yml as a runner would.
package action_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/piverify/piverify/internal/sys/proc"
)

type metadata struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

type step struct {
	ID, Run   string
	Dir       string `yaml:"working-directory"`
	Env, With map[string]string
}

// A job is one use of the Action. Steps that use other actions are left out.
type job struct {
	t         *testing.T
	action    metadata
	workspace string
	temp      string
	env       []string
	context   map[string]string // the values of expressions

	exitCode     int
	log, summary string
}

func newJob(t *testing.T, inputs map[string]string) *job {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the runner uses Unix paths")
	}
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	j := &job{t: t, workspace: t.TempDir(), temp: filepath.Join(t.TempDir(), "runner temp")}
	if err := yaml.Unmarshal([]byte(read(t, filepath.Join(root, "action.yml"))), &j.action); err != nil {
		t.Fatal(err)
	}
	j.env = append(os.Environ(), "GITHUB_ACTION_PATH="+root, "RUNNER_TEMP="+j.temp, "RUNNER_OS=Linux", "RUNNER_ARCH=X64")
	j.context = map[string]string{"github.action_ref": "v1.2.3", "toJSON(inputs)": "{}"}
	for name, input := range j.action.Inputs {
		j.context["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		if _, ok := j.action.Inputs[name]; !ok {
			t.Fatalf("action.yml has no input %s", name)
		}
		j.context["inputs."+name] = value
	}
	return j
}

var expression = regexp.MustCompile(`\$\{\{ .*? \}\}`)

func (j *job) evaluate(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		return j.context[strings.Trim(match, "${} ")]
	})
}

func (j *job) output(name string) string {
	return j.evaluate(j.action.Outputs[name].Value)
}

// run runs the steps with these ids, until one fails.
func (j *job) run(ids ...string) {
	j.t.Helper()
	for _, id := range ids {
		for _, s := range j.action.Runs.Steps {
			if s.ID == id && j.exitCode == 0 {
				j.runStep(s)
			}
		}
	}
}

func (j *job) runStep(s step) {
	j.t.Helper()
	if expression.MatchString(s.Run) {
		j.t.Fatalf("step %s puts an expression into its script", s.ID)
	}
	files := j.t.TempDir()
	env := append([]string{}, j.env...)
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE"} {
		write(j.t, filepath.Join(files, name), "")
		env = append(env, name+"="+filepath.Join(files, name))
	}
	for name, value := range s.Env {
		env = append(env, name+"="+j.evaluate(value))
	}
	result, err := proc.Run(j.t.Context(), proc.Spec{
		Path: "bash", Args: []string{"--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run},
		Env: env, Dir: filepath.Join(j.workspace, j.evaluate(s.Dir)), Timeout: 30 * time.Minute,
	})
	if err != nil {
		j.t.Fatal(err)
	}
	j.t.Logf("step %s:\n%s", s.ID, result.Output())
	j.exitCode, j.log, j.summary = result.ExitCode, result.Stdout+result.Stderr, read(j.t, filepath.Join(files, "GITHUB_STEP_SUMMARY"))
	prefix := "steps." + s.ID + ".outputs."
	maps.DeleteFunc(j.context, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
	for line := range strings.Lines(read(j.t, filepath.Join(files, "GITHUB_OUTPUT"))) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		j.context[prefix+name] = value
	}
}

// commands returns the workflow commands in the last step's log that a runner would obey.
func (j *job) commands() []string {
	j.t.Helper()
	var obeyed []string
	resume := ""
	for line := range strings.Lines(j.log) {
		line = strings.TrimSpace(line)
		token, stops := strings.CutPrefix(line, "::stop-commands::")
		switch {
		case resume != "":
			if line == resume {
				resume = ""
			}
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(line, "::") || strings.Contains(line, "##["):
			obeyed = append(obeyed, line)
		}
	}
	if resume != "" {
		j.t.Error("commands are stopped for the rest of the step")
	}
	return obeyed
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}
