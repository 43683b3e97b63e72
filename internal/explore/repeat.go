package explore

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
)

const (
	// repeatCost is how many steps are set aside for the repeat of each suspect error.
	repeatCost = 4 * startCost
	// maxReplays bounds the search for one repeat, each try of which starts a Pi.
	maxReplays = 12
	// hangTimeout is how long a replay waits for what has already been seen to hang.
	hangTimeout = 5 * time.Second
)

// A suspect is an error that needs a repeat, the index of its result in the run, and that result's steps until then.
type suspect struct {
	*evidence.Error
	result int
	steps  []scenario.Step
}

// findRepeats gives each suspect of a run that has ended its repeat. They share what is left of the budget.
func (e *explorer) findRepeats(ctx context.Context, r *run) error {
	suspects := e.suspects
	e.suspects = nil
	for i, s := range suspects {
		share := max(repeatCost, (e.Budget+e.spare-e.promised()-e.tour.Steps)/(len(suspects)-i))
		search := &search{explorer: e, suspect: s, limit: min(e.tour.Steps+share, e.Budget+e.spare), tried: map[string]int{}}
		if s.Repeat = search.find(ctx, r); search.err != nil {
			return search.err
		}
		if res := r.results[s.result]; r.tour.Uses[res.index].Explored && s.Repeat.Result == evidence.Confirmed {
			e.keepFind(r.pass, res.subject, s.Repeat.Scenario.Steps)
		}
	}
	return nil
}

// A search looks for the smallest scenario that gives one error.
type search struct {
	*explorer
	suspect suspect
	// limit is the tour's count of steps that it may reach.
	limit int
	// tried has, for each scenario that was played, how many of its steps led to the error, or 0.
	tried map[string]int
	// cutShort says that the budget kept a scenario from being played.
	cutShort bool
	err      error
}

func (s *search) find(ctx context.Context, r *run) *evidence.Repeat {
	holds := func(candidate scenario.Scenario) bool { return s.replay(ctx, candidate) > 0 }
	trimmed := func(candidate scenario.Scenario) scenario.Scenario {
		candidate.Steps = candidate.Steps[:s.replay(ctx, candidate)]
		return candidate
	}
	candidates := s.candidates(r)
	repeat := &evidence.Repeat{Scenario: candidates[1], Result: evidence.NotAgain}
	switch i := slices.IndexFunc(candidates, holds); {
	case i >= 0:
		found := trimmed(candidates[i])
		// A comparison needs all the steps of its use.
		needsAll := s.suspect.Compared && i < 2
		smaller := found
		// Each replay of what exploring has made wait would take seconds, and remove little.
		if !s.waits() || !r.supplied {
			smaller = Minimize(found, func(c scenario.Scenario) bool { return (!needsAll || len(c.Steps) == len(found.Steps)) && holds(c) })
		}
		repeat.Scenario, repeat.Result = trimmed(smaller), evidence.Confirmed
	case s.cutShort:
		repeat.Scenario, repeat.Result = candidates[len(candidates)-1], evidence.NoBudget
	case s.Granted:
		repeat.Result = evidence.NeedsGrants
	}
	for _, res := range r.results {
		if repeat.Subject.Name == "" && slices.ContainsFunc(repeat.Scenario.Steps, res.began) {
			repeat.Subject = res.subject
		}
	}
	if repeat.Scenario.Steps = s.joinKeys(repeat.Scenario.Steps); !s.waits() {
		repeat.Scenario.Timeout = 0 // It only kept the search from waiting long for a candidate that lacks a step.
	}
	return repeat
}

// waits reports whether the suspect's steps end with Pi still at work.
func (s *search) waits() bool {
	steps := s.suspect.steps
	return s.suspect.Went == evidence.Stuck || s.suspect.Compared && len(steps) > 0 && steps[len(steps)-1].Does(scenario.Abort)
}

// began reports whether a step is the one that the use of a tool, command or shortcut is about.
func (res *result) began(step scenario.Step) bool {
	return res.subject.Name != "" && slices.ContainsFunc(res.played, func(own scenario.Step) bool {
		return own.Action != scenario.Do && StepName(own, res.subject) == StepName(step, res.subject) && reflect.DeepEqual(own, step)
	})
}

