package smoke

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/verdict"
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
	// Timeline keeps each step with what followed it, for the HTML format.
	Timeline bool
	// Companions are the installs of the scenario's companions, for the same Pi.
	Companions []*sandbox.Install
	// Baseline is an earlier release, installed for the same Pi. Without it, a scenario with `do: upgrade` is skipped.
	Baseline *sandbox.Install
}

// A Result is how a scenario went.
type Result struct {
	Scenario report.Scenario
	Findings []report.Finding
	// Tools and Commands name those that really ran.
	Tools, Commands []string
	// Terminal says that the package ran in a terminal.
	Terminal bool
}

// Run plays a scenario against an install. What does not hold is a finding;
// an error means that no verdict was possible. A scenario with an unknown word
// is a [*report.InputError]. Several may run at once.
func Run(ctx context.Context, install *sandbox.Install, scenario Scenario, options Options) (Result, error) {
	played, err := Observe(ctx, install, scenario, options)
	if err != nil {
		return Result{}, err
	}
	return judge(played), nil
}

// judge gives a scenario the verdict that it has under no config.
func judge(played evidence.Scenario) Result {
	run := &evidence.Run{Installed: true, Inspection: evidence.Inspection{Started: true}, Scenarios: []evidence.Scenario{played}}
	set := &evidence.Set{Packages: []*evidence.Package{{Runs: []*evidence.Run{run}}}}
	decided := verdict.Decide(set, rules.Check(set), verdict.Policy{}).Packages[0]
	result := Result{Scenario: decided.Runs[0].Scenarios[0], Tools: played.Reached.Tools, Commands: played.Reached.Commands, Terminal: played.Reached.Terminal}
	for _, f := range decided.Findings {
		f.Pi = nil
		result.Findings = append(result.Findings, f)
	}
	return result
}

// Observe is Run without the verdict. Its result is for piverify's own rules.
func Observe(ctx context.Context, install *sandbox.Install, scenario Scenario, options Options) (evidence.Scenario, error) {
	return observe(ctx, install, scenario, options, func(ctx context.Context, options pi.Options) (piSession, error) { return pi.Start(ctx, options) })
}

type sessionStarter = func(context.Context, pi.Options) (piSession, error)

func observe(ctx context.Context, install *sandbox.Install, scenario Scenario, options Options, start sessionStarter) (evidence.Scenario, error) {
	played := evidence.Scenario{Name: scenario.Name, File: scenario.File, Line: scenario.Line, Threshold: scenario.Threshold}
	if err := scenario.validate(); err != nil {
		return played, err
	}
	if played.Skip = scenario.skip(install, options); played.Skip != "" {
		return played, nil
	}
	began := time.Now()
	options.Timeout = cmp.Or(options.Timeout, pi.DefaultTimeout)
	var events *trace
	if options.TraceFile != "" {
		events = &trace{}
	}
	var plays []evidence.Scenario
	var spent report.Usage
	var err error
	for err == nil && len(plays) < max(1, scenario.Repeat.Times) && (len(plays) == 0 || !scenario.Live.overspent(spent)) {
		r := &scenarioRun{
			install: install, scenario: scenario, options: options, startSession: start, spent: spent,
			trace: events, result: played, tools: map[string]bool{}, commands: map[string]bool{}, onBaseline: scenario.Upgrades(),
		}
		var play evidence.Scenario
		if play, err = r.playOnce(ctx); err == nil && r.onBaseline && len(play.Processes) > 0 {
			play.Usage = spent.Plus(play.Usage)
			return stoppedOnBaseline(play), events.save(options.TraceFile)
		}
		plays, spent = append(plays, play), spent.Plus(play.Usage)
	}
	if errors.Is(err, proc.ErrNoTerminal) {
		played.Skip = err.Error()
		return played, nil
	}
	if err = errors.Join(err, events.save(options.TraceFile)); err != nil {
		played.Usage = spent // A real model has been paid for all the same.
		return played, err
	}
	played = scenario.combine(plays)
	played.Trace, played.DurationMS = options.TraceFile, time.Since(began).Milliseconds()
	return played, nil
}

// skip returns why the scenario is not played, or "".
func (s Scenario) skip(install *sandbox.Install, options Options) string {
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

func (r *scenarioRun) playOnce(ctx context.Context) (evidence.Scenario, error) {
	play := r.playSteps
	if len(r.scenario.Guards) > 0 {
		play = r.playGuards
	}
	err := play(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	played := r.result
	played.Timeline = r.timeline.Moments()
	if errors.Is(err, errSetupFailed) {
		played.CutShort, err = true, nil
	}
	played.Reached.Tools, played.Reached.Commands = slices.Sorted(maps.Keys(r.tools)), slices.Sorted(maps.Keys(r.commands))
	for i := range played.Processes {
		played.Processes[i].CutShort = played.CutShort && played.Processes[i].Dead()
	}
	return played, err
}

// A scenarioRun is one play of a scenario. It has one scenarioEnv, or for guards several in turn.
type scenarioRun struct {
	install      *sandbox.Install
	scenario     Scenario
	options      Options
	startSession sessionStarter
	// spent is what the earlier plays have used.
	spent report.Usage

	// mu guards the rest: Pi, the model and each stub call in from their own goroutines.
	mu              sync.Mutex
	trace           *trace
	timeline        *pi.Timeline
	result          evidence.Scenario
	tools, commands map[string]bool
	// onBaseline says that the scenario has an upgrade still to come.
	onBaseline bool
}

func (r *scenarioRun) locked(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work()
}

func (r *scenarioRun) stepTimeout() time.Duration {
	return cmp.Or(r.scenario.Timeout, r.options.Timeout)
}
