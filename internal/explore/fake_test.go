package explore

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A fake is a package whose behaviour is a function, on a Pi that is none.
type fake struct {
	claims       []evidence.Claim
	tools        []evidence.Tool
	code, readme string
	// act says what a step does. It may be nil.
	act func(*fakePi, scenario.Step, *evidence.Trace)

	opened   []*fakePi
	replayed []scenario.Scenario
}

// A fakePi is one process of a fake.
type fakePi struct {
	*fake
	world scenario.Scenario
	// history has the text of each step so far.
	history []string
	state   evidence.State
	outcome evidence.Outcome
	answer  func(evidence.Dialog) scenario.Answer
	// reached has an account for each function that act has entered.
	reached []evidence.Account
}

func commands(names ...string) []evidence.Claim {
	return slicex.Map(names, func(name string) evidence.Claim { return evidence.Claim{Kind: evidence.Commands, Name: name} })
}

func (f *fake) tour(t *testing.T, options Options) evidence.Tour {
	t.Helper()
	tour, err := f.tryTour(t, options)
	if err != nil {
		t.Fatal(err)
	}
	return tour
}

func (f *fake) tryTour(t *testing.T, options Options) (evidence.Tour, error) {
	stage, pkg, options := f.prepare(options)
	return Tour(t.Context(), stage, pkg, options)
}

func (f *fake) prepare(options Options) (Stage, Package, Options) {
	options.World, options.Suspect = World(), func(_ evidence.Trace, e evidence.Error) bool { return e.RaisedBy != evidence.ByPackage }
	if options.Compare == nil {
		options.Compare = func(evidence.Traces) []evidence.Error { return nil }
	}
	pkg := Package{Loaded: f.loaded(), Texts: []string{f.code}, Events: []string{"brand_new"}, CodeMatches: func(pattern *regexp.Regexp) bool { return pattern.MatchString(f.code) }}
	pkg.Docs = []string{f.readme}
	return Stage{Open: f.open, Run: f.run}, pkg, options
}

func (f *fake) loaded() *evidence.Loaded {
	return &evidence.Loaded{Claims: f.claims, Tools: f.tools, Models: []string{"acme/one"}}
}

func (f *fake) open(_ context.Context, world scenario.Scenario) (Player, error) {
	f.opened = append(f.opened, &fakePi{fake: f, world: world})
	return f.opened[len(f.opened)-1], nil
}

// run answers dialogs from the step's own answers, as the executor does.
func (f *fake) run(ctx context.Context, s scenario.Scenario) (all evidence.Traces, _ error) {
	f.replayed = append(f.replayed, s)
	p := &fakePi{fake: f, world: s}
	for n, step := range append([]scenario.Step{{}}, s.Steps...) {
		asked := map[string]int{}
		answer := func(d evidence.Dialog) scenario.Answer {
			asked[d.Method]++
			return append(slices.Clone(step.UI[d.Method]), scenario.Answer{})[min(asked[d.Method]-1, max(len(step.UI[d.Method])-1, 0))]
		}
		parts := []scenario.Step{step}
		if step.Keys != nil {
			parts = press(step.Keys...)
		}
		for _, part := range parts {
			traces, _ := p.Play(ctx, part, answer)
			traces[0].Step = max(n, 1)
			if all = append(all, traces...); p.outcome == evidence.Gone {
				return all, nil
			}
		}
	}
	return all, nil
}

func (p *fakePi) Play(_ context.Context, step scenario.Step, answer func(evidence.Dialog) scenario.Answer) (evidence.Traces, error) {
	trace := evidence.Trace{Action: step.Action, Input: step.Text(), Intent: step.Intent, Outcome: p.outcome}
	for _, reply := range step.Model {
		trace.Events = append(trace.Events, evidence.Event{Kind: evidence.KindRequest})
		for _, c := range reply.Calls {
			trace.Events = append(trace.Events, evidence.Event{Call: &evidence.Call{Name: c.Tool, Outcome: evidence.Ran}})
		}
	}
	if step.Action == scenario.Activate {
		p.state.Active = append(p.state.Active, step.Input)
	}
	if p.answer = answer; p.act != nil {
		p.act(p, step, &trace)
	}
	if p.outcome, p.history = trace.Outcome, append(p.history, StepName(step, evidence.Claim{})); p.outcome == evidence.Gone {
		trace.Ended = &evidence.Process{End: evidence.Died}
	}
	return evidence.Traces{trace}, nil
}

func (p *fakePi) State() evidence.State           { return p.state }
func (p *fakePi) Loaded() []*evidence.Loaded      { return []*evidence.Loaded{p.loaded()} }
func (p *fakePi) Close() (evidence.Traces, error) { return nil, nil }

func (p *fakePi) Arguments(command, prefix string) evidence.CommandArguments {
	if command != "todo" {
		return evidence.CommandArguments{Ignored: true}
	}
	completions := map[string][]string{"": {"add"}, "add": {"add ${urgent}"}}
	return evidence.CommandArguments{Words: []string{"clear"}, Completions: completions[strings.TrimSuffix(prefix, " ")]}
}

func (p *fakePi) Reached() []evidence.Account { return p.reached }

func (p *fakePi) enter(function string) {
	p.reached = append(p.reached, evidence.Account{File: function, Ranges: []evidence.Range{{0, 1, 1}}})
}

func (p *fakePi) did(text string) bool { return slices.Contains(p.history, text) }

func bug(line int) evidence.Error {
	return evidence.Error{File: "index.ts", Line: line, RaisedBy: evidence.ByEngine, Went: evidence.ToPi}
}

func names(uses []evidence.Use) []string {
	return slicex.Map(uses, func(u evidence.Use) string { return strings.TrimSpace(u.Name + " " + u.Launch) })
}

// repeats returns the text of each repeat, after what came of its replay.
func repeats(tour evidence.Tour) (all []string) {
	for _, e := range tour.Traces().Errors() {
		if e.Repeat != nil {
			all = append(all, string(e.Repeat.Result)+"\n"+strings.Join(e.Repeat.Scenario.Print(), "\n"))
		}
	}
	return all
}
