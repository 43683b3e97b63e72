package pipeline

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/memo"
)

// A job is the work on one package that the report lists.
type job struct {
	installer
	runs  []*piRun
	notes []string
	api   *inspect.APIChecker
	// baselines and baselineParcels have at most one each.
	baselines       memo.Map[struct{}, *baseline]
	baselineParcels memo.Map[struct{}, Parcel]
	// inspector is kept only for a tour that waits for the skips to be checked.
	inspector      *inspect.Inspector
	unmatchedSkips []evidence.Skip
	// deferred says that the package is skipped only in this run, and unchanged that --since did that.
	deferred, unchanged bool
	// grouped says that it was loaded beside every other package of its monorepo.
	grouped bool
	// started says that the job had its turn, and err why it has no verdict.
	started bool
	err     error
	// finished says that it ran to its end, so a Series may keep its results.
	finished bool
	first    headStart
	// pass has the key of the job's result as far as that is known. cached says that its runs are those of an earlier pass.
	pass   pass
	cached bool
}

func (j *job) verify(ctx context.Context) {
	// background is work that is started early, and that the runs would otherwise do.
	var background conc.WaitGroup
	defer background.Wait()
	j.started = true
	defer func() { j.finished = ctx.Err() == nil && j.inspector == nil && j.inputError() == nil }()
	j.err = guarded(func() error {
		if err := j.claim(ctx); err != nil {
			return err
		}
		for _, r := range j.runs {
			background.Go(func() { _, _ = j.v.pis.get(ctx, j.priority, r.release) }) // The run meets any error again.
		}
		if err := j.prepare(ctx); err != nil || !j.canInstall() {
			j.runs = nil
			return err
		}
		if err := j.resolveDefault(ctx); err != nil {
			return err
		}
		inspector := inspect.NewInspector(j.tarball, j.member.Dir, &j.contents)
		if !j.reusePass(ctx) {
			j.observe(ctx, inspector)
			j.completePass(ctx)
		}
		if j.v.recheck.isSteps() {
			return nil
		}
		if j.tryOtherInstalls(ctx, inspector); j.awaitsSkips() {
			j.inspector = inspector
		}
		return nil
	})
}

// observe does all the work that a pass holds.
func (j *job) observe(ctx context.Context, inspector *inspect.Inspector) {
	j.first, j.api = j.runFirst(), inspector.APIChecker(j.v.pis.Cache, j.slot, j.timeout())
	var background conc.WaitGroup
	defer func() {
		j.first.release()
		background.Wait()
		// These hold parsed code, which is the bulk of a job's memory.
		j.api = nil
		j.baselines.Clear()
	}()
	background.Go(func() {
		_ = j.v.pool.do(ctx, j.priority, rankInstall, func() error { inspector.ReadAhead(); return nil }) // A failure costs only time.
	})
	background.Go(func() { j.checkAPIAhead(ctx) })
	if j.baselineSpec() != "" && j.newest() != nil {
		background.Go(func() { j.first.await(ctx); _, _ = j.baseline(ctx) }) // The comparison meets any error again.
	}
	j.runAll(ctx, inspector)
	j.replayCorpus(ctx)
	if !j.v.recheck.isSteps() {
		j.tryBins(ctx)
		j.compareWithBaseline(ctx)
	}
}

// runAll runs every version. They share installs, which is sound as long as
// the package writes nothing there; those that it wrote to are run again, isolated.
func (j *job) runAll(ctx context.Context, inspector *inspect.Inspector) {
	// A live scenario costs money and an exercise has real effects, so neither may need a second run.
	isolated := j.exercises() || j.v.Live != "" && slices.ContainsFunc(j.config.Playbook, func(s scenario.Scenario) bool { return s.Live != nil })
	each(j.runs, func(r *piRun) {
		if r == j.first.run {
			defer j.first.release()
		} else {
			j.first.await(ctx)
		}
		r.play(ctx, inspector, isolated)
	})
	if isolated || ctx.Err() != nil {
		return
	}
	var changed memo.Map[*installed, bool]
	again := slices.DeleteFunc(slices.Clone(j.runs), func(r *piRun) bool {
		written, _ := changed.Get(ctx, r.installed, func() (bool, error) { return r.install != nil && r.installed.install.Changed(), nil })
		return !written
	})
	if len(again) > 0 {
		j.notes = append(j.notes, "The package writes into its own installed folder, which an update replaces. It was run again with a fresh copy for each Pi process.")
		each(again, func(r *piRun) { r.play(ctx, inspector, true) })
	}
}

// installOnly installs the package for the runs that choose returns, and verifies nothing.
// A package that cannot be installed is left with no run.
func (j *job) installOnly(ctx context.Context, choose func() []*piRun) error {
	err := j.resolveNamed(ctx)
	if err == nil {
		err = j.prepare(ctx)
	}
	if err != nil || !j.canInstall() {
		j.runs = nil
		return err
	}
	if err := j.resolveDefault(ctx); err != nil {
		return err
	}
	j.runs = choose()
	for _, r := range j.runs {
		if err := r.getPi(ctx); err != nil {
			return err
		}
		if r.setUp(ctx, r.pi.way); r.err != nil {
			return r.err
		}
	}
	return nil
}

// inputError returns a mistake of the caller's that showed only once the work had begun.
func (j *job) inputError() error {
	errs := []error{j.err}
	for _, r := range j.runs {
		errs = append(append(errs, r.err), r.scenarioErrs...)
	}
	if i := slices.IndexFunc(errs, isInput); i >= 0 {
		return errs[i]
	}
	return nil
}
