package smoke

import (
	"context"
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
)

// upgrade ends the baseline's Pi, has the installer replace the baseline, and continues the session.
func (p *Player) upgrade(ctx context.Context) error {
	if _, err := p.stopPi(); err != nil {
		return err
	}
	var failed bool
	p.locked(func() {
		if failed = p.halted || len(p.result.Misses) > 0; failed {
			p.halted = true
			return
		}
		// What the baseline threw and what it ran say nothing of this release.
		p.onBaseline = false
		for i, t := range p.result.Traces {
			p.result.Traces[i] = evidence.Trace{Step: t.Step, Action: t.Action, Input: t.Input, Events: t.Events, Screen: t.Screen}
		}
	})
	if failed {
		return nil
	}
	fault, err := p.home.Upgrade(ctx, p.install)
	p.locked(func() {
		if p.vars.setText("package", p.home.Package); fault != nil {
			p.fault(p.step.Line, "the upgrade failed: "+fault.Message, fault.Fix, fault.Detail)
			p.halted = true
		}
	})
	if err != nil || fault != nil || p.scenario.Mode == scenario.Print {
		return err
	}
	return p.start(ctx)
}

// whyStoppedOnBaseline explains a play that never reached its upgrade. That is no fault of this release, and no pass.
func whyStoppedOnBaseline(played evidence.Scenario) string {
	why := "Pi ended"
	if len(played.Misses) > 0 {
		why = fmt.Sprintf("at line %d, %s", played.Misses[0].Line, played.Misses[0].What)
	}
	return "it fails on the baseline, before the upgrade: " + why
}
