package pi

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
)

// The neighbour's folder begins with the name of the package's.
var ownDir, neighbourDir = filepath.FromSlash("/store/pi-demo"), filepath.FromSlash("/store/pi-demo-two")

func own(file string) string       { return filepath.Join(ownDir, file) }
func neighbour(file string) string { return filepath.Join(neighbourDir, file) }

func TestLoadedIsThePackagesOwnPartOfASnapshot(t *testing.T) {
	snapshot := &Snapshot{
		Extensions: []Extension{
			{Path: neighbour("index.ts"), Commands: []string{"theirs"}},
			{
				Path: own("src/a.ts"), Tools: []Tool{{Name: "greet", Description: "Greets", Parameters: json.RawMessage("{}")}},
				Commands: []string{"hi"}, Flags: []string{"loud"}, Shortcuts: []string{"ctrl+g"}, Hooks: []string{"input"}, Providers: []string{"acme"},
			},
		},
		Skills:  []Resource{{Name: "review", Path: own("SKILL.md")}, {Name: "theirs", Path: neighbour("SKILL.md")}},
		Prompts: []Resource{{Name: "plan", Path: own("plan.md")}},
		Themes:  []Resource{{Name: "dusk", Path: own("dusk.json")}},
		// Pi lists a clash between two extensions as an error of one that did load.
		Errors: []thrown{{Path: own("broken.ts")}, {Path: own("src/a.ts")}, {Path: neighbour("broken.ts")}},
		Diagnostics: []Diagnostic{
			{Kind: evidence.Prompts, Type: "collision", Message: "taken", Path: own("more/plan.md"), Name: "plan"},
			{Kind: evidence.Skills, Type: "warning", Message: "too long", Path: own("SKILL.md")},
			{Kind: evidence.Skills, Type: "warning", Message: "theirs", Path: neighbour("SKILL.md")},
		},
		Resolved: []Resolved{
			{Kind: evidence.Extensions, Path: own("broken.ts"), Enabled: true},
			{Kind: evidence.Extensions, Path: own("filtered.ts")},
			{Kind: evidence.Extensions, Path: neighbour("index.ts"), Enabled: true},
		},
	}
	want := &evidence.Loaded{
		Claims: []evidence.Claim{
			{Kind: evidence.Extensions, Name: "src/a.ts", File: "src/a.ts"},
			{Kind: evidence.Tools, Name: "greet", File: "src/a.ts"},
			{Kind: evidence.Commands, Name: "hi", File: "src/a.ts"},
			{Kind: evidence.Flags, Name: "loud", File: "src/a.ts"},
			{Kind: evidence.Shortcuts, Name: "ctrl+g", File: "src/a.ts"},
			{Kind: evidence.Hooks, Name: "input", File: "src/a.ts"},
			{Kind: evidence.Providers, Name: "acme", File: "src/a.ts"},
			{Kind: evidence.Skills, Name: "review", File: "SKILL.md"},
			{Kind: evidence.Prompts, Name: "plan", File: "plan.md"},
			{Kind: evidence.Themes, Name: "dusk", File: "dusk.json"},
			{Kind: evidence.Prompts, Name: "plan", File: "more/plan.md", Lost: true},
		},
		Tools:  []evidence.Tool{{Name: "greet", Description: "Greets", File: "src/a.ts", Parameters: json.RawMessage("{}")}},
		Broken: []string{"broken.ts"},
		Remarks: []evidence.Remark{
			{Kind: evidence.Prompts, File: "more/plan.md", Message: "taken", Collision: "plan"},
			{Kind: evidence.Skills, File: "SKILL.md", Message: "too long"},
		},
		Found:    map[string][]string{evidence.Extensions: {"broken.ts"}},
		Complete: true,
	}
	if diff := cmp.Diff(want, snapshot.Loaded(ownDir)); diff != "" {
		t.Error(diff)
	}
}

// Rules call a resource dropped only if the inventory is complete.
func TestLoadedIsCompleteOnlyIfTheLoaderAccountsForIt(t *testing.T) {
	prompt := []Resource{{Name: "plan", Path: own("plan.md")}}
	for name, c := range map[string]struct {
		snapshot Snapshot
		complete bool
	}{
		"the loader was not read":        {Snapshot{}, false},
		"it found and loaded nothing":    {Snapshot{Resolved: []Resolved{}}, true},
		"it loaded what it did not find": {Snapshot{Resolved: []Resolved{}, Prompts: prompt}, false},
	} {
		if got := c.snapshot.Loaded(ownDir).Complete; got != c.complete {
			t.Errorf("%s: complete is %t", name, got)
		}
	}
}
