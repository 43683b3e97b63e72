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
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

var errNotLoaded = errors.New("the package does not load")

// A run is the work on one package with one Pi.
type run struct {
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
	install   *sandbox.Install
	inspected inspect.Result
	scenarios []played
	// err is why the run has no verdict.
	err error
}

// played is what came of one scenario.
type played struct {
	smoke.Result
	err error
}

// play does the run from the start. If it is to be apart, each Pi process gets its own copy of a new install.
func (r *run) play(ctx context.Context, apart bool) {
	var err error
	if r.pi == nil {
		if r.pi, err = r.job.pi(ctx, r.release); err != nil {
			r.pi, r.err = nil, err
			return
		}
	}
	way := r.pi.way
	if apart {
		way += "apart"
	}
	r.try(ctx, way, apart)
	if ctx.Err() != nil || !r.mayBePisFault() {
		return
	}
	switch confirmed, err := r.job.confirm(ctx, r.release, r.pi); {
	case err != nil:
		r.attempt = attempt{err: err}
	case confirmed != r.pi:
		r.pi = confirmed
		r.try(ctx, way+confirmed.Entry+"rebuilt", apart)
	}
}

// mayBePisFault reports whether the run went wrong in a way that a damaged Pi could explain.
func (r *run) mayBePisFault() bool {
	return r.err != nil || r.install != nil && !r.inspected.Loaded ||
		slices.ContainsFunc(r.inspected.Findings, func(f report.Finding) bool { return f.Rule == report.Crash && f.File == "" })
}

func (r *run) try(ctx context.Context, way string, apart bool) {
	r.attempt = attempt{}
	if r.installed, r.err = r.job.install(ctx, r.job.tarball, r.pi, way); r.err != nil || r.installed.install == nil {
		return
	}
	if r.install = r.installed.install.For(r.pi.runtime); apart {
		r.install = r.install.Unshared()
	}
	// Scenarios do not wait to learn that the package loads. If it does not, they are called off.
	playing, callOff := context.WithCancelCause(ctx)
	defer callOff(nil)
	scenarios := r.job.config.Playbook.Scenarios
	r.scenarios = make([]played, len(scenarios))
	var group conc.WaitGroup
	for i, scenario := range scenarios {
		group.Go(func() { r.scenarios[i] = r.scenario(ctx, playing, i, scenario) })
	}
	if r.err = r.inspect(ctx); r.err == nil && !r.inspected.Loaded {
		callOff(errNotLoaded)
	}
	group.Wait()
	if errors.Is(context.Cause(playing), errNotLoaded) {
		r.scenarios = nil
	}
}

func (r *run) inspect(ctx context.Context) error {
	j := r.job
	options := inspect.Options{Timeout: j.timeout(), Exercise: j.v.Exercise || j.config.Exercise.On, Skip: j.config.Exercise.Skip}
	_, err := j.work(ctx, stageInspect, "inspect", r.release.Version, func() (ok bool, err error) {
		r.inspected, err = j.inspector.Run(ctx, r.install, options)
		return !slices.ContainsFunc(r.inspected.Findings, isError), err
	})
	if err == nil && j.v.Inspected != nil {
		j.v.Inspected(j.member.Target, r.release.Version, r.inspected)
	}
	return err
}

// scenario plays one scenario until playing ends. Its companions, which other runs share, depend on ctx alone.
func (r *run) scenario(ctx, playing context.Context, index int, scenario smoke.Scenario) (result played) {
	j := r.job
	if j.v.Run != nil && !j.v.Run.MatchString(scenario.Name) {
		result.Scenario = report.Scenario{Name: scenario.Name, Status: report.Skipped, Reason: "not selected by --run"}
		return result
	}
	options := smoke.Options{Timeout: j.timeout(), Live: j.v.Live, TraceFile: r.traceFile(index, scenario.Name)}
	for _, spec := range scenario.Companions {
		companion, err := r.companion(ctx, spec)
		if err != nil {
			return played{err: err}
		}
		options.Companions = append(options.Companions, companion)
	}
	phase, err := j.work(playing, stageScenario, fmt.Sprintf("%q", scenario.Name), r.release.Version, func() (ok bool, err error) {
		result.Result, err = smoke.Run(playing, r.install, scenario, options)
		return result.Scenario.Status != report.Failed, err
	})
	result.Scenario.DurationMS, result.err = phase.DurationMS, err
	return result
}

var unfitForFileName = regexp.MustCompile(`[^\pL\pN._]+`)

func (r *run) traceFile(index int, scenario string) string {
	if r.job.v.TraceDir == "" {
		return ""
	}
	slug := func(name string) string {
		return fmt.Sprintf("%.40s", strings.Trim(unfitForFileName.ReplaceAllString(name, "-"), "-."))
	}
	file := fmt.Sprintf("%s-%d-%s.jsonl", slug(r.release.Version), index+1, slug(scenario))
	return filepath.Join(r.job.v.TraceDir, slug(r.job.tarball.Manifest.Name), file)
}

func isError(finding report.Finding) bool { return finding.Severity == report.Error }
