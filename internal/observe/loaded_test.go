package observe

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
)

// The neighbour's folder begins with the name of the package's.
var ownDir, neighbourDir = filepath.FromSlash("/store/pi-demo"), filepath.FromSlash("/store/pi-demo-two")

func own(file string) string       { return filepath.Join(ownDir, file) }
func neighbour(file string) string { return filepath.Join(neighbourDir, file) }

func TestLoadedIsThePackagesOwnPartOfASnapshot(t *testing.T) {
	snapshot := &pi.Snapshot{
		Extensions: []pi.Extension{
			{Path: neighbour("index.ts"), Commands: []string{"theirs"}},
			{
				Path: own("src/a.ts"), Tools: []pi.Tool{{Name: "greet", Description: "Greets", Parameters: json.RawMessage("{}")}},
				Commands: []string{"hi"}, Flags: []string{"loud"}, Shortcuts: []string{"ctrl+g"}, Hooks: []string{"input"}, Providers: []string{"acme"},
			},
		},
		Skills:  []pi.Resource{{Name: "review", Path: own("SKILL.md")}, {Name: "theirs", Path: neighbour("SKILL.md")}},
		Prompts: []pi.Resource{{Name: "plan", Path: own("plan.md")}},
		Themes:  []pi.Resource{{Name: "dusk", Path: own("dusk.json")}},
		// Pi lists a clash between two extensions as an error of one that did load.
		Errors: []pi.Thrown{{Path: own("broken.ts")}, {Path: own("src/a.ts")}, {Path: neighbour("broken.ts")}},
		Diagnostics: []pi.Diagnostic{
			{Kind: evidence.Prompts, Type: "collision", Message: "taken", Path: own("more/plan.md"), Name: "plan"},
			{Kind: evidence.Skills, Type: "warning", Message: "too long", Path: own("SKILL.md")},
			{Kind: evidence.Skills, Type: "warning", Message: "theirs", Path: neighbour("SKILL.md")},
		},
		Resolved: []pi.Resolved{
			{Kind: evidence.Extensions, Path: own("broken.ts"), Enabled: true},
			{Kind: evidence.Extensions, Path: own("filtered.ts")},
			{Kind: evidence.Extensions, Path: neighbour("index.ts"), Enabled: true},
		},
	}
	wantEqual(t, &evidence.Loaded{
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
	}, loadedFrom(snapshot, ownDir))
}

// Rules call a resource dropped only if the inventory is complete.
func TestLoadedIsCompleteOnlyIfTheLoaderAccountsForIt(t *testing.T) {
	prompt := []pi.Resource{{Name: "plan", Path: own("plan.md")}}
	for name, c := range map[string]struct {
		snapshot pi.Snapshot
		complete bool
	}{
		"the loader was not read":        {pi.Snapshot{}, false},
		"it found and loaded nothing":    {pi.Snapshot{Resolved: []pi.Resolved{}}, true},
		"it loaded what it did not find": {pi.Snapshot{Resolved: []pi.Resolved{}, Prompts: prompt}, false},
	} {
		if got := loadedFrom(&c.snapshot, ownDir).Complete; got != c.complete {
			t.Errorf("%s: complete is %t", name, got)
		}
	}
}

func TestAPiThatDiesWhileLoadingLeavesAnInventoryAndHasNotStarted(t *testing.T) {
	i := &inspection{}
	i.keepLoaded(outcome{End: pi.End{Snapshot: &pi.Snapshot{Errors: []pi.Thrown{{Path: own("a.ts")}}}}, packages: []string{ownDir}})
	wantEqual(t, false, i.Started)
	wantEqual(t, []string{"a.ts"}, i.Loaded.Broken)
}

func TestOfferedAreThePackagesToolsAsTheModelGotThem(t *testing.T) {
	i := &inspection{Inspection: evidence.Inspection{
		Loaded: &evidence.Loaded{Claims: []evidence.Claim{{Kind: evidence.Tools, Name: "greet"}}}, Offered: map[string]json.RawMessage{},
	}}
	p, greet := &process{}, model.Tool{Name: "greet", Parameters: json.RawMessage("{}")}
	p.reply(model.Request{Main: true, Tools: []model.Tool{{Name: "read"}, greet}})
	// Neither a turn with fewer tools nor the package's own call to a model replaces them.
	p.reply(model.Request{Main: true})
	p.reply(model.Request{Tools: []model.Tool{{Name: "greet"}, {Name: "a"}, {Name: "b"}}})
	i.keepLoaded(outcome{offered: p.offered})
	wantEqual(t, map[string]json.RawMessage{"greet": greet.Parameters}, i.Offered)
}
