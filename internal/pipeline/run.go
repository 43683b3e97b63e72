package pipeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

var errNotLoaded = errors.New("the package does not load")

// A piRun is the work on one package with one Pi.
type piRun struct {
	job      *job
	release  toolchain.Release
	advisory bool
	pi       *readyPi
	attempt
}

// An attempt is what came of playing a run.
type attempt struct {
	installed *installed
	// install is the shared install as this Pi runs it.
	install     *sandbox.Install
	portability evidence.Portability
	inspection  evidence.Inspection
	baseline    *evidence.Baseline
	// scenarios is nil if none was played.
	scenarios    []evidence.Scenario
	scenarioErrs []error
	// err is why the run has no verdict.
	err error
}

// play does the run from the start. If it is isolated, each Pi process gets its own copy of a new install.
func (r *piRun) play(ctx context.Context, inspector *inspect.Inspector, isolated bool) {
	j := r.job
	if r.err = r.getPi(ctx); r.err != nil {
		return
	}
	try := func(way string) {
		if r.setUp(ctx, way); r.install == nil {
			return
		}
		if isolated {
			r.install = r.install.Unshared()
		}
		r.observe(ctx, inspector)
	}
	way := r.pi.way
	if isolated {
		way += "isolated"
	}
	if try(way); ctx.Err() != nil || !r.mayBePisFault() {
		return
	}
	switch confirmed, err := j.v.pis.confirm(ctx, j.priority, r.release, r.pi); {
	case err != nil:
		r.attempt = attempt{err: err}
	case confirmed != r.pi:
		r.pi = confirmed
		try(way + confirmed.Entry + "rebuilt")
	}
}

// getPi gives the run its Pi, unless it has one.
func (r *piRun) getPi(ctx context.Context) error {
	if r.pi != nil {
		return nil
	}
	ready, err := r.job.v.pis.get(ctx, r.job.priority, r.release)
	if err == nil {
		r.pi = ready
	}
	return err
}

// mayBePisFault reports whether the run went wrong in a way that a damaged Pi could explain.
func (r *piRun) mayBePisFault() bool {
	diedInPi := func(t evidence.Trace) bool {
		return t.Ended != nil && t.Ended.Dead() && !slices.ContainsFunc(t.Errors, func(e evidence.Error) bool { return e.IsFatal() && e.File != "" })
	}
	return r.err != nil || r.install != nil && !r.inspection.Started || slices.ContainsFunc(slices.Concat(r.inspection.Traces, r.inspection.Tour.Traces()), diedInPi)
}

// setUp begins an attempt with the install of that way.
func (r *piRun) setUp(ctx context.Context, way string) {
	r.attempt = attempt{}
	if r.installed, r.err = r.job.install(ctx, r.pi, way); r.err == nil && r.installed.install != nil {
		r.install, r.portability = r.installed.install.For(r.pi.runtime), inspect.Portability(r.installed.install)
	}
}

