package smoke

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// maxUnscripted is how often a step may ask the model beyond its script. More than that does not end.
const maxUnscripted = 120

// startPi starts a process, whose start-up gets a trace of its own. In print mode the prompt is its one job.
func (p *Player) startPi(ctx context.Context, mode scenario.Mode, prompt string) error {
	options := pi.Options{
		Home: p.home, Mode: pi.Mode(mode), Dir: p.dir, Prompt: prompt, Hold: mode == scenario.Print && p.holdsPrint(),
		Timeout: max(p.options.Timeout, p.scenario.Timeout), Requests: p.limits().Requests, User: p.options.user,
		Size:     proc.Size{Columns: cmp.Or(p.scenario.Columns, 80), Rows: cmp.Or(p.scenario.Rows, 24)},
		ModelURL: p.model.URL, Model: p.scenario.Provider,
		OnEvent: func(event evidence.Event) { p.locked(func() { p.note(event) }) },
		OnError: func(e evidence.Error) { p.locked(func() { p.noteError(e) }) },
		OnDialog: func(dialog evidence.Dialog) (answer pi.Answer) {
			p.locked(func() { answer = p.answer(dialog) })
			return answer
		},
	}
	p.locked(func() {
		p.keep(observation{subject: processes, name: string(mode)}, 0)
		if options.Args = p.args(); p.options.Plain {
			return
		}
		options.Setup = new(p.piSetup)
		options.OnCall = func(call evidence.Call) (directive pi.Directive) {
			p.locked(func() { directive = p.decide(call) })
			return directive
		}
		if live := p.scenario.Live; live != nil {
			options.Model, options.Live = p.options.Live, true
			options.Setup.Requests = new(liveTurns(live) - p.result.Usage.Turns)
		}
	})
	session, err := p.options.starter()(ctx, options)
	if err != nil {
		return err
	}
	p.session, p.piSetup.Entries = session, nil // The entries are now part of the session.
	if session.SetLimits(p.limits()); session.Loaded() {
		return nil
	}
	return p.failedStart()
}

// failedStart says why a Pi did not get through its start-up.
func (p *Player) failedStart() error {
	end, err := p.stopPi()
	// Pi refuses to start with a model that it does not know, which is no fault of the package.
	if err == nil && p.scenario.Live != nil && !slices.ContainsFunc(end.Errors, func(e evidence.Error) bool { return e.File != "" }) {
		return liveError(excerpt.Of(end.Stderr, 2))
	}
	return cmp.Or(err, pi.ErrGone)
}

// holdsPrint reports whether one `pi -p` is kept alive for all steps, which saves the tour a start for each.
func (p *Player) holdsPrint() bool { return p.oneByOne && !p.options.Plain }

func (p *Player) args() []string {
	args := p.vars.texts(p.scenario.Args)
	if p.sessionFile != "" && fsx.Exists(p.sessionFile) {
		args = append(args, "--session", p.sessionFile)
	}
	// This one release asks about trust and has no setting for the answer.
	if p.home.Runtime.Version == "0.79.0" {
		args = append(args, map[bool]string{true: "--no-approve", false: "--approve"}[p.scenario.Untrusted])
	}
	return args
}

// enterSession keeps the last saved session, for a later process to resume.
func (p *Player) enterSession(file string) {
	if file != p.sessionFile && fsx.Exists(p.sessionFile) {
		p.piSetup.Earlier = p.sessionFile
	}
	p.sessionFile = file
}

// stopPi ends Pi, if it is running, and with it the trace. If Pi had died, nothing more is judged.
func (p *Player) stopPi() (pi.End, error) {
	if p.session == nil {
		return pi.End{}, nil
	}
	session, stop := p.session, p.session.Close
	if p.step.Intent != scenario.Valid && (p.look.Working || p.look.Open) {
		stop = session.Stop
	}
	end, err := stop()
	if p.session = nil; err != nil {
		return end, err
	}
	picture := p.picture(session)
	p.locked(func() {
		if p.lastSnapshot = end.Snapshot; end.Process.Dead() {
			p.halted, end.Process.Screen = true, p.screen
		} else if end.Snapshot != nil {
			p.recordMocks(end.Snapshot)
		}
		for _, e := range end.Errors {
			p.noteError(e)
		}
		p.noteLook(end.Look)
		p.trace.Outcome, p.trace.Ended = evidence.Gone, &end.Process
		p.cut(picture)
	})
	return end, nil
}
