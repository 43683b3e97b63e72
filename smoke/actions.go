package smoke

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
)

// act does what the user does in the current step.
func (p *stepRunner) act(ctx context.Context, first bool) error {
	if p.scenario.Mode == Print {
		if p.action.print == nil {
			return nil
		}
		return p.action.print(p, ctx)
	}
	if first {
		if err := p.startPi(ctx, launch{mode: p.scenario.Mode}); err != nil {
			return err
		}
	}
	if p.session == nil && !p.action.worksWithoutPi {
		return &pi.RefusedError{Reason: "The package shut Pi down in an earlier step; `do: restart` starts it again."}
	}
	return p.action.play(p, ctx)
}

func (p *stepRunner) restart(ctx context.Context) error {
	if end, err := p.stopPi(); err != nil || end.Process.Dead() {
		return err
	}
	return p.startPi(ctx, launch{mode: p.scenario.Mode})
}

func (p *stepRunner) press(context.Context) error {
	keys := slices.Concat(mapped(p.step.Keys, pi.Keystrokes)...)
	for i, key := range keys {
		p.locked(func() { p.keysLeft = i+1 < len(keys) })
		if err := p.session.Keys(key); err != nil {
			return err
		}
	}
	return nil
}

func (p *stepRunner) startPi(ctx context.Context, how launch) error {
	if err := p.start(ctx, how); err != nil || p.session.Loaded() {
		return err
	}
	if p.scenario.Live == nil {
		return pi.ErrGone
	}
	// Pi refuses to start with a model that it does not know, which is no fault of the package.
	end, err := p.stopPi()
	if err == nil && !slices.ContainsFunc(end.Process.Errors, func(e evidence.Error) bool { return e.File != "" }) {
		return liveError(proc.Excerpt(end.Stderr, 2))
	}
	return cmp.Or(err, pi.ErrGone)
}

// playOverRPC starts a Pi on the same session for one step that print mode has no way to take.
func (p *stepRunner) playOverRPC(ctx context.Context) error {
	if err := p.startPi(ctx, launch{mode: RPC}); err != nil {
		return err
	}
	if err := p.action.play(p, ctx); err != nil {
		return err
	}
	_, err := p.stopPi()
	return err
}

func (p *stepRunner) forgetSession(context.Context) error {
	p.locked(func() { p.enterSession("") })
	return nil
}

// promptInPrintMode starts a Pi for one prompt, which continues the session of the last.
func (p *stepRunner) promptInPrintMode(ctx context.Context) error {
	if err := p.startPi(ctx, launch{mode: Print, prompt: p.step.Input}); err != nil {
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

func (p *stepRunner) exec(ctx context.Context) error {
	result, err := p.shell(ctx, p.step.Input)
	if err != nil {
		return err
	}
	p.locked(func() {
		p.exitCode = result.ExitCode
		p.addText(Text, result.Output())
		p.noteOutput(result)
	})
	if p.session == nil {
		return nil
	}
	return p.session.Settle()
}

func (p *stepRunner) noteOutput(result proc.Result) {
	p.traced("output", result)
	p.addText(Stdout, result.Stdout)
	p.addText(Stderr, result.Stderr)
}
