package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var greet = evidence.Tool{Name: "greet", Parameters: []byte(`{"type": "object", "properties": {"loud": {"const": 1}}}`)}

func TestEverythingGetsItsFirstUseBeforeAnyASecond(t *testing.T) {
	f := &fake{tools: []evidence.Tool{greet}, code: "ctx.hasUI", claims: append(commands("todo", "deploy"),
		evidence.Claim{Kind: evidence.Shortcuts, Name: "ctrl+k"}, evidence.Claim{Kind: evidence.Flags, Name: "plan"})}
	tour := f.tour(t, Options{Skips: []evidence.Skip{{Name: "/deploy"}}})
	const start, opening, end = "Pi starts", "a turn with read, edit", "new-session, finish-work"
	wantEqual(t, []string{
		start, opening, "greet {}", "/todo", "ctrl+k",
		`greet {"loud":1}`, "/todo add", "/todo test", "/todo clear", "/todo add $${urgent}", "/todo add test", "/todo clear test",
		"a turn with read, send-image", "greet {}", "/todo", "ctrl+k", `greet {"loud":1}`, "/todo add", "/todo test", "/todo clear", end,
		start + " with --plan=test", opening + " with --plan=test", end + " with --plan=test",
		start + " in `pi -p`", "greet {} in `pi -p`", "/todo in `pi -p`",
	}, names(tour.Uses))
	wantEqual(t, []evidence.Unreached{{Kind: evidence.Commands, Name: "deploy", Reason: "the config skips it"}}, tour.Untried)
	if !slicex.Every(f.opened, func(p *fakePi) bool { return p.world.Sealed }) {
		t.Error("a Pi of the tour had the config's grants")
	}
}

func TestHooksGetTheirEvents(t *testing.T) {
	usesFor := func(event string) []string {
		all := names((&fake{claims: []evidence.Claim{{Kind: evidence.Hooks, Name: event}}}).tour(t, Options{}).Uses)
		return all[2 : len(all)-1]
	}
	wantEqual(t, []string{"echo test"}, usesFor("user_bash"))
	wantEqual(t, []string{}, usesFor("misspelt"))
	wantEqual(t, len(new(explorer).causes()), len(usesFor("brand_new")))
}

func TestEachAnswerOfADialogIsTried(t *testing.T) {
	var got []string
	f := &fake{claims: commands("menu"), act: func(p *fakePi, step scenario.Step, _ *evidence.Trace) {
		if step.Input != "/menu" {
			return
		}
		switch choice := p.answer(evidence.Dialog{Method: "select", Title: "Pick", Options: []string{"a", "b"}}); {
		case choice.Cancel:
			got = slicex.AppendNew(got, "cancel")
		case *choice.Index == 0:
			got = slicex.AppendNew(got, "a")
		default:
			got = slicex.AppendNew(got, fmt.Sprint("b ", p.answer(evidence.Dialog{Method: "confirm", Title: "Sure?"}).Yes))
		}
	}}
	f.tour(t, Options{})
	wantEqual(t, []string{"a", "cancel", "b true", "b false"}, got)
}

func TestAComponentIsWorkedAndClosed(t *testing.T) {
	var keys []string
	f := &fake{claims: commands("panel"), act: func(p *fakePi, step scenario.Step, t *evidence.Trace) {
		switch {
		case step.Input == "/panel":
			t.Outcome, t.Effects.Drew = evidence.Open, true
		case p.outcome == evidence.Open && step.Text() == "escape":
			t.Outcome = evidence.Idle
		case p.outcome == evidence.Open:
			keys = append(keys, step.Text())
		}
	}}
	f.tour(t, Options{})
	for _, want := range []string{"down", "narrow", "enter", "pagedown", wideText, "j"} {
		if !slices.Contains(keys, want) {
			t.Errorf("the component never got %q", want)
		}
	}
	wantEqual(t, []scenario.Mode{scenario.TUI, scenario.RPC}, slicex.Map(f.opened, func(p *fakePi) scenario.Mode { return p.world.Mode }))
}

func TestWhatEndsPiOrNeverReturnsStopsNoOtherUse(t *testing.T) {
	f := &fake{claims: commands("quit", "login", "last"), act: func(_ *fakePi, step scenario.Step, t *evidence.Trace) {
		switch step.Input {
		case "/quit":
			t.Outcome = evidence.Gone
		case "/login":
			t.Outcome = evidence.Working
		}
	}}
	wantEqual(t, nil, repeats(f.tour(t, Options{Granted: true})))
	wantEqual(t, []string{"Pi starts", "/login", "finish-work", "abort"}, f.opened[1].history)
	wantEqual(t, true, f.opened[2].did("/last"))
}

