package explore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// The first maxAgreed dialogs of a use are agreed to, and later ones cancelled, which leaves a menu that comes back.
const maxAgreed = 3

var wideText = strings.Repeat("世界 🌍 wide text ", 8)

var (
	// listKeys work a component as a list, where a use has no keys of its own.
	listKeys    = slices.Concat(press("down", "up"), do(scenario.Narrow), press("down", "up"), do(scenario.Widen), press("enter", "down", "enter"))
	closingKeys = press("escape", "escape", "escape", "q", "ctrl+c")
	// waitOut waits for Pi with no patience, so that a hook that never returns shows as a hang.
	waitOut = scenario.Step{Action: scenario.Wait, Intent: scenario.MadeUp, Duration: time.Millisecond}
)

// A run is one Pi, and what has come of the uses in it. The first is its start.
type run struct {
	*explorer
	pass
	player  Player
	results []*result
	// last is how the last step left Pi.
	last evidence.Outcome
	// spoiled says that later requests would fail of what is in the session.
	spoiled bool
}

// A result is what came of a use.
type result struct {
	use
	// played are the steps as a scenario must have them to do the same.
	played []scenario.Step
	// ofSteps are the traces of each of those.
	ofSteps []evidence.Traces
	dialogs []evidence.Dialog
	given   []answer
	traces  evidence.Traces
	effects evidence.Effects
	// ended is how it left Pi.
	ended evidence.Outcome
	// opened says that a component waited for keys.
	opened bool
	// index is its place among the tour's uses.
	index int
	// grew says that it reached code that nothing had before.
	grew bool
}

// goesOn reports whether Pi is ready for another use.
func (r *run) goesOn() bool {
	return (r.last == evidence.Idle || r.last == evidence.Held) && !r.spoiled
}

func (e *explorer) start(ctx context.Context, p pass) (*run, error) {
	player, err := e.stage.Open(ctx, p.launch)
	if err != nil {
		return nil, err
	}
	r := &run{explorer: e, pass: p, player: player}
	e.tour.Steps += startCost
	if _, err = r.play(ctx, use{steps: []scenario.Step{madeUp("", "")}}); err != nil {
		_, _ = player.Close() // The first error says more.
	}
	return r, err
}

// close replaces the session first, to see what the uses have left running. In `pi -p` no user can do that.
func (r *run) close(ctx context.Context) (err error) {
	if r.goesOn() && r.launch.Mode == scenario.TUI && ctx.Err() == nil && (!r.supplied || r.startedWork()) {
		_, err = r.play(ctx, use{steps: outliveSession})
	}
	if r.KeepPlays {
		r.keepPlay()
	}
	traces, closeErr := r.player.Close()
	r.keep(r.results[len(r.results)-1], traces)
	return cmp.Or(err, closeErr)
}

func (r *run) startedWork() bool {
	return slices.ContainsFunc(r.results, func(res *result) bool { return res.effects.StartedWork() })
}

// play plays a use, and then leaves Pi with nothing open or running if it can.
func (r *run) play(ctx context.Context, u use) (*result, error) {
	res := &result{use: u, index: len(r.tour.Uses)}
	r.results, r.tour.Uses = append(r.results, res), append(r.tour.Uses, u.describe(r.pass))
	defer func() { res.ended = r.last; r.noteReach(res) }()
	steps := slices.Concat(r.preparation(u), u.steps)
	for i, step := range slices.Concat(steps, u.heldKeys, do(scenario.FinishWork)) {
		if i >= len(steps) && r.last != evidence.Held {
			break
		}
		err := r.take(ctx, res, step)
		if waits := r.last == evidence.Open || r.last == evidence.Working; err == nil && waits && u.exact && i < len(steps)-1 {
			continue
		}
		if err == nil {
			err = r.settle(ctx, res)
		}
		if err != nil || !r.goesOn() {
			return res, err
		}
	}
	resizes := slicex.Filter(res.played, func(step scenario.Step) bool { return step.Does(scenario.Narrow, scenario.Widen) })
	if n := len(resizes); n > 0 && resizes[n-1].Does(scenario.Narrow) {
		return res, r.take(ctx, res, do(scenario.Widen)[0])
	}
	return res, nil
}

// preparation returns the steps that undo what an earlier use may have changed.
func (r *run) preparation(u use) (steps []scenario.Step) {
	if len(r.results) == 1 {
		return nil
	}
	state := r.player.State()
	if state.OtherModel && r.launch.Provider == "" {
		steps = do(scenario.SwitchModel)
	}
	if u.subject.Kind == evidence.Tools && !slices.Contains(state.Active, u.subject.Name) {
		steps = append(steps, madeUp(scenario.Activate, u.subject.Name))
	}
	return steps
}

// settle works a component that a step has opened, and ends the work that it has left in hand.
func (r *run) settle(ctx context.Context, res *result) (err error) {
	keys, remedies := slices.Concat(res.keys, closingKeys), do(scenario.FinishWork, scenario.Abort)
	if res.keys == nil {
		keys = slices.Concat(listKeys, closingKeys)
	}
	for err == nil && (r.last == evidence.Open || r.last == evidence.Working) {
		res.opened = res.opened || r.last == evidence.Open
		switch {
		case r.last == evidence.Open && len(keys) > 0:
			err, keys = r.take(ctx, res, keys[0]), keys[1:]
		case len(remedies) > 0:
			err, remedies = r.take(ctx, res, remedies[0]), remedies[1:]
		case r.last == evidence.Working && res.traces.Last().Running.Kind == evidence.Hooks:
			return r.take(ctx, res, waitOut)
		default:
			return nil // A tool or command may wait for a login or a user, and that is no fault.
		}
	}
	return err
}

