package explore

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func (f *fake) explore(t *testing.T) evidence.Tour {
	t.Helper()
	return f.tour(t, Options{Exploring: &Exploring{}})
}

// explored returns the names of the uses that were explored, but for those that every Pi has.
func explored(tour evidence.Tour) []string {
	return slicex.Map(slicex.Filter(tour.Uses, func(u evidence.Use) bool {
		return u.Explored && u.Name != "Pi starts" && !strings.Contains(u.Name, "new-session") && !strings.HasPrefix(u.Name, "a turn with read")
	}), func(u evidence.Use) string { return u.Name })
}

func toolWith(name, properties string) evidence.Tool {
	required := slices.Sorted(maps.Keys(scenario.Arguments([]byte(properties), scenario.Literal)))
	return evidence.Tool{Name: name, Parameters: []byte(`{"type": "object", "properties": ` + properties + `, "required": ` + jsonx.String(required) + `}`)}
}

// onCall has a fake end each call of its tools.
func onCall(end func(p *fakePi, with map[string]any, call *evidence.Call, t *evidence.Trace)) func(*fakePi, scenario.Step, *evidence.Trace) {
	return func(p *fakePi, step scenario.Step, t *evidence.Trace) {
		calls := slices.Concat(slicex.Map(step.Model, func(r scenario.Reply) []scenario.Call { return r.Calls })...)
		for i, event := range slicex.Filter(t.Events, func(e evidence.Event) bool { return e.Call != nil }) {
			if slices.ContainsFunc(p.tools, func(tool evidence.Tool) bool { return tool.Name == calls[i].Tool }) {
				end(p, calls[i].With, event.Call, t)
			}
		}
	}
}

func TestAPackageWithNothingToFindCostsNoMore(t *testing.T) {
	plain, exploring := &fake{claims: commands("hello")}, &fake{claims: commands("hello")}
	wantEqual(t, plain.tour(t, Options{}).Steps, exploring.explore(t).Steps)
}

func TestValuesComeFromRefusalsPagesAndCode(t *testing.T) {
	f := &fake{
		tools: []evidence.Tool{toolWith("helper", `{"role": {"type": "string"}}`)}, readme: `Call helper with role: "tester".`, code: `if (role === "boss" || typeof role === "string") {}`,
		act: onCall(func(_ *fakePi, with map[string]any, call *evidence.Call, _ *evidence.Trace) {
			if with["role"] == "test" {
				call.IsError, call.Text = true, "Unknown role. Available: scout-5, critic or judge"
			}
		}),
	}
	got := strings.Join(explored(f.explore(t)), "\n")
	for _, role := range []string{"tester", "boss", "scout-5", "critic", "judge"} {
		if !strings.Contains(got, `{"role":"`+role+`"}`) {
			t.Errorf("%s was not tried:\n%s", role, got)
		}
	}
	if strings.Contains(got, `"string"`) {
		t.Errorf("a type was taken for a value:\n%s", got)
	}
}

func TestAnIDIsSavedFromTheCallThatGivesIt(t *testing.T) {
	for details, want := range map[string]scenario.Save{
		`{"jobs": [{"job_id": 7}]}`: {Name: "id", Path: "details.jobs.0.job_id"},
		`{}`:                        {Name: "id", Path: "text", Pattern: idInText.String()},
	} {
		var got scenario.Save
		ends := onCall(func(_ *fakePi, _ map[string]any, call *evidence.Call, _ *evidence.Trace) {
			call.Text, call.Details = "started job-12", []byte(details)
		})
		f := &fake{tools: []evidence.Tool{toolWith("start", `{}`), toolWith("log", `{"jobId": {"type": "string"}}`)}, act: func(p *fakePi, step scenario.Step, t *evidence.Trace) {
			if ends(p, step, t); len(step.Model) == 3 && len(step.Model[1].Calls) == 1 && step.Model[1].Calls[0].With["jobId"] == "${id}" {
				got = step.Model[0].Calls[0].Save[0]
			}
		}}
		f.explore(t)
		wantEqual(t, want, got)
	}
}