// candidates returns ever larger scenarios: the use's end in an empty world, the use, related uses too, and all.
func (s *search) candidates(r *run) []scenario.Scenario {
	own, earlier := r.results[s.suspect.result], r.results[:s.suspect.result]
	history := func(includes func(*result) bool) (steps []scenario.Step) {
		for i, res := range earlier {
			if i == 0 || includes(res) {
				steps = append(steps, res.played...)
			}
		}
		return append(steps, s.suspect.steps...)
	}
	isRelated := func(res *result) bool {
		replacesSession := slices.ContainsFunc(res.played, func(step scenario.Step) bool { return step.Does(scenario.NewSession) })
		return res.effects.StartedWork() || res.effects.Drew || replacesSession || res.subject == own.subject || res.subject.Name == s.suspect.Name
	}
	// An error that nothing catches may come of earlier work, which a shorter scenario would not wait for.
	var finish []scenario.Step
	if s.suspect.Went == evidence.Uncaught && r.launch.Mode != scenario.Print {
		finish = do(scenario.FinishWork)
	}
	with := func(steps []scenario.Step) scenario.Scenario {
		candidate := r.launch
		if candidate.Sealed, candidate.Steps = true, steps; len(steps) == 0 {
			candidate.Steps = turn() // A scenario needs a step, even for an error of Pi's start.
		}
		if s.waits() {
			candidate.Timeout = min(candidate.Timeout, hangTimeout)
		}
		return candidate
	}
	smallest := with(s.suspect.steps)
	// A `do` is seldom the cause by itself.
	if last := len(s.suspect.steps) - 1; last > 0 && s.suspect.steps[last].Action != scenario.Do && !s.suspect.Compared && !slices.ContainsFunc(s.suspect.steps, damages) {
		smallest.Steps = smallest.Steps[last:]
	}
	if !r.supplied {
		smallest.Files, smallest.Branch = nil, ""
	}
	return []scenario.Scenario{
		smallest,
		with(history(func(*result) bool { return false })),
		with(append(history(isRelated), finish...)),
		with(append(history(func(*result) bool { return true }), finish...)),
	}
}

// replay returns how many steps of a candidate lead to the error in a fresh Pi, or 0 if they do not.
func (s *search) replay(ctx context.Context, candidate scenario.Scenario) int {
	candidate.Steps = slices.Clone(candidate.Steps)
	text := strings.Join(candidate.Print(), "\n")
	if steps, known := s.tried[text]; known || s.err != nil {
		return steps
	}
	// The scenario that is played is the one that will be printed.
	joined := candidate
	joined.Steps = s.joinKeys(candidate.Steps)
	cost := startCost + costOf(joined.Steps)
	if len(s.tried) >= maxReplays || s.tour.Steps+cost > s.limit {
		s.cutShort = true
		return 0
	}
	s.tour.Steps += cost
	var traces evidence.Traces
	traces, s.err = s.stage.Run(ctx, joined)
	s.tried[text] = 0
	for i := range traces {
		traces[i].Errors = append(traces[i].Errors, s.Compare(traces[:i+1])...)
	}
	if i := slices.IndexFunc(traces, func(t evidence.Trace) bool { return gives(t, *s.suspect.Error) }); i >= 0 && (s.suspect.Compared || s.fits(joined, traces[:i+1])) {
		needed := 1
		// The last step that was played may be several keys, of which any could be the one.
		for needed < len(candidate.Steps) && len(s.joinKeys(candidate.Steps[:needed+1])) <= traces[i].Step {
			needed++
		}
		s.tried[text], candidate.Steps = needed, candidate.Steps[:needed]
		s.tried[strings.Join(candidate.Print(), "\n")] = needed
	}
	return s.tried[text]
}

// fits reports whether a scenario, once pasted, would get this far and fail only of a fault. Made-up steps are forgiven what an author's are not.
func (s *search) fits(played scenario.Scenario, traces evidence.Traces) bool {
	for _, t := range traces {
		if t.Declined != "" {
			return false
		}
		if t.Action == "" || t.Step < 1 || t.Step > len(played.Steps) {
			continue
		}
		for _, ended := range t.Calls() {
			mustPass := func(reply scenario.Reply) bool {
				return slices.ContainsFunc(reply.Calls, func(c scenario.Call) bool { return c.Tool == ended.Name && c.Outcome == "" && !c.Abort })
			}
			mayFail := func(reply scenario.Reply) bool {
				return !mustPass(reply) && slices.ContainsFunc(reply.Calls, func(c scenario.Call) bool { return c.Tool == ended.Name })
			}
			isFault := func(e evidence.Error) bool { return e.CallID == ended.ID && s.Suspect(t, e) }
			script := played.Steps[t.Step-1].Model
			if ended.IsError && slices.ContainsFunc(script, mustPass) && !slices.ContainsFunc(script, mayFail) && !slices.ContainsFunc(t.Errors, isFault) {
				return false
			}
		}
	}
	return true
}

// gives reports whether a step met the mistake behind an error.
func gives(t evidence.Trace, e evidence.Error) bool {
	return slices.ContainsFunc(t.Errors, func(again evidence.Error) bool { return again.Went != evidence.Caught && again.Key() == e.Key() })
}

// joinKeys makes one step of keys that are pressed in a row, unless they are to be compared.
func (s *search) joinKeys(steps []scenario.Step) (joined []scenario.Step) {
	for _, step := range steps {
		last := len(joined) - 1
		if last >= 0 && step.Action == scenario.Keys && joined[last].Action == scenario.Keys && step.UI == nil && !s.suspect.Compared {
			joined[last].Keys = slices.Concat(joined[last].Keys, step.Keys)
		} else {
			joined = append(joined, step)
		}
	}
	return joined
}
