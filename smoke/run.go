// Package smoke is the one executor of scenarios. It starts a real Pi with a scripted model, plays
// steps, and returns all that happened. It holds an author's expectations to that, and judges nothing else.
package smoke

import (
	"context"
	"errors"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// Options are what a run adds to a scenario.
type Options struct {
	// Timeout bounds each Pi start, and each step unless the scenario has its own. Zero means a minute.
	Timeout time.Duration
	// Live is the real model for live scenarios, as PROVIDER/MODEL. Without it they are skipped.
	Live string
	// TraceFile, when set, receives the events and model requests as JSON lines.
	TraceFile string
	// Pictures adds to each trace what a reader may want: the screen, the requests and the uncut texts.
	Pictures bool
	// Compared adds to each trace what only a comparison of two releases looks at.
	Compared bool
	// Plain holds no call back and watches only errors, and so works on a Pi whose internals the probe cannot follow.
	Plain bool
	// Companions are the installs of the scenario's companions, for the same Pi.
	Companions []*sandbox.Install
	// Baseline is an earlier release, installed for the same Pi. Without it, a scenario with `do: upgrade` is skipped.
	Baseline *sandbox.Install
	// Home, if set, is used as it is, in place of a fresh one with the scenario's files.
	Home *sandbox.Home
	// ForTest gathers all that a test may look at, where a scenario gets only what its expectations name.
	ForTest bool

	user *pi.User
	// spent is what the earlier plays of the scenario have used.
	spent report.Usage
	file  *traceFile
	start sessionStarter
}

type sessionStarter = func(context.Context, pi.Options) (piSession, error)

func (o Options) starter() sessionStarter {
	if o.start != nil {
		return o.start
	}
	return func(ctx context.Context, options pi.Options) (piSession, error) { return pi.Start(ctx, options) }
}

// Run plays a scenario against an install. An error means that no verdict is possible. Several may run at once.
func Run(ctx context.Context, install *sandbox.Install, s scenario.Scenario, options Options) (evidence.Scenario, error) {
	played := evidence.Scenario{Name: s.Name, File: s.File, Line: s.Line, Threshold: s.Threshold}
	if played.Skip = whySkipped(s, install, options); played.Skip != "" {
		return played, nil
	}
	began, playOnce := time.Now(), playSteps
	if len(s.Guards) > 0 {
		playOnce = playGuards
	}
	if options.TraceFile != "" {
		options.file = &traceFile{}
	}
	var plays []evidence.Scenario
	var err error
	for err == nil && len(plays) < max(1, s.Repeat.Times) && !overspent(s.Live, options.spent) {
		var play evidence.Scenario
		play, err = playOnce(ctx, install, s, options)
		if plays, options.spent = append(plays, play), options.spent.Plus(play.Usage); play.Skip != "" {
			played.Skip = play.Skip
			break
		}
	}
	if errors.Is(err, proc.ErrNoTerminal) || errors.Is(err, sandbox.ErrCannotSeal) {
		played.Skip, err = err.Error(), nil
	}
	if err = errors.Join(err, options.file.save(options.TraceFile)); err != nil || played.Skip != "" {
		played.Usage = options.spent // A real model has been paid for all the same.
		return played, err
	}
	played = combine(s, plays)
	played.Trace, played.DurationMS = options.TraceFile, time.Since(began).Milliseconds()
	return played, nil
}

// whySkipped returns why the scenario is not played, or "".
func whySkipped(s scenario.Scenario, install *sandbox.Install, options Options) string {
	if s.Live != nil && options.Live == "" {
		return "it needs a real model: pass --live PROVIDER/MODEL"
	}
	if wanted, err := semver.NewConstraint(s.Pi); s.Pi != "" && err == nil {
		wanted.IncludePrerelease = true
		if version, err := semver.NewVersion(install.Runtime.Version); err == nil && !wanted.Check(version) {
			return "it is for Pi " + s.Pi
		}
	}
	if s.Upgrades() && options.Baseline == nil {
		return "it has `do: upgrade`, and there is no baseline"
	}
	return ""
}

func playSteps(ctx context.Context, install *sandbox.Install, s scenario.Scenario, options Options) (evidence.Scenario, error) {
	p, err := newPlayer(ctx, install, s, options)
	for i, stop := 0, false; i < len(s.Steps) && !stop && err == nil; i++ {
		stop, err = p.play(ctx, s.Steps[i:])
	}
	if err == nil {
		err = p.finish(ctx)
	}
	p.release()
	played, err := conclude(&p.result, err)
	if played.Written = countExpectations(s); err == nil && p.onBaseline && len(played.Traces.Processes()) > 0 {
		played.Skip = whyStoppedOnBaseline(played)
	}
	return played, err
}

// conclude completes an account whose play has ended with an error or nil.
func conclude(played *evidence.Scenario, err error) (evidence.Scenario, error) {
	// A setup that failed is a miss, and no trouble of the machine's.
	if failed, is := errors.AsType[*setupError](err); is {
		played.Misses, played.CutShort, err = append(played.Misses, failed.miss), true, nil
	}
	for _, ended := range played.Traces.Processes() {
		ended.CutShort = played.CutShort && (ended.Dead() || ended.End == evidence.Hung)
	}
	return *played, err
}
