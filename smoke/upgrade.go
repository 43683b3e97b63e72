package smoke

import (
	"context"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
)

// Upgrades reports whether the scenario has `do: upgrade`, and so begins on [Options.Baseline].
func (s Scenario) Upgrades() bool { return slices.ContainsFunc(s.Steps, Step.isUpgrade) }

func (s Step) isUpgrade() bool { return s.Action == Do && s.Input == Upgrade }

// upgrade ends the baseline's Pi, has the installer replace the baseline, and continues the session.
func (p *stepRunner) upgrade(ctx context.Context) error {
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
		p.onBaseline, p.result.Processes, p.result.Reached.Terminal = false, nil, false
		clear(p.tools)
		clear(p.commands)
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
	if err != nil || fault != nil || p.scenario.Mode == Print {
		return err
	}
	return p.startPi(ctx, launch{mode: p.scenario.Mode})
}

// stoppedOnBaseline returns the account of a play that never reached its upgrade. That is no fault of this release, and no pass.
func stoppedOnBaseline(played evidence.Scenario) evidence.Scenario {
	why := "Pi ended"
	if len(played.Misses) > 0 {
		why = fmt.Sprintf("at line %d, %s", played.Misses[0].Line, played.Misses[0].What)
	}
	return evidence.Scenario{Name: played.Name, File: played.File, Line: played.Line, Usage: played.Usage, Skip: "it fails on the baseline, before the upgrade: " + why}
}
