package smoke

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// screenWait is how long a screen is waited for, unless the scenario sets a timeout.
const screenWait = 10 * time.Second

// wait lets time pass, or goes on until the step's condition holds and its script has been played.
func (p *Player) wait(ctx context.Context) error {
	limit := cmp.Or(p.step.Duration, p.stepTimeout())
	held, err := p.await(ctx, limit, func() bool {
		return p.halted || p.step.Until != nil && p.script.played >= p.script.due && p.hold(p.step.Until, p.log[p.since:])
	})
	if err != nil {
		return err
	}
	if p.step.Until != nil {
		// Judged now, since what held may pass: a spinner is drawn over, and a count goes on.
		p.locked(func() { p.judgeWait(held, limit) })
	}
	if p.session == nil || p.step.Until != nil && !held {
		return nil
	}
	return p.session.Settle()
}

func (p *Player) judgeWait(held bool, limit time.Duration) {
	if p.halted {
		return
	}
	if len(p.step.Model) == 0 && slicex.Every(p.step.Until, func(check scenario.Check) bool {
		return !subjectOf(check).state && p.hold([]scenario.Check{check}, nil)
	}) {
		p.ineffective(p.step.Line, "the wait is over before anything has happened", "to see that nothing happens, let time pass: {wait: 2s, expect: …}.")
	}
	first := len(p.result.Misses)
	p.check(p.step.Until, p.log[p.since:])
	for i := range p.result.Misses[first:] {
		miss := &p.result.Misses[first+i]
		miss.What, miss.Fix = miss.What+" after a wait of "+limit.String(), "correct the package or the expectation; raise `timeout` if it is only slow."
	}
	if !held && first == len(p.result.Misses) {
		p.judgeScript()
	}
	// What follows counts on what was waited for.
	p.halted = !held
}

func (p *Player) hold(checks []scenario.Check, log []observation) bool {
	return slicex.Every(checks, func(check scenario.Check) bool { return p.vars.matcher(check.Matcher).Holds(p.items(log, check)) })
}

// await waits until holds, which is called with the lock held, and keeps the screen.
func (p *Player) await(ctx context.Context, limit time.Duration, holds func() bool) (held bool, err error) {
	test := func(screen string) bool {
		p.locked(func() {
			p.screen = screen
			held = holds()
		})
		return held
	}
	if p.session == nil {
		err = proc.Poll(ctx, limit, func() bool { return test("") })
	} else {
		err = p.session.Await(limit, test)
	}
	if pi.Failed(err) && !errors.Is(err, pi.ErrGone) {
		err = nil // The checks show what there was at the end.
	}
	return held, err
}

// awaitScreen gives Pi time to draw what the checks look for.
func (p *Player) awaitScreen(ctx context.Context, checks []scenario.Check) error {
	if p.scenario.Mode != scenario.TUI || p.session == nil {
		return nil
	}
	checks = slices.DeleteFunc(slices.Clone(checks), func(check scenario.Check) bool { return check.Subject != scenario.Screen })
	_, err := p.await(ctx, cmp.Or(p.scenario.Timeout, min(p.options.Timeout, screenWait)), func() bool { return p.hold(checks, nil) })
	return err
}
