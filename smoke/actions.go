package smoke

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/keyboard"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// act does what the user does in the current step.
func (p *Player) act(ctx context.Context) error {
	if p.scenario.Mode == scenario.Print && !p.holdsPrint() {
		if p.label(); p.action.print == nil {
			return nil
		}
		return p.action.print(p, ctx)
	}
	if p.number == 1 {
		if err := p.start(ctx); err != nil {
			return err
		}
	}
	switch p.label(); {
	case p.action.play == nil:
		return nil
	case p.session != nil:
		p.session.SetLimits(p.limits())
	case !p.action.worksWithoutPi:
		return &pi.RefusedError{Reason: "The package shut Pi down in an earlier step; `do: restart` starts it again."}
	}
	return p.action.play(p, ctx)
}

// heldPrompt is the one job of a `pi -p` that is kept alive, which it does after all the steps.
const heldPrompt = "Hello."

// start starts a Pi in the scenario's mode, and gives its start-up a trace of its own.
func (p *Player) start(ctx context.Context) error {
	err := p.startPi(ctx, cmp.Or(p.scenario.Mode, scenario.RPC), heldPrompt)
	if err == nil && p.scenario.Mode == scenario.Print {
		err = p.session.Settle()
	}
	if err == nil {
		err = p.endTrace()
	}
	if err == nil && p.session == nil {
		return pi.ErrGone
	}
	return err
}

func (p *Player) restart(ctx context.Context) error {
	if end, err := p.stopPi(); err != nil || end.Process.Dead() {
		return err
	}
	p.label() // The new Pi has a trace of its own, even if it has nothing to tell.
	return p.start(ctx)
}

func (p *Player) press(context.Context) error {
	keys := slices.Concat(slicex.Map(p.step.Keys, keyboard.Strokes)...)
	for i, key := range keys {
		p.locked(func() { p.keysLeft = i+1 < len(keys) })
		if err := p.session.Keys(key); err != nil {
			return err
		}
	}
	return nil
}

// playOverRPC starts a Pi on the same session for one step that print mode has no way to take.
func (p *Player) playOverRPC(ctx context.Context) error {
	if err := p.startPi(ctx, scenario.RPC, ""); err != nil {
		return err
	}
	if err := p.action.play(p, ctx); err != nil {
		return err
	}
	_, err := p.stopPi()
	return err
}

func (p *Player) forgetSession(context.Context) error {
	p.locked(func() { p.enterSession("") })
	return nil
}

// prompt returns what the user types in the current step.
func (p *Player) prompt() string {
	if p.step.Action == scenario.CallTool {
		return "Use " + p.step.Input + "."
	}
	return p.step.Input
}

// promptInPrintMode starts a Pi for one prompt, which continues the session of the last.
func (p *Player) promptInPrintMode(ctx context.Context) error {
	if err := p.startPi(ctx, scenario.Print, p.prompt()); err != nil {
		return err
	}
	end, err := p.stopPi()
	if err != nil {
		return err
	}
	if end.Hung != nil {
		return end.Hung
	}
	p.locked(func() { p.noteOutput(end.Result) })
	return nil
}

func (p *Player) exec(ctx context.Context) error {
	result, err := p.shell(ctx, p.step.Input)
	if err != nil {
		return err
	}
	p.locked(func() {
		p.exitCode = result.ExitCode
		p.addText(scenario.Text, result.Output())
		p.noteOutput(result)
	})
	if p.session == nil {
		return nil
	}
	return p.session.Settle()
}

func (p *Player) noteOutput(result proc.Result) {
	p.traced("output", result)
	p.addText(scenario.Stdout, result.Stdout)
	p.addText(scenario.Stderr, result.Stderr)
}
