package smoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
)

// A stepRunner plays the steps of a scenario. The run's lock guards its fields.
type stepRunner struct {
	*scenarioEnv
	step   Step
	action action
	last   bool
	// keysFollow says that the next step but for waits presses keys, so this one may end in the middle of a turn.
	keysFollow bool
	// scriptGoesOn says that a later step plays the rest of the script.
	scriptGoesOn bool
	// keysLeft says that this step has more keys to press.
	keysLeft bool
	// since is where the step's part of the log begins, and acted where that of the last step other than a wait did.
	since, acted      int
	script            script
	stepUser, ownUser user
	exitCode          int
	screen            string
	// missesSeen and consoleShown are how far attachConsole has come in the misses and in the log.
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

func (r *scenarioRun) playSteps(ctx context.Context) (err error) {
	p := &stepRunner{script: newScript(), ownUser: newUser(r.scenario.UI), unmatched: map[string]bool{}, usedMocks: map[string]bool{}}
	r.result.Written = r.scenario.expectations()
	if p.scenarioEnv, err = r.newEnv(ctx, p); err != nil {
		return err
	}
	defer p.close()
	p.piSetup.Entries = p.entries(r.scenario.Entries)
	for _, tool := range slices.Sorted(maps.Keys(r.scenario.Mocks)) {
		p.activate(tool)
	}
	for i := range r.scenario.Steps {
		if stop, err := p.play(ctx, i); err != nil {
			return err
		} else if stop {
			break
		}
	}
	return p.finish(ctx)
}

// play plays and judges one step. Pi's start-up belongs to the first.
func (p *stepRunner) play(ctx context.Context, i int) (stop bool, err error) {
	steps := p.scenario.Steps
	p.locked(func() {
		p.step, p.action, p.last = steps[i], steps[i].action(), i+1 == len(steps)
		waits := leadingWaits(steps[i+1:])
		next := i + 1 + len(waits)
		p.keysFollow = next < len(steps) && steps[next].Action == Keys
		p.scriptGoesOn = p.keysFollow || slices.ContainsFunc(waits, func(wait Step) bool { return len(wait.Model) > 0 })
		if p.step.Action != Wait {
			p.acted = p.since
		} else if p.step.Until != nil {
			p.since = p.acted
		}
		p.step.Input, p.step.Keys = p.vars.text(p.step.Input), p.vars.texts(p.step.Keys)
		p.stepUser, p.exitCode = newUser(p.step.UI), 0
		p.loadScript(steps[i:], i > 0 && p.step.Action == Wait)
		p.timeline.Add(p.step.moment())
		p.traced("step", map[string]any{"line": p.step.Line, "action": p.step.Action, "input": p.step.Input, "keys": p.step.Keys})
	})
	err = p.act(ctx, i == 0)
	if err == nil {
		err = p.awaitScreen(ctx, p.step.Expect)
	}
	p.keepPicture()
	if err = p.absorb(err); err != nil {
		return true, err
	}
	p.locked(func() {
		if p.logged > maxLog && !p.halted {
			p.unusable, p.halted = errLogFull, true
		}
		p.judgeStep()
		p.addMissesToTimeline()
		p.attachScreen()
		p.attachConsole()
		stop, err = p.halted, p.unusable
	})
	return stop, err
}

// absorb records the package's part in an error, and returns any other error.
func (p *stepRunner) absorb(err error) error {
	if !pi.Failed(err) {
		return err
	}
	if p.session != nil && p.scenario.Mode == TUI {
		p.screen = p.session.Screen()
	}
	if errors.Is(err, pi.ErrGone) {
		_, err := p.stopPi()
		return err
	}
	p.locked(func() {
		_, timedOut := errors.AsType[*proc.TimeoutError](err)
		switch {
		case timedOut:
			p.fault(p.step.Line, "the step "+err.Error(), "look for a hook, command or tool that never returns; raise `timeout` if it is only slow.", p.script.progress())
		case p.scenario.Live != nil:
			p.unusable = liveError(proc.Excerpt(err.Error(), 2))
		default:
			p.fault(p.step.Line, "Pi refused the step", "correct what Pi names.", proc.Excerpt(err.Error(), shownLines))
		}
		p.halted = true
	})
	return nil
}

// stopPi ends Pi. If it had died, nothing more is judged.
func (p *stepRunner) stopPi() (pi.End, error) {
	end, err := p.stop()
	p.locked(func() {
		if end.Process.Dead() {
			p.halted = true
			p.result.Processes[len(p.result.Processes)-1].Screen = p.screen
		} else if end.Snapshot != nil {
			p.recordMocks(end.Snapshot)
		}
	})
	return end, err
}

// finish ends Pi, and judges what is expected of the whole scenario, shutdown included.
func (p *stepRunner) finish(ctx context.Context) error {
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
			p.addMissesToTimeline()
			p.attachConsole()
		}
	})
	return nil
}

func (p *stepRunner) answer(dialog pi.Dialog) pi.Answer {
	answer, found := p.ask(dialog, p.stepUser, p.ownUser)
	answer.Show = !found && (p.keysFollow || p.keysLeft || p.last && p.looksFor(dialog))
	return answer
}

// looksFor reports whether the step expects the dialog itself on the screen.
func (p *stepRunner) looksFor(dialog pi.Dialog) bool {
	drawn := strings.Join(append([]string{dialog.Title, dialog.Message}, dialog.Options...), "\n")
	return slices.ContainsFunc(p.step.Expect, func(check Check) bool {
		wanted := p.vars.matcher(check.Matcher)
		return check.Subject == Screen && wanted.holds(textItems(drawn)) && !wanted.holds(textItems(""))
	})
}

func (p *stepRunner) observe(event pi.Event) {
	switch event.Kind {
	case pi.KindCall:
		if scripted, waiting := p.script.waiting[event.Call.ID]; waiting {
			delete(p.script.waiting, event.Call.ID)
			p.judgeCall(scripted, *event.Call)
		}
	case pi.KindBash:
		p.exitCode = event.ExitCode
	case pi.KindLimit:
		if !p.halted {
			p.fault(p.step.Line, fmt.Sprintf("the model needed more than the limit of %d turns", p.scenario.Live.turns()), "raise live.turns, or ask for less.", "")
		}
		p.halted = true
	case pi.KindNoModel:
		if !p.halted {
			p.fault(p.scenario.Line, "the package does not register the model "+event.Key, "correct `provider`, or register the model.", "The provider has: "+cmp.Or(event.Text, "no model"))
		}
		p.halted = true
	case pi.KindMessage:
		p.judgeBudget()
		p.judgeFailure(event.Failure)
	}
}
