package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/report"
)

// enterMonorepo makes the working folder a monorepo in which pi-a needs the library kit, and pi-b has a config.
func enterMonorepo(t *testing.T, more testtree.Files) string {
	t.Helper()
	files := testtree.Files{
		"package.json":     `{"private": true, "workspaces": ["a", "b", "kit"]}`,
		"piverify.yaml":    "timeout: 1s",
		"a/package.json":   `{"name": "pi-a", "version": "1.0.0", "pi": {}, "dependencies": {"kit": "1"}}`,
		"b/package.json":   `{"name": "pi-b", "version": "1.0.0", "pi": {}}`,
		"b/piverify.yaml":  "timeout: 2s\nscenarios: [{name: greets, steps: [{when: Hi}]}]",
		"kit/package.json": `{"name": "kit", "version": "1.0.0"}`,
		"other.yaml":       "timeout: 3s",
	}
	maps.Copy(files, more)
	dir := testtree.New(t, files)
	t.Chdir(dir)
	return dir
}

func planned(t *testing.T, options Options) *verifier {
	t.Helper()
	v := newVerifier(options)
	if err := v.plan(t.Context()); err != nil {
		t.Fatal(err)
	}
	return v
}

// timeouts shows the selected packages and, by its timeout, which config each got.
func timeouts(v *verifier) string {
	var words []string
	for _, j := range v.selected() {
		words = append(words, fmt.Sprint(j.member.Name, "=", j.timeout()))
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestWhichConfigApplies(t *testing.T) {
	for name, c := range map[string]struct {
		files   testtree.Files
		options Options
		want    string
	}{
		"a member's own beats the root's":  {nil, Options{}, "pi-a=1s pi-b=2s"},
		"a member alone inherits":          {nil, Options{Targets: []string{"a"}}, "pi-a=1s"},
		"the flag beats both":              {nil, Options{Timeout: 9e9}, "pi-a=9s pi-b=9s"},
		"--config replaces the root's":     {nil, Options{Config: "other.yaml"}, "pi-a=3s pi-b=2s"},
		"--config replaces a target's own": {nil, Options{Config: "other.yaml", Targets: []string{"b"}}, "pi-b=3s"},
		"--config names the root's":        {nil, Options{Config: "piverify.yaml", Targets: []string{"b"}}, "pi-b=2s"},
		"the root overrides one member":    {testtree.Files{"piverify.yaml": "workspace: {packages: {pi-a: {timeout: 4s}}}"}, Options{}, "pi-a=4s pi-b=2s"},
		"a member that lost its key":       {testtree.Files{"kit/piverify.yaml": "timeout: 5s"}, Options{}, "kit=5s pi-a=1s pi-b=2s"},
		"the same with a mistake":          {testtree.Files{"kit/piverify.yaml": "timeuot: 5s"}, Options{}, "kit=1s pi-a=1s pi-b=2s"},
		"the same with checks in the root": {testtree.Files{"piverify.yaml": "timeout: 1s\nworkspace: {packages: {kit: {expect: {tools: [a]}}}}"}, Options{}, "kit=1s pi-a=1s pi-b=2s"},
		"a library may say how it packs":   {testtree.Files{"kit/piverify.yaml": "pack: {dir: dist}"}, Options{}, "pi-a=1s pi-b=2s"},
		"a skipped member's is not read":   {testtree.Files{"piverify.yaml": "workspace: {exclude: [b]}", "b/piverify.yaml": "["}, Options{}, "pi-a=1m0s"},
	} {
		t.Run(name, func(t *testing.T) {
			enterMonorepo(t, c.files)
			if got := timeouts(planned(t, c.options)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestPlansThatWouldCheckNothingAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		files   testtree.Files
		options Options
	}{
		"there is no Pi package to verify": {testtree.Files{"piverify.yaml": "workspace: {exclude: [a, b]}"}, Options{}},
		`"greets" can be selected`:         {nil, Options{Run: regexp.MustCompile("waves")}},
		"pi-b is in shard 2/2":             {nil, Options{Run: regexp.MustCompile("greets"), Shard: "1/2"}},
		"it needs --live":                  {testtree.Files{"a/piverify.yaml": "scenarios: [{name: real, live: true, steps: [{when: Hi}]}]"}, Options{Run: regexp.MustCompile("real")}},
		"no scenario is marked live":       {nil, Options{Live: "openai/gpt-5"}},
		"did you mean pi-a?":               {testtree.Files{"piverify.yaml": "workspace: {packages: {pi-aa: {timeout: 4s}}}"}, Options{}},
		"write I/N":                        {nil, Options{Shard: "3/2"}},
	} {
		t.Run(want, func(t *testing.T) {
			enterMonorepo(t, c.files)
			_, err := Plan(t.Context(), c.options)
			if _, is := errors.AsType[*report.InputError](err); !is || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSinceComesBeforeShard(t *testing.T) {
	dir := enterMonorepo(t, nil)
	testtree.Commit(t, dir)
	if v := planned(t, Options{Since: "main"}); timeouts(v) != "" || !strings.Contains(fmt.Sprint(v.observed.Notes), "No package has changed") {
		t.Errorf("with no change: %s, %v", timeouts(v), v.observed.Notes)
	}
	for _, changed := range []struct{ file, want string }{{"kit/index.js", "pi-a=1s"}, {"b/index.js", "pi-b=2s"}} {
		testtree.Write(t, dir, testtree.Files{changed.file: ""})
		if got := timeouts(planned(t, Options{Since: "main", Shard: "1/2"})); got != changed.want {
			t.Errorf("after %s the first shard has %q, want %s", changed.file, got, changed.want)
		}
		if v := planned(t, Options{Since: "main", Shard: "2/2"}); !strings.Contains(fmt.Sprint(v.observed.Notes), "Shard 2/2 has no package") {
			t.Errorf("after %s the second shard has %q", changed.file, timeouts(v))
		}
		testtree.Commit(t, dir)
	}
}

func TestSinceFollowsTheConfig(t *testing.T) {
	for _, c := range []struct{ config, changed string }{
		{"scenarios: [{name: s, companions: [../a], steps: [{when: Hi}]}]", "kit/index.js"},
		{"scenarios: [{name: s, fixture: ../kit/project, steps: [{when: Hi}]}]", "kit/project/a.txt"},
		{"pack: {command: node ../kit/pack.js}", "kit/pack.js"},
	} {
		dir := enterMonorepo(t, testtree.Files{"b/piverify.yaml": c.config, "kit/project/a.txt": ""})
		testtree.Commit(t, dir)
		testtree.Write(t, dir, testtree.Files{c.changed: "new"})
		if got := timeouts(planned(t, Options{Since: "main"})); got != "pi-a=1s pi-b=1s" {
			t.Errorf("with %s, a change to %s selects %q", c.config, c.changed, got)
		}
	}
}

func TestAPassThatPlayedNothingIsRefused(t *testing.T) {
	enterMonorepo(t, nil)
	v := planned(t, Options{Run: regexp.MustCompile("greets")})
	for skip, refused := range map[string]bool{"it is for another Pi": true, "": false} {
		runs := []*evidence.Run{{Scenarios: []evidence.Scenario{{Name: "greets", Skip: skip}, {Name: "waves", Skip: "not selected"}}}}
		err := v.checkPlayed(Result{Report: &report.Report{Status: report.Passed}, Evidence: &evidence.Set{Packages: []*evidence.Package{{Runs: runs}}}})
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), skip) {
			t.Errorf("with the skip %q: %v", skip, err)
		}
	}
}

func TestConfigsUnderNearNamesAreNoted(t *testing.T) {
	enterMonorepo(t, testtree.Files{
		".piverify.yaml": "[", "a/piverify.json": "{}", "kit/piverify.config.ts": "",
		"b/piverify.json": `{"schemaVersion": 1}`, "b/piverify.sh": "", "piverify.config.yaml": "timeout: 1s",
	})
	var named []string
	for _, note := range planned(t, Options{Config: "piverify.config.yaml"}).observed.Notes {
		name, _, _ := strings.Cut(note, " was not read.")
		named = append(named, name)
	}
	if got := strings.Join(named, " "); got != ".piverify.yaml a/piverify.json kit/piverify.config.ts" {
		t.Errorf("the notes name %s", got)
	}
}

func TestChecksOfAnUnverifiedRootAreNoted(t *testing.T) {
	enterMonorepo(t, testtree.Files{"piverify.yaml": "expect: {tools: [greet]}"})
	if notes := planned(t, Options{}).observed.Notes; !strings.Contains(fmt.Sprint(notes), "The checks in piverify.yaml were not run") {
		t.Errorf("got the notes %q", notes)
	}
}

// An ignore is called unused only if none of its evidence is left out.
func TestWhatARunLeavesOut(t *testing.T) {
	enterMonorepo(t, testtree.Files{"a/piverify.yaml": "pi: [1.10.0]"})
	for _, c := range []struct {
		kind          evidence.Kind
		with, without Options
	}{
		{evidence.OfTour, Options{}, Options{NoTour: true}},
		{evidence.OfSiblings, Options{}, Options{Offline: true}},
		{evidence.OfLoad, Options{}, Options{Pi: []string{"0.74.2"}}},
	} {
		for left, options := range map[bool]Options{false: c.with, true: c.without} {
			options.Targets = []string{"a"}
			if got := planned(t, options).selected()[0].leftOut(); slices.Contains(got, c.kind) != left {
				t.Errorf("%+v leaves out %v; want %s among them: %t", options, got, c.kind, left)
			}
		}
	}
}