// observe inspects the install and plays its scenarios. These do not wait to learn that the package loads.
func (r *piRun) observe(ctx context.Context, inspector *inspect.Inspector) {
	j := r.job
	playing, callOff := context.WithCancelCause(ctx)
	defer callOff(nil)
	scenarios := j.config.Playbook
	r.scenarios, r.scenarioErrs = make([]evidence.Scenario, len(scenarios)), make([]error, len(scenarios))
	var group conc.WaitGroup
	for i, s := range scenarios {
		group.Go(func() {
			name := fmt.Sprintf("%q", s.Name)
			if !j.v.watcher.FailedLast(r.piece(name)) {
				j.first.await(playing)
			}
			if r.scenarios[i], r.scenarioErrs[i] = r.playScenario(ctx, playing, i, s); r.scenarioErrs[i] == nil && r.scenarios[i].Skip == "" {
				r.reportEarly(playing, name, evidence.Inspection{Started: true}, r.scenarios[i])
			}
		})
	}
	if j.v.recheck.isSteps() {
		r.err = r.loadForRecheck(ctx, inspector)
	} else {
		r.err = r.inspect(ctx, inspector)
	}
	if r.err == nil && !r.inspection.Started {
		callOff(errNotLoaded)
	}
	r.reportInspectionEarly(ctx, loadPiece)
	// The check is short beside the tour, and mostly done by now.
	if r.err == nil {
		r.err = r.checkAPI(ctx)
		r.reportInspectionEarly(ctx, apiPiece)
	}
	if !j.v.watcher.FailedLast(r.piece(tourPiece)) {
		j.first.release()
	}
	if j.tours() && !j.awaitsSkips() {
		r.tour(ctx, j.exercises())
		r.reportInspectionEarly(ctx, tourPiece)
	}
	j.first.release()
	if group.Wait(); errors.Is(context.Cause(playing), errNotLoaded) {
		r.scenarios, r.scenarioErrs = nil, nil
	}
	if !j.awaitsSkips() {
		r.sumCoverage(ctx, inspector)
	}
}

func (r *piRun) inspect(ctx context.Context, inspector *inspect.Inspector) error {
	_, err := r.job.work(ctx, rankInspect, "inspect", r.release.Version, func() (ok bool, err error) {
		r.inspection, err = inspector.Inspect(ctx, r.install, r.job.timeout())
		return r.inspection.Started, err
	})
	return err
}

func (r *piRun) sumCoverage(ctx context.Context, inspector *inspect.Inspector) {
	r.inspection.Coverage = inspector.Coverage(ctx, r.install.Dir, &r.inspection, r.scenarios)
	r.inspection.Coverage.Selective = r.job.v.Run != nil || r.job.v.recheck.isPart()
}

// playScenario plays one scenario until playing ends. Its companions, which other runs share, depend on ctx alone.
func (r *piRun) playScenario(ctx, playing context.Context, index int, s scenario.Scenario) (played evidence.Scenario, err error) {
	j := r.job
	if played.Name = s.Name; !j.v.selectsScenario(s.Name) {
		played.Skip = "not selected by --run"
		return played, nil
	}
	options, err := r.scenarioOptions(ctx, s)
	if err != nil {
		return played, err
	}
	if options.TraceFile = r.traceFile(index, s.Name); s.Upgrades() {
		if options.Baseline, played.Skip, err = r.baselineFor(ctx); played.Skip != "" || err != nil {
			return played, err
		}
	}
	_, err = j.work(playing, rankScenario, fmt.Sprintf("%q", s.Name), r.release.Version, func() (ok bool, err error) {
		played, err = smoke.Run(playing, r.install, s, options)
		return !played.CutShort && len(played.Misses)+len(rules.FaultKeys(played.Traces)) == 0, err
	})
	return played, err
}

// scenarioOptions installs the scenario's companions.
func (r *piRun) scenarioOptions(ctx context.Context, s scenario.Scenario) (smoke.Options, error) {
	j := r.job
	options := smoke.Options{Timeout: j.timeout(), Live: j.v.Live, Pictures: j.v.Timelines}
	for _, spec := range s.Whole().Companions {
		companion, err := j.companion(ctx, spec, r.pi)
		if err != nil {
			return options, err
		}
		options.Companions = append(options.Companions, companion)
	}
	return options, nil
}

var unfitForFileName = regexp.MustCompile(`[^\pL\pN._]+`)

func slug(name string) string {
	return fmt.Sprintf("%.40s", strings.Trim(unfitForFileName.ReplaceAllString(name, "-"), "-."))
}

func (r *piRun) traceFile(index int, name string) string {
	if r.job.v.TraceDir == "" {
		return ""
	}
	file := fmt.Sprintf("%s-%d-%s.jsonl", slug(r.release.Version), index+1, slug(name))
	return filepath.Join(r.job.v.TraceDir, slug(r.job.tarball.Manifest.Name), file)
}
