// Package pipeline plans, packs, installs, inspects and plays
// each package on each Pi, on one bounded pool, and returns the report.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"regexp"
	"runtime"
	"time"

	"github.com/sourcegraph/conc"
	concpool "github.com/sourcegraph/conc/pool"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// Options are the command line's say. A value that is set beats the config's.
type Options struct {
	Targets []string
	Pi      []string
	// Config is the file to read in place of the one beside the target.
	Config string
	// Run selects scenarios by name.
	Run      *regexp.Regexp
	Strict   bool
	Keep     bool
	Offline  bool
	Exercise bool
	Jobs     int
	Timeout  time.Duration
	Node     string
	Live     string
	// TraceDir is where to save each scenario's trace.
	TraceDir string
	// Since is a Git ref and Shard is I/N; they select among the packages.
	Since, Shard string
	// Out is where to write the tarballs if all pass.
	Out string

	// Log and Progress are optional. Progress announces a piece of work, and returns what ends it.
	Log      *slog.Logger
	Progress func(label string) (done func(ok bool))
	// Inspected, if set, is given what each Pi made of each package. Calls may overlap.
	Inspected func(target, pi string, result inspect.Result)
}

// A verifier is the state of one Run.
type verifier struct {
	Options
	monorepo
	pool      *pool
	toolchain *toolchain.Cache
	pis       memo.Map[toolchain.Release, *readyPi]
	repaired  memo.Map[toolchain.Release, *readyPi]
	secrets   mask.Set
	jobs      []*job
	report    report.Report
}

// Run verifies the targets. Its only error is a *report.InputError: whatever
// else goes wrong, the end of ctx included, is in the report.
func Run(ctx context.Context, options Options) (*report.Report, error) {
	started := time.Now()
	v := newVerifier(options)
	defer v.cleanUp(ctx)
	err := v.run(ctx)
	for _, j := range v.jobs {
		err = cmp.Or(err, j.inputError())
	}
	if isInput(err) {
		return nil, err
	}
	v.assemble(cmp.Or(context.Cause(ctx), err))
	v.writeOut(ctx)
	v.report.DurationMS = time.Since(started).Milliseconds()
	return &v.report, nil
}

func newVerifier(options Options) *verifier {
	// Two at least, so that one hang does not hold up everything else.
	options.Jobs = cmp.Or(options.Jobs, max(2, runtime.GOMAXPROCS(0)))
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	if options.Progress == nil {
		options.Progress = func(string) func(bool) { return func(bool) {} }
	}
	return &verifier{Options: options, pool: newPool(options.Jobs)}
}

func (v *verifier) run(ctx context.Context) error {
	if err := v.clearOut(); err != nil {
		return err
	}
	if err := v.plan(ctx); err != nil {
		return err
	}
	if len(v.selected()) == 0 {
		return nil
	}
	if err := v.openToolchain(ctx); err != nil {
		return err
	}
	for _, j := range v.selected() {
		if err := j.resolveNamed(ctx); err != nil {
			return err
		}
	}
	// One package more than there are workers keeps them busy, and bounds the memory.
	packages := concpool.New().WithMaxGoroutines(v.Jobs + 1)
	for _, j := range v.selected() {
		packages.Go(func() { j.verify(ctx) })
	}
	packages.Wait()
	v.noteUnpublished()
	v.screenSiblings()
	return v.loadTogether(ctx)
}

func (v *verifier) openToolchain(ctx context.Context) error {
	if _, err := npm.Find(); err != nil {
		return err
	}
	settings, err := npm.Load(ctx, ".")
	if err != nil {
		return err
	}
	v.secrets.Add(settings.Secrets()...)
	v.toolchain, err = toolchain.Open(toolchain.Options{Node: v.Node, Offline: v.Offline, NPM: settings, Log: v.Log})
	return err
}

// cleanUp closes the sandboxes. After an interrupt it does not wait long: the next run sweeps up the rest.
func (v *verifier) cleanUp(ctx context.Context) {
	const patience = time.Second
	done := make(chan struct{})
	go func() {
		defer close(done)
		var group conc.WaitGroup
		for _, j := range v.allJobs() {
			group.Go(j.close)
		}
		group.Wait()
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(patience):
		}
	}
	if v.toolchain != nil {
		_ = v.toolchain.Close()
	}
}

// assemble turns the jobs into the concluded report. A failure is why the run as a whole has no verdict.
func (v *verifier) assemble(failure error) {
	r := &v.report
	r.Strict, r.Confined = v.Strict, proc.CanConfine() == nil
	if !r.Confined {
		r.Notes = append(r.Notes, "Package code ran with a temporary HOME and was not confined: "+proc.CanConfine().Error()+".")
	}
	if failure != nil {
		r.Status, r.Reason = report.Errored, v.secrets.Text(failure.Error())
	}
	v.reportIdleIgnores()
	for _, j := range v.jobs {
		r.Packages = append(r.Packages, j.result(failure))
	}
	r.Conclude()
}

func isInput(err error) bool {
	_, input := errors.AsType[*report.InputError](err)
	return input
}
