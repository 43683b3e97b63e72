package pipeline

import (
	"context"
	"slices"
	"sync"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

// The pieces that are no scenario.
const (
	loadPiece = "the life cycle"
	tourPiece = "the tour"
	apiPiece  = "the API check"
)

func (r *piRun) piece(name string) Piece { return Piece{r.job.member.Alone(), r.release.Version, name} }

// A headStart holds back the rest of a job's work until one run has a first result, so that it has the machine to itself.
type headStart struct {
	run     *piRun
	over    chan struct{}
	release func()
}

// runFirst chooses the newest Pi that failed last, or else the newest required one. In a single run nothing waits.
func (j *job) runFirst() headStart {
	over := make(chan struct{})
	h := headStart{run: j.newest(), over: over, release: sync.OnceFunc(func() { close(over) })}
	if !j.v.watcher.WantsEarly() || h.run == nil {
		h.release()
	}
	for _, r := range j.runs {
		if !r.advisory && j.v.watcher.FailedLast(r.piece("")) {
			h.run = r
		}
	}
	return h
}

func (h headStart) await(ctx context.Context) {
	select {
	case <-h.over:
	case <-ctx.Done():
	}
}

// reportEarly gives the Watcher the errors of one piece before the run is over.
func (r *piRun) reportEarly(ctx context.Context, name string, seen evidence.Inspection, scenarios ...evidence.Scenario) {
	j := r.job
	if !j.v.watcher.WantsEarly() || ctx.Err() != nil {
		return
	}
	j.v.watcher.ReportEarly(r.piece(name), j.member.Name+": "+name+" on Pi "+r.release.Version, failures(r.judgeAlone(seen, scenarios...)))
}

// judgeAlone returns the report on one piece of a run.
func (r *piRun) judgeAlone(seen evidence.Inspection, scenarios ...evidence.Scenario) *report.Report {
	j := r.job
	pkg := j.identity()
	pkg.Runs = []*evidence.Run{{Pi: r.release.Version, Advisory: r.advisory, Installed: true, Inspection: seen, Scenarios: scenarios}}
	pkg = localized(pkg, j.packing, j.tarball.Manifest.Name)
	pkg.Contents, pkg.Authored = j.contents, inspect.Authored(j.member.Dir, j.authoredFiles()...)
	result := Result{
		Evidence: &evidence.Set{Packages: []*evidence.Package{pkg}, Credentials: slices.Concat(j.v.observed.Credentials, j.credentials)},
		Policy:   verdict.Policy{Packages: map[string]verdict.Settings{pkg.Target: {Rules: j.config.Rules, Ignore: j.config.Ignore}}, Known: j.v.known},
	}
	result.decide()
	return result.Report
}

// failures returns the errors of a report on one package.
func failures(r *report.Report) []report.Finding {
	return slices.DeleteFunc(r.Packages[0].Findings, func(f report.Finding) bool { return !f.Fails(false) })
}

func (r *piRun) reportInspectionEarly(ctx context.Context, name string) {
	if r.err == nil {
		r.reportEarly(ctx, name, r.inspection)
	}
}