// take plays one step. Keys in a row count as one, as they are one in a repeat.
func (r *run) take(ctx context.Context, res *result, step scenario.Step) error {
	answered := len(res.given)
	if r.supplied {
		step.Intent = scenario.Supplied
	}
	traces, err := r.player.Play(ctx, step, res.answer)
	if err != nil {
		return err
	}
	if n := len(res.played); step.Action != "" {
		if step.Action != scenario.Keys || n == 0 || res.played[n-1].Action != scenario.Keys {
			r.tour.Steps += costOf([]scenario.Step{step})
		}
		res.played = append(res.played, r.asPlayed(step, traces.Last(), res.given[answered:]))
	}
	if r.last = traces.Last().Outcome; len(traces) > 0 {
		last := &traces[len(traces)-1]
		last.Errors = append(last.Errors, r.Compare(slices.Concat(res.traces, traces))...)
	}
	r.keep(res, traces)
	// A step that Pi declined would stop a scenario, and has changed nothing.
	if traces.Last().Declined != "" && step.Action != "" {
		res.played = res.played[:len(res.played)-1]
	} else if step.Action != "" {
		res.ofSteps = append(res.ofSteps, traces)
	}
	return nil
}

// keep adds traces to the evidence, and notes the errors that are new and suspect.
func (r *run) keep(res *result, traces evidence.Traces) {
	res.traces = append(res.traces, traces...)
	if r.tour.Uses[res.index].Traces = res.traces; traces.Last().Ended != nil {
		r.last = evidence.Gone
	}
	for _, t := range traces {
		res.effects = res.effects.Plus(t.Effects)
		for i, e := range t.Errors {
			r.spoiled = r.spoiled || e.SpoilsSession()
			if (e.Went == evidence.Stuck || e.Went == evidence.Endless || e.SpoilsSession()) && res.subject.Name != "" {
				r.hung = append(r.hung, res.subject)
			}
			if r.Suspect(t, e) && !slices.Contains(r.Known, e.Key()) {
				r.Known = append(r.Known, e.Key())
				r.suspects = append(r.suspects, suspect{&t.Errors[i], len(r.results) - 1, slices.Clone(res.played)})
			}
		}
	}
}

// answer gives the use's own answers first, and then agrees.
func (res *result) answer(dialog evidence.Dialog) scenario.Answer {
	n, given := len(res.given), answer{method: dialog.Method}
	// A dialog that comes back is a menu, or has refused the answer.
	cameBack := slices.ContainsFunc(res.dialogs, func(earlier evidence.Dialog) bool { return earlier.Title == dialog.Title })
	switch {
	case dialog.Method == "select" && len(dialog.Options) == 0:
		given.cancel = true
	case n < len(res.answers) && res.answers[n].method == dialog.Method && res.answers[n].index < max(1, len(dialog.Options)):
		given = res.answers[n]
	case cameBack || n >= len(res.answers)+maxAgreed:
		given.cancel = true
	case dialog.Method == "input":
		given.text = "test"
	case dialog.Method == "editor":
		given.text = cmp.Or(dialog.Message, "test")
	}
	res.dialogs, res.given = append(res.dialogs, dialog), append(res.given, given)
	return given.inScenario()
}

// asPlayed returns a step with its answers, and with a script that fits what happened. As a test it then fails only of a fault.
func (r *run) asPlayed(step scenario.Step, t evidence.Trace, given []answer) scenario.Step {
	step.UI = maps.Clone(step.UI)
	for _, a := range given {
		if step.UI == nil {
			step.UI = scenario.UI{}
		}
		step.UI[a.method] = append(step.UI[a.method], a.inScenario())
	}
	step.Model = slices.Clone(step.Model)
	asked := len(slicex.Filter(t.Events, func(e evidence.Event) bool { return e.Kind == evidence.KindRequest }))
	if t.Outcome == evidence.Idle && step.Model != nil {
		padding := slices.Repeat([]scenario.Reply{{Says: "OK."}}, max(0, asked-len(step.Model)))
		step.Model = append(step.Model, padding...)[:asked]
	}
	ended := t.Calls()
	for i, reply := range step.Model {
		step.Model[i].Calls = slices.Clone(reply.Calls)
		for j := range reply.Calls {
			made := &step.Model[i].Calls[j]
			n := slices.IndexFunc(ended, func(c evidence.Call) bool { return scenario.Literal(c.Name) == made.Tool })
			if n < 0 {
				return step
			}
			isSuspect := func(e evidence.Error) bool { return e.CallID == ended[n].ID && r.Suspect(t, e) }
			if ended[n].IsError && !made.Abort && made.Outcome != scenario.Blocked && len(reply.Calls) == 1 && !slices.ContainsFunc(t.Errors, isSuspect) {
				made.Outcome = cmp.Or(refusals[ended[n].Outcome], scenario.Fails)
			}
			ended = ended[n+1:]
		}
	}
	return step
}

var refusals = map[evidence.CallOutcome]scenario.Outcome{evidence.Blocked: scenario.Blocked, evidence.Unknown: scenario.Unknown}