func TestUsageLinesStandForArguments(t *testing.T) {
	for line, want := range map[string][]string{
		"add <text>":              {"add test"},
		"[on|off]":                {"on", "off"},
		`set <n> <fast\|slow>`:    {"set 1 fast", "set 1 slow"},
		"show [--all] (optional)": {"show --all"},
		"(nothing)":               nil,
	} {
		wantEqual(t, strings.Join(want, ", "), strings.Join(instances(line), ", "))
	}
	f := &fake{claims: commands("mode"), readme: "Type `/mode set <n>`, since /mode is for that.", code: `notify("Usage: /mode reset");`}
	wantEqual(t, []string{"/mode set 1", "/mode reset"}, explored(f.explore(t)))
}

func TestOnlyAUseThatReachesNewCodeIsVariedAndKept(t *testing.T) {
	f := &fake{claims: commands("mode"), readme: "`/mode old` `/mode new`", act: func(p *fakePi, step scenario.Step, _ *evidence.Trace) {
		if strings.HasPrefix(step.Input, "/mode ") {
			p.answer(evidence.Dialog{Method: "confirm", Title: step.Input})
		}
		if step.Input == "/mode new" {
			p.enter("new")
		}
	}}
	tour := f.explore(t)
	wantEqual(t, []string{"/mode old", "/mode new", "/mode new, answers cancel", "/mode new test"}, explored(tour))

	stage, pkg, options := (&fake{claims: f.claims}).prepare(Options{})
	replayed, err := Replay(t.Context(), stage, pkg, options, tour.Corpus)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, []string{"/mode new"}, explored(replayed))
}

func TestShellCommandsFromPatternsAreNeverRun(t *testing.T) {
	var commands []string
	f := &fake{claims: []evidence.Claim{{Kind: evidence.Hooks, Name: "tool_call"}}, code: `const risky = [/\bsudo\s+reboot(?! -n)/, /mkfs\.\w+/i];`}
	f.act = func(_ *fakePi, step scenario.Step, _ *evidence.Trace) {
		for _, reply := range step.Model {
			for _, c := range slicex.Filter(reply.Calls, func(c scenario.Call) bool { return c.Tool == "bash" }) {
				if command := c.With["command"].(string); strings.Contains(command, "sudo") || strings.Contains(command, "mkfs") {
					commands = append(commands, command+": "+string(c.Outcome))
				}
			}
		}
	}
	f.explore(t)
	wantEqual(t, []string{"sudo reboot: blocked", "mkfs.a: blocked"}, commands)
}

func TestASequenceIsTheSameForOneSeed(t *testing.T) {
	history := func(seed uint64) []string {
		f := &fake{claims: commands("a", "b", "c", "d"), code: "let n;", act: func(p *fakePi, step scenario.Step, _ *evidence.Trace) { p.enter(step.Input) }}
		f.tour(t, Options{Exploring: &Exploring{Seed: seed}})
		return f.opened[0].history
	}
	if !strings.Contains(strings.Join(history(0), " "), "new-session /a /a /b /b /c /c /d /d") {
		t.Errorf("no use came twice in turn: %v", history(0))
	}
	if wantEqual(t, history(1), history(1)); slices.Equal(history(1), history(2)) {
		t.Error("the seed changes nothing")
	}
}

func TestEachWorldAddsWhatTheLastHasLookedFor(t *testing.T) {
	f := &fake{claims: commands("sync"), code: `name.endsWith(".md")`, readme: "Put this in `sync.json`:\n```json\n{\"on\": true}\n```"}
	f.act = func(p *fakePi, step scenario.Step, t *evidence.Trace) {
		want := func(kind evidence.WantKind, names ...string) {
			t.Effects.Wants = append(t.Effects.Wants, slicex.Map(names, func(name string) evidence.Want { return evidence.Want{Kind: kind, Name: name} })...)
		}
		switch {
		case step.Input != "/sync":
		case p.world.Env["SYNC_TOKEN"] == "":
			want(evidence.WantsVariable, "SYNC_TOKEN", "SYNC_DISABLE")
		default:
			want(evidence.WantsProgram, "forge", "mine")
			want(evidence.WantsFile, evidence.AgentFolder+"sync.json", "own.json", "README.md/a.json", ".git/a.json", "sync.lock")
			want(evidence.WantsFolder, "agents")
			t.Effects.Writes = []evidence.Write{{Path: "own.json"}}
		}
	}
	tour := f.tour(t, Options{Exploring: &Exploring{}, Given: scenario.World{Bin: map[string]scenario.Program{"mine": {Absent: true}}}})
	last := f.opened[len(f.opened)-1].world
	maps.DeleteFunc(last.Files, func(name, _ string) bool { return World().Files[name] != "" })
	wantEqual(t, map[string]string{"SYNC_TOKEN": scenario.MadeUpKey}, last.Env)
	wantEqual(t, map[string]string{"~/.pi/agent/sync.json": "{\"on\": true}\n", "agents/test.md": markdown}, last.Files)
	wantEqual(t, []string{"forge"}, slices.Sorted(maps.Keys(last.Bin)))
	wantEqual(t, scenario.Supplied, tour.Traces().Last().Intent)
}

