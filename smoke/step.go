package smoke

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/excerpt"
)

// patience is how long Pi may sit idle in a step that something may interrupt. Many wait for a login or a user, and that is no fault.
const patience = time.Second

// progress is how far a Player has come in its steps.
type progress struct {
	step   scenario.Step
	action action
	// number counts from 1, and last says that no step follows.
	number int
	last   bool
	// unforeseen counts the steps that were played before the current one was known.
	unforeseen int
	// keysFollow says that the next step but for waits presses keys, so this one may end in the middle of a turn.
	keysFollow bool
	// interrupted says that the next step may end the work that this one leaves in hand.
	interrupted bool
	// scriptGoesOn says that a later step plays the rest of the script.
	scriptGoesOn bool
	// keysLeft says that this step has more keys to press.
	keysLeft bool
	// since is where the step's part of the log begins, and acted where that of the last step other than a wait did.
	since, acted      int
	script            script
	stepUser, ownUser user
	rows              rows
	// answerer, if set, answers the dialogs for which the scenario has no answer.
	answerer Answerer
	exitCode int
	screen   string
	// missesSeen and consoleShown are how far annotateMisses has come in the misses and in the log.
	missesSeen, consoleShown int
	// scriptedErrors counts the provider errors that the script has made and Pi has yet to show.
	scriptedErrors int
	// unmatched holds the ids of the calls for which a mock had no result.
	unmatched, usedMocks map[string]bool
	// halted says that going on would only give findings that follow from an earlier one.
	halted bool
	// unusable is why no verdict is possible.
	unusable error
}

func newProgress(s scenario.Scenario) progress {
	return progress{ownUser: newUser(s.UI), unmatched: map[string]bool{}, usedMocks: map[string]bool{}}
}

// begin makes the first of the steps the current one. The others are those that are known to follow it.
func (p *Player) begin(steps []scenario.Step) {
	p.step, p.action = steps[0], actionOf(steps[0])
	p.number, p.last = p.number+1, len(steps) == 1 && !p.oneByOne
	waits := leadingWaits(steps[1:])
	later := steps[1+len(waits):]
	p.keysFollow = len(later) > 0 && later[0].Action == scenario.Keys
	if p.oneByOne {
		p.interrupted = p.step.Intent != scenario.Valid && p.step.Action != scenario.Wait
	} else {
		p.interrupted = len(steps) > 1 && steps[1].Does(scenario.FinishWork, scenario.Abort) && len(p.step.Expect)+len(p.step.Save) == 0
		p.interrupted = p.interrupted || p.step.Intent != scenario.Valid && p.step.Does(scenario.Abort)
	}
	p.scriptGoesOn = p.keysFollow || p.interrupted || slices.ContainsFunc(waits, func(wait scenario.Step) bool { return len(wait.Model) > 0 })
	if p.step.Action != scenario.Wait {
		p.acted = p.since
	} else if p.step.Until != nil {
		p.since = p.acted
	}
	p.step.Input, p.step.Keys = p.vars.text(p.step.Input), p.vars.texts(p.step.Keys)
	p.stepUser, p.exitCode = newUser(p.step.UI), 0
	p.loadScript(steps, p.number > p.unforeseen+1 && p.step.Action == scenario.Wait && !p.oneByOne)
	p.traced("step", map[string]any{"line": p.step.Line, "action": p.step.Action, "input": p.step.Input, "keys": p.step.Keys})
}

func (p *Player) stepTimeout() time.Duration { return cmp.Or(p.scenario.Timeout, p.options.Timeout) }

func (p *Player) limits() (limits pi.Limits) {
	limits.Timeout = p.stepTimeout()
	p.locked(func() {
		if p.interrupted {
			limits.Patience = patience
		}
		// A live model has a limit of its own, and a person may ask as often as they like.
		if p.scenario.Live == nil && p.options.user == nil {
			limits.Requests = len(p.script.replies) + maxUnscripted
		}
	})
	return limits
}

// play plays and judges the first of the steps. Pi's start-up belongs to a scenario's first.
func (p *Player) play(ctx context.Context, steps []scenario.Step) (stop bool, err error) {
	p.locked(func() { p.begin(steps) })
	err = p.act(ctx)
	if err == nil {
		err = p.awaitScreen(ctx, p.step.Expect)
	}
	if err = p.absorb(err); err == nil {
		err = p.endTrace()
	}
	if err != nil {
		return true, err
	}
	p.locked(func() {
		if p.logged > maxLog && !p.halted {
			p.unusable, p.halted = errLogFull, true
		}
		if p.oneByOne {
			p.scriptGoesOn = p.look.Working || p.look.Open
		}
		p.judgeStep()
		p.annotateMisses(p.screen)
		// Nobody expects anything of a made-up step, so only the end of Pi keeps the next from being played.
		p.halted = p.halted && (p.step.Intent == scenario.Valid && !p.oneByOne || p.result.Traces.Died())
		stop, err = p.halted, p.unusable
	})
	return stop, err
}

// endTrace adds how Pi is now to the trace, and begins the next.
func (p *Player) endTrace() error {
	if p.session != nil {
		look, err := p.session.Look()
		p.locked(func() { p.noteLook(look) })
		if err = p.absorb(err); err != nil {
			return err
		}
	}
	picture := p.picture(p.session)
	p.locked(func() { p.cut(picture) })
	return nil
}

// absorb records the package's part in an error, and returns any other error.
func (p *Player) absorb(err error) error {
	if !pi.Failed(err) {
		return err
	}
	if p.session != nil && p.scenario.Mode == scenario.TUI {
		p.screen = p.session.Screen()
	}
	refusal, refused := errors.AsType[*pi.RefusedError](err)
	p.locked(func() {
		switch {
		case errors.Is(err, pi.ErrGone):
			return
		case errors.Is(err, pi.ErrEndless): // The trace tells of it.
		case !refused:
			p.fault(p.step.Line, "the step "+err.Error(), "look for a hook, command or tool that never returns; raise `timeout` if it is only slow.", p.script.progress())
		case p.scenario.Live != nil:
			p.unusable = liveError(excerpt.Of(err.Error(), 2))
		default:
			p.trace.Declined = excerpt.Of(refusal.Reason, 1)
			p.fault(p.step.Line, "Pi refused the step", "correct what Pi names.", excerpt.Of(err.Error(), shownLines))
		}
		p.halted = true
	})
	// After a command beside Pi has timed out, Pi itself is well.
	if refused || p.step.Action == scenario.Exec && !errors.Is(err, pi.ErrGone) {
		return nil
	}
	_, err = p.stopPi()
	return err
}

// finish ends Pi, and judges what is expected of the whole scenario, shutdown included.
func (p *Player) finish(ctx context.Context) error {
	var halted bool
	p.locked(func() { halted = p.halted })
	if !halted {
		if err := p.absorb(p.awaitScreen(ctx, p.scenario.Expect)); err != nil {
			return err
		}
	}
	if _, err := p.stopPi(); err != nil {
		return err
	}
	p.locked(func() {
		p.result.CutShort = halted || p.halted && len(p.scenario.Expect) > 0
		if !p.halted {
			p.check(p.scenario.Expect, p.log)
			p.annotateMisses("")
		}
	})
	return nil
}
