package explore

import (
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

func TestATrialIsOnlyForCodeThatCouldMind(t *testing.T) {
	for name, c := range map[string]struct {
		code string
		// effect is what the command does. want is a step, or else an argument, that only this leads to.
		effect func(*evidence.Trace)
		want   string
	}{
		"an editor":        {code: "setEditorComponent", want: scenario.HoldTurn},
		"a prompt":         {effect: func(t *evidence.Trace) { t.Events = []evidence.Event{{Role: "user"}} }, want: scenario.HoldTurn},
		"a saved entry":    {effect: func(t *evidence.Trace) { t.Events = []evidence.Event{{Kind: evidence.KindEntry}} }, want: scenario.Restart},
		"the session file": {effect: func(t *evidence.Trace) { t.Effects.AskedSessionFile = true }, want: noSession},
		"Pi's folder": {code: `".pi"`, want: noSession, effect: func(t *evidence.Trace) {
			t.Effects.Writes = []evidence.Write{{Path: evidence.AgentFolder + "pins.json"}}
		}},
	} {
		for _, minds := range []bool{true, false} {
			f := &fake{claims: commands("go")}
			if minds {
				f.code, f.act = c.code, func(_ *fakePi, step scenario.Step, trace *evidence.Trace) {
					if step.Input == "/go" && c.effect != nil {
						c.effect(trace)
					}
				}
			}
			f.tour(t, Options{})
			tried := slices.ContainsFunc(f.opened, func(p *fakePi) bool { return p.did(c.want) || slices.Contains(p.world.Args, c.want) })
			if tried != minds {
				t.Errorf("%s: tried %t for a package that minds: %t", name, tried, minds)
			}
		}
	}
}

func TestATourWithGrantsRepeatsNothingWithThem(t *testing.T) {
	f := &fake{claims: commands("deploy"), act: func(_ *fakePi, step scenario.Step, trace *evidence.Trace) {
		if step.Input == "/deploy" {
			trace.Events, trace.Effects.AskedSessionFile = []evidence.Event{{Role: "user"}}, true
		}
	}}
	f.tour(t, Options{Granted: true})
	granted := slicex.Filter(f.opened, func(p *fakePi) bool { return !p.world.Sealed })
	wantEqual(t, 1, len(granted))
	wantEqual(t, 1, len(slicex.Filter(granted[0].history, func(step string) bool { return step == "/deploy" })))
}

func TestTheRepeatOfAComparisonKeepsItsSteps(t *testing.T) {
	f := &fake{claims: []evidence.Claim{{Kind: evidence.Hooks, Name: "before_agent_start"}}}
	thirdTurn := func(traces evidence.Traces) []evidence.Error {
		if plain := slicex.Filter(traces, func(t evidence.Trace) bool { return t.Input == greeting && len(t.Events) == 0 }); len(plain) != 3 {
			return nil
		}
		return []evidence.Error{{Went: evidence.Noticed, Code: evidence.UnsteadyPrompt, Compared: true}}
	}
	want := "confirmed\n- sealed: true\n  mode: tui\n  steps:\n    - when: Hello.\n    - when: Hello.\n    - when: Hello."
	wantEqual(t, []string{want}, repeats(f.tour(t, Options{Compare: thirdTurn})))
}
