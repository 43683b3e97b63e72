package verdict_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

// measuredRun has an extension with four functions, of which those on the given lines ran.
func measuredRun(pi string, lines ...int) *evidence.Run {
	functions := []evidence.Function{{Name: "a", Line: 1}, {Name: "b", Line: 2}, {Name: "c", Line: 3}, {Line: 4}}
	for _, line := range lines {
		functions[line-1].Ran = true
	}
	r := soundRun(pi)
	r.Loaded = &evidence.Loaded{Claims: []evidence.Claim{{Kind: evidence.Extensions, Name: "index.ts", File: "index.ts"}}}
	r.Coverage = evidence.Coverage{Measured: true, Functions: map[string][]evidence.Function{"index.ts": functions}}
	return r
}

func unmeasuredRun(pi string) *evidence.Run {
	r := measuredRun(pi)
	r.Coverage = evidence.Coverage{Unavailable: "no V8"}
	return r
}

func decideOne(p *evidence.Package) report.Package {
	return decide(&evidence.Set{Packages: []*evidence.Package{p}}, verdict.Policy{}).Packages[0]
}

func TestCoverageIsMergedOverPis(t *testing.T) {
	got := decideOne(soundPackage(measuredRun("0.85.1", 1), unmeasuredRun("1.0.0"), measuredRun("1.10.0", 1, 3))).Coverage
	want := &report.Coverage{Functions: &report.Count{Total: 4, Ran: 2}, Files: []report.FileCoverage{{
		File: "index.ts", Functions: report.Count{Total: 4, Ran: 2},
		NotRun: []report.Function{{Name: "b", Line: 2}, {Name: "(anonymous)", Line: 4}},
		Run:    []report.Function{{Name: "a", Line: 1}, {Name: "c", Line: 3}},
	}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := decideOne(soundPackage(unmeasuredRun("1.10.0"))).Coverage; got.Functions != nil || !strings.Contains(got.NotMeasured, "no V8") {
		t.Errorf("with no measurement, the coverage is %+v", got)
	}
}

func TestUnreached(t *testing.T) {
	older, newer := measuredRun("0.85.1"), measuredRun("1.10.0")
	older.Coverage.EntryPoints = []evidence.EntryPoint{{Kind: evidence.Hooks, Name: "input", Ran: true}, {Kind: evidence.Hooks, Name: "session_tree"}}
	newer.Coverage.EntryPoints = []evidence.EntryPoint{
		{Kind: evidence.Hooks, Name: "input"}, {Kind: evidence.Tools, Name: "search", Ran: true}, {Kind: evidence.Commands, Name: "deploy"},
	}
	search := evidence.Claim{Kind: evidence.Tools, Name: "search"}
	newer.Tour.Uses = []evidence.Use{{Subject: search, Traces: called(search, "it needs a key")}}
	newer.Tour.Untried = []evidence.Unreached{{Kind: evidence.Commands, Name: "deploy", Reason: "the config skips it"}}
	got := decideOne(soundPackage(older, newer))
	want := report.Unreached{Commands: []string{"deploy"}, Hooks: []string{"session_tree"}, Reasons: []report.UnreachedReason{
		{Kind: "tools", Name: "search", Reason: "it refused: it needs a key", Ran: true},
		{Kind: "commands", Name: "deploy", Reason: "the config skips it"},
		{Kind: "hooks", Name: "session_tree", Reason: "Pi did not call it in any check or scenario"},
	}, Blockers: []report.Blocker{{Kind: "steps", Name: "index.ts", Needs: "a scenario that leads to them", Functions: 4}}}
	if diff := cmp.Diff(want, got.Unreached); diff != "" {
		t.Error(diff)
	}
	if c := got.Coverage; c.Tools != (report.Count{Total: 1, Ran: 1}) || c.Commands != (report.Count{Total: 1}) || c.Hooks != (report.Count{Total: 2, Ran: 1}) {
		t.Errorf("the counts are %+v", c)
	}
	if older.Coverage.Draws = true; !decideOne(soundPackage(older, newer)).Unreached.Terminal {
		t.Error("the terminal UI of a package that draws is not listed")
	}
	if newer.Coverage.Terminal = true; decideOne(soundPackage(older, newer)).Unreached.Terminal {
		t.Error("the terminal UI is listed though it ran")
	}
}

func TestExpectedCoverage(t *testing.T) {
	with := func(r *evidence.Run, change func(*evidence.Run)) *evidence.Run { change(r); return r }
	for name, test := range map[string]struct {
		runs       []*evidence.Run
		fails, say string
	}{
		"met over two Pis": {runs: []*evidence.Run{measuredRun("0.85.1", 1), measuredRun("1.10.0", 2, 3)}},
		"missed":           {runs: []*evidence.Run{measuredRun("1.10.0", 1, 2)}, fails: "Only 2 of the package's 4 functions ran."},
		"met only with an advisory Pi": {fails: "Only 1 of", runs: []*evidence.Run{
			measuredRun("0.85.1", 1), with(measuredRun("1.10.0", 2, 3), func(r *evidence.Run) { r.Advisory = true }),
		}},
		"not measured": {runs: []*evidence.Run{unmeasuredRun("1.10.0")}, fails: "not measured"},
		"no function":  {runs: []*evidence.Run{with(measuredRun("1.10.0"), func(r *evidence.Run) { r.Coverage.Functions = nil })}, fails: "no function"},
		"under --run":  {runs: []*evidence.Run{with(measuredRun("1.10.0"), func(r *evidence.Run) { r.Coverage.Selective = true })}, say: "was not checked"},
		"cut short":    {runs: []*evidence.Run{with(measuredRun("1.10.0"), func(r *evidence.Run) { r.Trouble = "the disk is full" })}},
	} {
		p := soundPackage(test.runs...)
		p.Expect = evidence.Expect{File: "piverify.yaml", Coverage: evidence.Percentage{Percent: 75, Line: 7}}
		got, failure := decideOne(p), ""
		for _, f := range got.Findings {
			if f.Rule == report.ExpectFailed && f.File == "piverify.yaml" && f.Line == 7 {
				failure = f.Message
			}
		}
		if (failure == "") != (test.fails == "") || !strings.Contains(failure, test.fails) || !strings.Contains(strings.Join(got.Notes, ""), test.say) {
			t.Errorf("%s: the failure is %q, and the notes are %q", name, failure, got.Notes)
		}
	}
}

// called returns the trace of a tool's call, which fails if there is a refusal.
func called(tool evidence.Claim, refusal string) evidence.Traces {
	call := &evidence.Call{Name: tool.Name, Outcome: evidence.Ran, IsError: refusal != "", Text: refusal}
	return evidence.Traces{{Entered: []evidence.Claim{tool}, Events: []evidence.Event{{Kind: evidence.KindCall, Call: call}}}}
}

func TestARefusalGoesOnceAnyScenarioHasRunTheToolWell(t *testing.T) {
	search := evidence.Claim{Kind: evidence.Tools, Name: "search"}
	for refusal, want := range map[string]int{"": 0, "still no key": 1} {
		older, newer := measuredRun("0.85.1"), measuredRun("1.10.0")
		newer.Coverage.EntryPoints = []evidence.EntryPoint{{Kind: evidence.Tools, Name: "search", Ran: true}}
		newer.Tour.Uses = []evidence.Use{{Subject: search, Traces: called(search, "no key")}}
		older.Scenarios = []evidence.Scenario{{Traces: called(search, refusal)}}
		if got := decideOne(soundPackage(older, newer)).Unreached.Reasons; len(got) != want {
			t.Errorf("with the scenario's refusal %q: got %+v", refusal, got)
		}
	}
}

func TestWhatTheBudgetLeftOutIsListedWhole(t *testing.T) {
	older, newer := measuredRun("0.85.1"), measuredRun("1.10.0")
	for n := range 50 {
		use := evidence.Use{Subject: evidence.Claim{Kind: evidence.Commands, Name: "todo"}, Name: fmt.Sprint("/todo ", n)}
		older.Tour.LeftOut, newer.Tour.LeftOut = append(older.Tour.LeftOut, use), append(newer.Tour.LeftOut, use)
	}
	got := decideOne(soundPackage(older, newer))
	want := report.LeftOut{Kind: "commands", Name: "todo", Use: "/todo 49", Pi: []string{"0.85.1", "1.10.0"}}
	if left := got.Unreached.LeftOut; len(left) != 50 || !cmp.Equal(left[49], want) || !strings.Contains(strings.Join(got.Notes, ""), "left out 50 uses, of: /todo") {
		t.Errorf("got %+v and the notes %q", left, got.Notes)
	}
}

func TestEachFunctionThatDidNotRunHasOneBlocker(t *testing.T) {
	r := measuredRun("1.10.0", 1)
	wants := []evidence.Want{
		{Kind: evidence.WantsProgram, Name: "forge", Places: []evidence.Place{{File: "index.ts", Line: 1}}},
		{Kind: evidence.WantsProgram, Name: "git", Found: true, Places: []evidence.Place{{File: "index.ts", Line: 4}}},
		{Kind: evidence.WantsFile, Name: "forge.json", Places: []evidence.Place{{File: "index.ts", Line: 1}}},
	}
	r.Tour.Uses = []evidence.Use{{Traces: evidence.Traces{{Effects: evidence.Effects{Asked: evidence.Asked{Wants: wants}}}}}}
	p := soundPackage(r)
	p.Text = map[string]string{"index.ts": "function a() { run(`forge`) && parse(); }\nfunction parse() { return row(); }\nfunction row() {}\npi.on(`exit`, () => {});"}
	want := []report.Blocker{
		{Kind: "program", Name: "forge", Needs: "the real output of forge", World: "world: {bin: {forge: [{output: WORDS}]}}", Functions: 2},
		{Kind: "steps", Name: "index.ts", Needs: "a scenario that leads to them", Functions: 1},
	}
	if diff := cmp.Diff(want, decideOne(p).Unreached.Blockers); diff != "" {
		t.Error(diff)
	}
}