func TestWhatAStandInAnsweredMeetsEachFault(t *testing.T) {
	f := &fake{claims: commands("news"), act: func(p *fakePi, step scenario.Step, t *evidence.Trace) {
		if step.Input == "/news" && p.world.HTTP == nil {
			t.Effects.Hosts = []string{"news.example"}
		} else if step.Input == "/news" {
			t.Effects.AnsweredHosts = []string{"news.example"}
		}
	}}
	wantEqual(t, []string{
		"/news", "/news, fault: unauthorized", "/news, fault: refuse", "/news, fault: cut", "/news, fault: rate-limit", "/news, fault: error-page",
	}, explored(f.explore(t)))
}

func TestOnlyATextThatIsNoCommandGetsShellSyntax(t *testing.T) {
	f := &fake{
		tools: []evidence.Tool{toolWith("do", `{"cmd": {"type": "string"}, "line": {"type": "string", "description": "A shell line"}, "words": {"type": "string"}}`)},
		code:  "execSync(line)", act: onCall(func(_ *fakePi, _ map[string]any, _ *evidence.Call, t *evidence.Trace) {
			t.Effects.Programs = []string{"sh"}
		}),
	}
	wantEqual(t, []string{"do with empty texts", "do with long and odd texts", "do with shell syntax in words"}, explored(f.explore(t)))
}

func TestWithGrantsExploringHasASealedPiOfItsOwn(t *testing.T) {
	f := &fake{claims: commands("deploy"), readme: "`/deploy now`"}
	f.tour(t, Options{Granted: true, Exploring: &Exploring{}})
	wantEqual(t, []bool{true}, slicex.Map(slicex.Filter(f.opened, func(p *fakePi) bool { return p.did("/deploy now") }), func(p *fakePi) bool { return p.world.Sealed }))
}

func TestExploringLeavesTheLaterPassesTheirBudget(t *testing.T) {
	f := &fake{claims: commands("say"), code: "ctx.hasUI", readme: "`/say a|b|c|d|e|f|g|h` `/say i|j|k|l|m|n|o|p`", act: func(p *fakePi, step scenario.Step, _ *evidence.Trace) {
		p.enter(step.Input)
	}}
	tour := f.tour(t, Options{Budget: 40, Exploring: &Exploring{}})
	wantEqual(t, "/say in `pi -p`", names(tour.Uses)[len(tour.Uses)-1])
	if len(tour.LeftOut) == 0 || tour.Steps > 80 {
		t.Errorf("it took %d steps, and left out %d uses", tour.Steps, len(tour.LeftOut))
	}
}

func TestGoingFurtherPlaysWhatWasLeftOutAndKeepsIt(t *testing.T) {
	f := &fake{claims: commands("say"), readme: "`/say a|b|c|d|e|f|g|h` `/say i|j|k|l|m|n|o|p`"}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	f.act = func(p *fakePi, step scenario.Step, _ *evidence.Trace) {
		if p.enter(step.Input); step.Input == "/say p test" {
			stop()
		}
	}
	var blocks report.Count
	stage, pkg, options := f.prepare(Options{Budget: 40, Exploring: &Exploring{Further: time.Hour, Progress: func(now report.Count) { blocks = now }}})
	tour, err := Tour(ctx, stage, pkg, options)
	further := slicex.Filter(tour.Corpus[0].Uses, func(find evidence.Find) bool { return find.Further })
	if err != nil || len(tour.LeftOut) > 0 || len(further) == 0 || len(further) == len(tour.Corpus[0].Uses) || blocks.Ran < 32 {
		t.Errorf("%d uses are left out, %d were found further, and %d blocks ran: %v", len(tour.LeftOut), len(further), blocks.Ran, err)
	}
}
