// Package pipeline schedules the packing, installing and observing of each package on
// each Pi, on one bounded pool. It hands the evidence to the rules and the verdict.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc"
	concpool "github.com/sourcegraph/conc/pool"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

// Options are those of the package piverify, which describes them.
type Options struct {
	Targets, Pi          []string
	Config               string
	Run                  *regexp.Regexp
	Strict, Keep         bool
	Offline, NoCache     bool
	NoTour, Exercise     bool
	Explore              time.Duration
	Seed                 uint64
	Jobs                 int
	Timeout              time.Duration
	Node, Live, TraceDir string
	Since, Shard, Out    string
	Timelines            bool
	Baseline             string
	Known, Only          string
	Log                  *slog.Logger
	Progress             func(label string) (done func(ok bool))
}

func (o Options) check() error {
	switch provider, model, _ := strings.Cut(o.Live, "/"); {
	case o.Jobs < 0:
		return &report.InputError{Message: fmt.Sprintf("--jobs %d would run nothing", o.Jobs), Fix: "give 1 or more."}
	case o.NoTour && o.Exercise:
		return &report.InputError{Message: "--exercise is a tour, and --no-tour leaves that out", Fix: "give one of the two."}
	case o.Explore < 0:
		return &report.InputError{Message: fmt.Sprintf("--explore %s allows no time", o.Explore), Fix: "give a duration such as 10m."}
	case o.Explore > 0 && (o.NoTour || o.Run != nil && !o.Exercise):
		return &report.InputError{Message: "--explore goes on from the tour, which --no-tour and --run leave out", Fix: "give one of the two."}
	case o.Only != "" && (o.Run != nil || o.NoTour || o.Explore > 0 || o.Known+o.Since+o.Shard+o.Out != ""):
		return &report.InputError{
			Message: "--only chooses what runs and gives no full verdict, so it goes with none of --run, --no-tour, --explore, --known, --since, --shard and --out",
			Fix:     "use those in a run of their own.",
		}
	case o.Timeout < 0:
		return &report.InputError{Message: fmt.Sprintf("--timeout %s allows no time", o.Timeout), Fix: "give a duration such as 60s."}
	case o.Live != "" && (provider == "" || model == ""):
		return &report.InputError{Message: fmt.Sprintf("--live %q is not PROVIDER/MODEL", o.Live), Fix: "name both, as in --live openai/gpt-5."}
	}
	return nil
}

// A Result is a report, and what it was decided from. Secrets are hidden only in the report.
type Result struct {
	Report   *report.Report
	Evidence *evidence.Set
	Policy   verdict.Policy
}

func (r *Result) decide() { r.Report = verdict.Decide(r.Evidence, rules.Check(r.Evidence), r.Policy) }

// A verifier is the state of one Run.
type verifier struct {
	Options
	pool     *pool
	pis      *pis
	configs  *configs
	shard    workspace.Shard
	resolver *sibling.Resolver
	jobs     []*job
	// packings has every member of the jobs' monorepos, since any may be needed as a sibling.
	packings map[*workspace.Member]*packing
	orders   memo.Map[*workspace.Workspace, []*workspace.Member]
	// checkout is held alone by a pack that runs scripts, since those rewrite manifests and clear shared folders.
	checkout sync.RWMutex
	// observed is the evidence that belongs to no one package.
	observed evidence.Set
	// known is the report whose findings fail nothing, or nil.
	known *report.Report
	// recheck is set by --only.
	recheck *recheck
	// cachesPasses is false for the commands that need more of a run than its evidence.
	cachesPasses bool
	// draft is set by RunDraft.
	draft *config.File
	// testRun is the same in the processes of one test run, which share their packing and installing. Otherwise it is "".
	testRun string
	// series is nil for a single run.
	series  *Series
	watcher Watcher
}

// Run verifies the targets. Its only error is a *report.InputError: whatever
// else goes wrong, the end of ctx included, is in the report.
func Run(ctx context.Context, options Options) (Result, error) {
	v := newVerifier(options)
	defer v.cleanUp(ctx)
	v.cachesPasses = true
	return v.verify(ctx)
}

func (v *verifier) verify(ctx context.Context) (Result, error) {
	started := time.Now()
	err := v.run(ctx)
	for _, j := range v.jobs {
		err = cmp.Or(err, j.inputError())
	}
	result := v.gather(cmp.Or(context.Cause(ctx), err))
	if mistake, is := errors.AsType[*report.InputError](err); is {
		var secrets mask.Set
		secrets.Add(result.Evidence.Secrets()...)
		return Result{}, rewrite.Strings(mistake, secrets.Text)
	}
	result.decide()
	if err := v.checkPlayed(result); err != nil {
		return Result{}, err
	}
	if v.Out != "" {
		// What came of the gate is evidence too, and a failure to write must not pass.
		if err := v.writeOut(ctx, result.Report); err != nil {
			return Result{}, err
		}
		result.decide()
	}
	v.keepRechecks(ctx, result)
	v.keepPasses(result)
	result.Report.DurationMS = time.Since(started).Milliseconds()
	return result, nil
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
	return &verifier{Options: options, watcher: unwatched{}, pool: newPool(options.Jobs), packings: map[*workspace.Member]*packing{}}
}

func (v *verifier) run(ctx context.Context) error {
	if err := v.planWithOut(ctx); err != nil {
		return err
	}
	if err := v.planRecheck(ctx); err != nil {
		return err
	}
	if v.series != nil {
		if err := v.series.resume(v); err != nil {
			return err
		}
	}
	if len(v.selected()) == 0 {
		return nil
	}
	if err := v.openToolchain(ctx); err != nil {
		return err
	}
	pending := slices.DeleteFunc(v.selected(), func(j *job) bool { return j.finished })
	slices.SortStableFunc(pending, func(a, b *job) int { return cmp.Compare(a.priority, b.priority) })
	for _, j := range pending {
		if err := j.resolveNamed(ctx); err != nil {
			return err
		}
	}
	// One package more than there are workers keeps them busy, and bounds the memory.
	packages := concpool.New().WithMaxGoroutines(v.Jobs + 1)
	for _, j := range pending {
		packages.Go(func() { j.verify(ctx) })
	}
	packages.Wait()
	v.checkSkips(ctx)
	v.noteUnpublished()
	return v.loadTogether(ctx)
}

func (v *verifier) openToolchain(ctx context.Context) error {
	if _, err := npm.Find(); err != nil || v.pis != nil {
		return err
	}
	settings, err := npm.Load(ctx, ".")
	if err != nil {
		return err
	}
	v.observed.Credentials = settings.Secrets()
	cache, err := toolchain.Open(toolchain.Options{Node: v.Node, Offline: v.Offline, NPM: settings, Log: v.Log})
	if err == nil {
		v.pis = &pis{Cache: cache, pool: v.pool}
	}
	return err
}

// cleanUp closes the sandboxes. After an interrupt it does not wait long: the next run sweeps up the rest.
func (v *verifier) cleanUp(ctx context.Context) {
	const patience = time.Second
	done := make(chan struct{})
	go func() {
		defer close(done)
		var group conc.WaitGroup
		for _, p := range v.packings {
			group.Go(p.close)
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
	if v.pis != nil {
		_ = v.pis.Close()
	}
}

func (v *verifier) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(v.observed.Notes, note) {
		v.observed.Notes = append(v.observed.Notes, note)
	}
}

func isInput(err error) bool {
	_, input := errors.AsType[*report.InputError](err)
	return input
}
