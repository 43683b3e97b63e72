package scaffold

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// load returns what the loader makes of a config for the package with that name.
func load(t *testing.T, text []byte, name string, asRoot bool) config.Package {
	t.Helper()
	path := filepath.Join(t.TempDir(), "piverify.yaml")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load(path)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	root, own := file, file
	if asRoot {
		own = nil
	}
	settings, err := config.For(root, own, name, "")
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func on(pi string, inventory report.Inventory) report.Run {
	return report.Run{Pi: pi, Inventory: &inventory}
}

func texts(names evidence.Names) []string {
	var all []string
	for _, item := range names.Include {
		all = append(all, item.Text)
	}
	return all
}

func TestOnlyWhatEveryVersionLoadsIsExpected(t *testing.T) {
	settings := load(t, single(member{runs: []report.Run{
		on("0.74.2", report.Inventory{Tools: []string{"a", "old"}, Skills: []string{"s"}}),
		on("1.10.0", report.Inventory{Tools: []string{"a", "new"}, Skills: []string{"s"}, Flags: []string{"new"}}),
	}}), "", false)
	if !slices.Equal(settings.Pi, []string{"0.74.2", "1.10.0"}) {
		t.Errorf("pi: got %q", settings.Pi)
	}
	kinds := settings.Expect.Kinds
	if tools := kinds["tools"]; tools.Exactly || !slices.Equal(texts(tools), []string{"a"}) {
		t.Errorf("tools: got %+v", tools)
	}
	if !kinds["skills"].Exactly || len(kinds) != 2 {
		t.Errorf("got %+v", kinds)
	}
}

func TestEveryKindIsWritten(t *testing.T) {
	var keys []string
	for _, k := range kinds {
		keys = append(keys, k.key)
	}
	if diff := cmp.Diff(evidence.InventoryKinds, keys); diff != "" {
		t.Errorf("kinds (-want +got):\n%s", diff)
	}
}

func TestMembersKeepTheirOwnVersions(t *testing.T) {
	skill := report.Inventory{Skills: []string{"s"}}
	text := monorepo([]member{
		{key: "old", runs: []report.Run{on("0.74.2", skill)}},
		{key: "@a/new", runs: []report.Run{on("1.10.0", skill)}},
		{key: "own", configured: true, runs: []report.Run{on("1.10.0", skill)}},
		{key: "own-old", configured: true, runs: []report.Run{on("0.85.1", skill)}},
	})
	for name, want := range map[string]struct {
		pi        string
		scenarios int
	}{"old": {"0.74.2", 1}, "@a/new": {"1.10.0", 1}, "own": {"1.10.0", 0}, "own-old": {"0.85.1", 0}} {
		if got := load(t, text, name, true); !slices.Equal(got.Pi, []string{want.pi}) || len(got.Playbook) != want.scenarios {
			t.Errorf("%s: got Pi %q and %d scenarios, want %+v", name, got.Pi, len(got.Playbook), want)
		}
	}
	load(t, monorepo([]member{{key: "own", configured: true, runs: []report.Run{on("1.10.0", skill)}}}), "own", true)
}

var draftMark = regexp.MustCompile(`(?m)^      (  )# (- name|  )`)

func FuzzNamesReadBack(f *testing.F) {
	for _, seed := range []string{"greet", "1", "1.10", "no", "a: b, [c] # d", "ctrl+]", "*a", "${home}", "a\n- b\u2028\x1b", `"\'`, "é😀", "a  b "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if !utf8.ValidString(name) || strings.TrimSpace(name) == "" || name == "<<" {
			t.Skip("no package, tool or command has such a name")
		}
		names := []string{name}
		schema := []byte(`{"type": "object", "required": ["n", "list"], "properties": {"n": {"type": "number"}, "list": {"type": "array"}}}`)
		text := monorepo([]member{{
			key: name, offered: names, tools: []evidence.Tool{{Name: name, Description: name, Parameters: schema}},
			runs: []report.Run{on("1.10.0", report.Inventory{Tools: names, Commands: names})},
		}})
		settings := load(t, text, name, true)
		if got := texts(settings.Expect.Kinds["tools"]); !slices.Equal(got, names) {
			t.Errorf("got the tools %q from\n%s", got, text)
		}
		if scenarios := settings.Playbook; len(scenarios) != 1 || scenarios[0].Steps[0].Input != "Hello" || scenarios[0].Steps[0].Model != nil {
			t.Errorf("more than a greeting would run:\n%s", text)
		}

		scenarios := load(t, draftMark.ReplaceAll(text, []byte("      $1$2")), name, true).Playbook
		literal := strings.ReplaceAll(name, "${", "$${")
		if len(scenarios) != 3 || scenarios[1].Steps[0].Model[0].Calls[0].Tool != literal || scenarios[2].Steps[0].Input != "/"+literal {
			t.Errorf("uncommented, got %+v from\n%s", scenarios, text)
		}
	})
}