func TestAHookThatNeverReturnsIsWaitedOutAndNotUsedAgain(t *testing.T) {
	f := &fake{claims: commands("todo"), act: func(_ *fakePi, step scenario.Step, t *evidence.Trace) {
		if step.Input == "/todo" {
			t.Outcome = evidence.Working
		}
		t.Running = evidence.Claim{Kind: evidence.Hooks}
		if t.Outcome == evidence.Working && step.Action == scenario.Wait {
			t.Outcome, t.Errors = evidence.Gone, []evidence.Error{{Went: evidence.Stuck}}
		}
	}}
	tour := f.tour(t, Options{})
	wantEqual(t, []string{"confirmed\n- sealed: true\n  mode: tui\n  timeout: 5s\n  steps:\n    - when: /todo\n    - wait: \"1ms\""}, repeats(tour))
	wantEqual(t, 1, len(slicex.Filter(tour.Uses, func(u evidence.Use) bool { return u.Subject.Name == "todo" })))
}

func TestRepeatsAreMinimalInStepsAndWorld(t *testing.T) {
	for name, c := range map[string]struct {
		fails func(*fakePi, scenario.Step) bool
		want  string
	}{
		"by itself": {func(_ *fakePi, s scenario.Step) bool { return s.Input == "/c" }, "  steps:\n    - when: /c"},
		"after an earlier command": {
			func(p *fakePi, s scenario.Step) bool { return s.Input == "/c" && p.did("/a") }, "  steps:\n    - when: /a\n    - when: /c",
		},
		"with one file": {
			func(p *fakePi, s scenario.Step) bool { return s.Input == "/c" && p.world.Files["README.md"] != "" },
			"  files: {README.md: \"# Demo\\n\\nA test project.\\n\"}\n  steps:\n    - when: /c",
		},
		"in a repository": {func(p *fakePi, s scenario.Step) bool { return s.Input == "/c" && p.world.Branch != "" }, "  git: true\n  steps:\n    - when: /c"},
		"with one flag": {
			func(p *fakePi, _ scenario.Step) bool { return slices.Contains(p.world.Args, "--y=test") }, "  args: [\"--y=test\"]\n  steps:\n    - when: Hello.",
		},
		"after a no": {
			func(p *fakePi, s scenario.Step) bool {
				return s.Input == "/c" && p.answer(evidence.Dialog{Method: "confirm"}).Cancel
			}, "  steps:\n    - when: /c\n      ui: {confirm: cancel}",
		},
		"with text that looks like a variable": {
			func(_ *fakePi, s scenario.Step) bool { return strings.Contains(s.Input, "urgent") }, "  steps:\n    - when: \"/todo add $${urgent}\"",
		},
	} {
		t.Run(name, func(t *testing.T) {
			flags := []evidence.Claim{{Kind: evidence.Flags, Name: "x"}, {Kind: evidence.Flags, Name: "y"}}
			f := &fake{claims: append(commands("a", "b", "c", "todo"), flags...), act: func(p *fakePi, step scenario.Step, t *evidence.Trace) {
				if c.fails(p, step) {
					t.Errors = []evidence.Error{bug(3), {Line: 9, RaisedBy: evidence.ByPackage}}
				}
			}}
			got := repeats(f.tour(t, Options{}))
			wantEqual(t, []string{"confirmed\n- sealed: true\n  mode: tui\n" + c.want}, got)
			if !slices.ContainsFunc(f.replayed, func(s scenario.Scenario) bool {
				s.Timeout = 0
				return "confirmed\n"+strings.Join(s.Print(), "\n") == got[0]
			}) {
				t.Error("the repeat is no scenario that was played")
			}
		})
	}
}

