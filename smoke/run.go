package smoke

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/host/pi"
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
	// Companions are the installs of the scenario's companions, for the same Pi.
	Companions []*sandbox.Install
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
	if err := scenario.validate(); err != nil {
		return Result{}, err
	}
	if scenario.Live != nil && options.Live == "" {
		return skipped(scenario, "it needs a real model: pass --live PROVIDER/MODEL"), nil
	}
	began := time.Now()
	options.Timeout = cmp.Or(options.Timeout, pi.DefaultTimeout)
	r := &scenarioRun{install: install, scenario: scenario, options: options, tools: map[string]bool{}, commands: map[string]bool{}}
	r.result.Scenario.Name = scenario.Name
	if options.TraceFile != "" {
		r.trace = &trace{}
	}
	play := r.playSteps
	if len(scenario.Guards) > 0 {
		play = r.playGuards
	}
	err := play(ctx)
	if errors.Is(err, proc.ErrNoTerminal) {
		return skipped(scenario, err.Error()), nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err = errors.Join(err, r.trace.save(options.TraceFile)); err != nil {
		return Result{}, err
	}
	r.conclude()
	r.result.Scenario.DurationMS = time.Since(began).Milliseconds()
	return r.result, nil
}

func skipped(scenario Scenario, reason string) Result {
	return Result{Scenario: report.Scenario{Name: scenario.Name, Status: report.Skipped, Reason: reason}}
}

// A scenarioRun is one call of Run. It has one scenarioEnv, or for guards several in turn.
type scenarioRun struct {
	install  *sandbox.Install
	scenario Scenario
	options  Options

	// mu guards the rest: Pi, the model and each stub call in from their own goroutines.
	mu              sync.Mutex
	trace           *trace
	tally           tally
	result          Result
	tools, commands map[string]bool
}

func (r *scenarioRun) locked(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work()
}

func (r *scenarioRun) stepTimeout() time.Duration {
	return cmp.Or(r.scenario.Timeout, r.options.Timeout)
}

func (r *scenarioRun) conclude() {
	outcome := &r.result.Scenario
	outcome.Trace = r.options.TraceFile
	r.result.Tools, r.result.Commands = slices.Sorted(maps.Keys(r.tools)), slices.Sorted(maps.Keys(r.commands))

	var failures []report.Finding
	outcome.Score, outcome.Reason, failures = r.tally.verdict(r.scenario.Threshold)
	r.result.Findings = append(r.result.Findings, failures...)
	outcome.Status = report.Passed
	if hasError(r.result.Findings) {
		outcome.Status = report.Failed
	}
}

func hasError(findings []report.Finding) bool {
	return slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Severity == report.Error })
}
