package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// A launch is a way to start Pi. The zero value is a terminal.
type launch struct {
	print bool
	args  []string
	// model is a provider or a model of the package's to select.
	model string
	// session is the file of a session to resume.
	session string
}

func (l launch) String() string {
	switch {
	case l.args != nil:
		return " with " + strings.Join(l.args, " ")
	case l.print:
		return " in `pi -p`"
	}
	return " in a terminal"
}

// A walk is all that happened in one Pi of the tour.
type walk struct {
	evidence.Process
	visits []*visit
	// selected is the launch's model, unless Pi declined it.
	selected pi.Selection
	declined *pi.RefusedError
	elapsed  time.Duration
}

var errStuck = fmt.Errorf("it did not end: %w", pi.ErrGone)

func (t *tour) newProcess() *process {
	return &process{homeOptions: sandbox.HomeOptions{Sealed: !t.Unsealed}, files: evidence.TourFiles, git: true}
}

func (t *tour) runProcess(ctx context.Context, p *process, options pi.Options, steps func(*process) error) (outcome, error) {
	if t.used == nil {
		return p.run(ctx, []*sandbox.Install{t.install}, options, steps)
	}
	if err := t.used.rewind(); err != nil {
		return outcome{}, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	return p.runIn(ctx, t.used.Home, options, steps)
}

// walk starts a Pi in the tour's project, and has it play.
func (t *tour) walk(ctx context.Context, how launch, play func(*stopRunner) error) (walk, error) {
	p := &stopRunner{began: time.Now(), timelines: t.Timelines}
	p.visits = []*visit{p.newVisit(stop{})}
	options := pi.Options{
		Mode: pi.TUI, Size: proc.Size{Columns: 80, Rows: 24}, Args: how.args, Timeout: t.timeout, Setup: &pi.Setup{Watch: t.Timelines},
		OnEvent: p.keepEvent, OnDialog: p.answer, OnCall: p.decide,
	}
	if how.print {
		options.Mode, options.Prompt, options.Hold = pi.Print, greeting, true
	}
	if how.session != "" {
		options.Args = append(slices.Clone(how.args), "--session", how.session)
	}
	var stopped error
	var refused *pi.RefusedError
	p.process = t.newProcess()
	p.routesProviders = how.model != ""
	o, err := t.runProcess(ctx, p.process, options, func(*process) error {
		p.SetTimeout(min(cmp.Or(t.timeout, maxStep), maxStep))
		p.SetPatience(patience)
		if stopped = p.Settle(); stopped == nil {
			stopped = p.recover(p.visits[0])
		}
		if stopped == nil && how.model != "" {
			if p.selected, stopped = p.UseModel(how.model); errors.As(stopped, &refused) {
				return nil
			}
		}
		if stopped == nil {
			stopped = play(p)
		}
		p.queued = max(p.queued, p.Queued()) // The count goes with the process.
		return stopped
	})
	if err == nil && p.home.Seal == sandbox.ProcessSeal && p.home.Sealed {
		t.note("The tour was sealed from inside Pi's process, so no program that the package starts could run.")
	}
	if errors.Is(err, pi.ErrTooMuch) {
		t.note("The tour gave up a stop, because " + evidence.FirstLine(err.Error()) + ".")
		err = nil
	} else if o.Process.Dead() && o.Process.Timeout == "" && !errors.Is(stopped, errStuck) {
		p.keepEnd(o.Process)
	}
	return walk{o.Process, p.visits, p.selected, refused, p.elapsed()}, err
}
