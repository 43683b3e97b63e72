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

// A piece is a part of one run of a package that can fail by itself.
type piece struct{ target, pi, name string }

// The pieces that are no scenario.
const (
	loadPiece = "the life cycle"
	tourPiece = "the tour"
	apiPiece  = "the API check"
)

// failedLast reports whether a piece had errors when it last ran. An empty field matches any.
func (w *Watcher) failedLast(p piece) bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for failed := range w.failed {
		if failed.target == p.target && (p.pi == "" || failed.pi == p.pi) && (p.name == "" || failed.name == p.name) {
			return true
		}
	}
	return false
}

func (r *run) piece(name string) piece { return piece{r.job.member.Alone(), r.release.Version, name} }

// A lead is the run whose first result the rest of a job's work waits for, so that it has the machine to itself.
type lead struct {
	run     *run
	over    chan struct{}
	release func()
}

// newLead takes the newest Pi that failed last, or else the newest required one. With no Watcher, nothing waits.
func (j *job) newLead() lead {
	l := lead{run: j.newest(), over: make(chan struct{})}
	if l.release = sync.OnceFunc(func() { close(l.over) }); j.v.watcher == nil || l.run == nil {
		l.release()
	}
	for _, r := range j.runs {
		if !r.advisory && j.v.watcher.failedLast(r.piece("")) {
			l.run = r
		}
	}
	return l
}

func (l lead) await(ctx context.Context) {
	select {
	case <-l.over:
	case <-ctx.Done():
	}
}

// tell shows the errors of one piece before the run is over. The report may yet put their cause in their place.
func (r *run) tell(ctx context.Context, name string, seen evidence.Inspection, scenarios ...evidence.Scenario) {
	j, w := r.job, r.job.v.watcher
	if w == nil || ctx.Err() != nil {
		return
	}
	pkg := j.identity()
	pkg.Runs = []*evidence.Run{{Pi: r.release.Version, Advisory: r.advisory, Installed: true, Inspection: seen, Scenarios: scenarios}}
	pkg = localized(pkg, j.packing, j.tarball.Manifest.Name)
	pkg.Contents, pkg.Authored = j.contents, inspect.Authored(j.member.Dir, j.authoredFiles()...)
	result := Result{
		Evidence: &evidence.Set{Packages: []*evidence.Package{pkg}, Credentials: slices.Concat(j.v.observed.Credentials, j.credentials)},
		Policy:   verdict.Policy{Packages: map[string]verdict.Settings{pkg.Target: {Rules: j.config.Rules, Ignore: j.config.Ignore}}},
	}
	result.decide()
	failures := slices.DeleteFunc(result.Report.Packages[0].Findings, func(f report.Finding) bool { return !f.Fails(false) })

	w.mu.Lock()
	defer w.mu.Unlock()
	fresh := slices.DeleteFunc(slices.Clone(failures), func(f report.Finding) bool {
		return slices.ContainsFunc(w.shown, func(shown report.Finding) bool {
			return shown.File == f.File && shown.Line == f.Line && shown.Message == f.Message
		})
	})
	if p := r.piece(name); len(fresh) > 0 {
		w.failed[p], w.shown, w.told = true, append(w.shown, fresh...), true
	} else if len(failures) > 0 || !w.failed[p] && w.told {
		return
	} else {
		delete(w.failed, p)
		w.told = true
	}
	w.Early(j.member.Name+": "+name+" on Pi "+r.release.Version, fresh)
}

func (r *run) tellInspection(ctx context.Context, name string) {
	if r.err == nil {
		r.tell(ctx, name, r.inspection)
	}
}