func TestARepeatExpectsTheRefusalsOnItsWay(t *testing.T) {
	f := &fake{tools: []evidence.Tool{greet}, claims: commands("a"), act: func(p *fakePi, step scenario.Step, t *evidence.Trace) {
		if calls := t.Calls(); len(calls) == 1 && calls[0].Name == "greet" {
			t.Events[1].Call.IsError = true
		}
		if step.Input == "/a" && p.did("a turn with greet") {
			t.Errors = []evidence.Error{bug(3)}
		}
	}}
	const want = "    - when: Hello.\n      model:\n        - {calls: greet, expect: {error: true}}\n        - says: OK.\n    - when: /a"
	wantEqual(t, []string{"confirmed\n- sealed: true\n  mode: tui\n  steps:\n" + want}, repeats(f.tour(t, Options{})))
}

func TestAnErrorThatAReplayDoesNotGiveSaysWhy(t *testing.T) {
	for want, options := range map[evidence.Replayed]Options{evidence.NotAgain: {}, evidence.NeedsGrants: {Granted: true}, evidence.NoBudget: {Budget: 16}} {
		f := &fake{claims: commands("a")}
		f.act = func(p *fakePi, step scenario.Step, t *evidence.Trace) {
			if step.Input == "/a" && p == f.opened[0] {
				t.Errors = []evidence.Error{bug(3)}
			}
		}
		got, _, _ := strings.Cut(strings.Join(repeats(f.tour(t, options)), ""), "\n")
		if wantEqual(t, string(want), got); !slicex.Every(f.replayed, func(s scenario.Scenario) bool { return s.Sealed }) {
			t.Errorf("%s: a replay had the config's grants", want)
		}
	}
}

func TestTheBudgetHoldsTheReplaysAndListsWhatItLeftOut(t *testing.T) {
	var many []string
	for n := range 300 {
		many = append(many, fmt.Sprint("c", n))
	}
	tourOf := func() evidence.Tour {
		f := &fake{claims: commands(many...), act: func(_ *fakePi, step scenario.Step, t *evidence.Trace) {
			if n := slices.Index([]string{"/c1", "/c2"}, step.Input); n >= 0 {
				t.Errors = []evidence.Error{bug(n + 1)}
			}
		}}
		return f.tour(t, Options{Budget: 200})
	}
	tour := tourOf()
	isFirstUse := func(u evidence.Use) bool { return u.Name == u.Label() }
	used := slicex.Filter(slices.Concat(tour.Uses, tour.LeftOut), isFirstUse)
	if tour.Steps > 200 || len(used) != len(many) || len(tour.LeftOut) == 0 || strings.Count(strings.Join(repeats(tour), ""), "confirmed") != 2 {
		t.Errorf("%d steps reached or listed %d of %d commands, with the repeats %q", tour.Steps, len(used), len(many), repeats(tour))
	}
	wantEqual(t, names(tour.Uses), names(tourOf().Uses))
}

func TestTheTimeLimitIsNoPass(t *testing.T) {
	if _, err := (&fake{claims: commands("a")}).tryTour(t, Options{TimeLimit: time.Nanosecond}); err == nil || !strings.Contains(err.Error(), "tour.budget") {
		t.Errorf("got %v", err)
	}
}

func TestAProviderIsHeldToWhatPiGaveIt(t *testing.T) {
	f := &fake{claims: []evidence.Claim{{Kind: evidence.Providers, Name: "acme"}, {Kind: evidence.Providers, Name: "empty"}}}
	f.act = func(p *fakePi, _ scenario.Step, _ *evidence.Trace) {
		p.state.Context = providerPrompt + providerRule
		p.state.Requests = []evidence.Request{{Main: true, Answered: true, Body: []byte(providerPrompt)}}
	}
	tour := f.tour(t, Options{})
	turn := tour.Uses[len(tour.Uses)-1].Turn
	wantEqual(t, []string{"acme/one", evidence.SystemPart}, append([]string{turn.Model}, turn.Lost...))
	wantEqual(t, []evidence.Unreached{{Kind: evidence.Providers, Name: "empty", Reason: "it has no model until it is set up or online"}}, tour.Untried)
}

func TestEachSavedSessionGetsAPi(t *testing.T) {
	f := &fake{claims: commands("a", "b")}
	f.tour(t, Options{Sessions: []string{"one", "two"}, Spoiled: func() bool { return len(f.opened) == 1 }})
	wantEqual(t, []string{"--session one", "--session one", "--session two"}, slicex.Map(f.opened, func(p *fakePi) string { return strings.Join(p.world.Args, " ") }))
	wantEqual(t, []bool{false, true, true}, slicex.Map(f.opened, func(p *fakePi) bool { return p.did("/b") }))
}
