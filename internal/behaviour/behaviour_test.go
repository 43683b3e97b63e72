package behaviour_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/behaviour"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/surface"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A fake gives the notice of a command, from the commands before it in the same Pi and a number that is new in each Pi.
type fake func(typed string, earlier []string, pi int) string

type bench struct{ pis atomic.Int32 }

func (b *bench) release(version string, says fake, tour ...string) behaviour.Release {
	play := func(_ context.Context, play evidence.Play) (evidence.Play, error) {
		pi := int(b.pis.Add(1))
		var earlier []string
		play.Uses = slicex.Map(play.Uses, func(use evidence.Played) evidence.Played {
			use.Traces = slicex.Map(use.Steps, func(step scenario.Step) evidence.Traces {
				if step.Action == "" {
					return evidence.Traces{{}}
				}
				notice := evidence.Event{Kind: evidence.KindNotify, Key: "info", Text: says(step.Input, earlier, pi)}
				earlier = append(earlier, step.Input)
				return evidence.Traces{{Events: []evidence.Event{notice}}}
			})
			return use
		})
		return play, nil
	}
	uses := []evidence.Played{{Steps: []scenario.Step{{}}}}
	for _, typed := range tour {
		subject := evidence.Claim{Kind: evidence.Commands, Name: strings.Fields(typed)[0][1:]}
		uses = append(uses, evidence.Played{Subject: subject, Steps: []scenario.Step{{Action: scenario.When, Input: typed}}})
	}
	toured, _ := play(context.Background(), evidence.Play{Uses: uses})
	return behaviour.Release{Version: version, Toured: []evidence.Play{toured}, Play: play}
}

func always(text string) fake { return func(string, []string, int) string { return text } }

func TestCompare(t *testing.T) {
	tour := []string{"/a", "/add", "/b", "/list"}
	listing := func(full string) fake {
		return func(typed string, earlier []string, _ int) string {
			if typed == "/list" && strings.Contains(strings.Join(earlier, " "), "/add") {
				return full
			}
			return "ok"
		}
	}
	counting := func(format string) fake {
		return func(_ string, _ []string, pi int) string { return fmt.Sprintf(format, pi) }
	}
	for name, c := range map[string]struct {
		before, after      fake
		oldTour, wanted    []string
		mostPisBesideTours int
	}{
		"the same":                    {before: always("ok"), after: always("ok")},
		"a version, an id and a time": {before: always("1.0.0 3f2a9c1d at 9:15 in 12ms"), after: always("1.0.1 b07e55a2 at 10:02 in 1.5s")},
		"a path that is cut short":    {before: always(".../h1/project /run/h2/p... -run-h1-project"), after: always(".../h2/project /run/h10/p... -run-h2-project")},
		"a word that is always new":   {before: counting("job n%d"), after: counting("job n%d"), mostPisBesideTours: 4},
		"lines that come and go": {
			before: func(_ string, _ []string, pi int) string { return strings.Repeat("retry\n", pi) }, after: always("ok"), mostPisBesideTours: 4,
		},
		"one cause in every command, beside noise": {
			before: counting("old %d"), after: counting("new %d"), mostPisBesideTours: 4,
			wanted: []string{"/a | info notice: old … | info notice: new …"},
		},
		"a change that needs an earlier step": {
			before: listing("1 item"), after: listing("2 item"), mostPisBesideTours: 16,
			wanted: []string{"/add /list | info notice: 1 item | info notice: 2 item"},
		},
		"what only the baseline's tour tried": {
			before: func(typed string, _ []string, _ int) string {
				return map[bool]string{true: "all", false: "ok"}[typed == "/list all"]
			},
			after: always("ok"), oldTour: []string{"/list all"}, mostPisBesideTours: 4,
			wanted: []string{"/list all | info notice: all | info notice: ok"},
		},
		"a command that is gone": {
			before: func(typed string, _ []string, _ int) string {
				return map[bool]string{true: "bye", false: "ok"}[typed == "/bye"]
			},
			after: always("ok"), oldTour: []string{"/bye"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := &bench{}
			found, err := behaviour.Compare(t.Context(), b.release("1.0.0", c.before, append(c.oldTour, tour...)...), b.release("1.0.1", c.after, tour...), nil)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, d := range found {
				shown := surface.StepChange(d)
				got = append(got, strings.Join(slicex.Map(d.Scenario.Steps, scenario.Step.Text), " ")+" | "+shown.Before+" | "+shown.After)
			}
			if diff := cmp.Diff(c.wanted, got); diff != "" {
				t.Error(diff)
			}
			if started := int(b.pis.Load()) - 2; started > c.mostPisBesideTours {
				t.Errorf("it started %d Pis", started)
			}
		})
	}
}

func TestALaunchWithANewModelIsNotPlayedOnTheBaseline(t *testing.T) {
	b := &bench{}
	before, after := b.release("1.0.0", always("old"), "/a"), b.release("1.0.1", always("new"), "/a")
	after.Toured[0].Launch.Provider, before.Toured[0].Launch.Args = "added/model", []string{"--removed"}
	if found, err := behaviour.Compare(t.Context(), before, after, nil); len(found) > 0 || err != nil {
		t.Error(found, err)
	}
}

func TestASpinnerIsNoChangeOfTheScreen(t *testing.T) {
	drawing := func(screen string) behaviour.Release {
		start := evidence.Played{Steps: []scenario.Step{{}}, Traces: []evidence.Traces{{{Outcome: evidence.Open, Seen: &evidence.Seen{Screen: screen}}}}}
		play := evidence.Play{Uses: []evidence.Played{start}}
		return behaviour.Release{Version: "1.0.0", Toured: []evidence.Play{play}, Play: func(context.Context, evidence.Play) (evidence.Play, error) { return play, nil }}
	}
	for screen, want := range map[string]int{"Pick\n── ⠦ Working ──": 0, "Choose\n── ⠴ Working ──": 1} {
		if found, err := behaviour.Compare(t.Context(), drawing("Pick\n── ⠴ Working ──"), drawing(screen), nil); len(found) != want || err != nil {
			t.Error(screen, found, err)
		}
	}
}
