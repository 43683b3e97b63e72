package pipeline

import (
	"context"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// checkAPIAhead checks the tarball against each Pi while it is being installed.
// It takes one Pi at a time, so that the install never waits for it.
func (j *job) checkAPIAhead(ctx context.Context) {
	for _, r := range append([]*piRun{j.first.run}, j.runs...) {
		if r == nil || j.v.recheck.skipsAPI() {
			continue
		} else if r != j.first.run {
			j.first.await(ctx)
		}
		// The run meets any error again.
		if ready, err := j.v.pis.get(ctx, j.priority, r.release); err == nil {
			_ = j.v.pool.do(ctx, j.priority, rankInspect, func() error { j.api.CheckAhead(ctx, ready.runtime); return nil })
		}
	}
}

// checkAPI adds the comparison with Pi's declarations to the run's inspection.
func (r *piRun) checkAPI(ctx context.Context) error {
	j, inspection := r.job, &r.inspection
	// The newest Pi has the most of what the package uses.
	seekNeed := r == j.newest() && !j.v.recheck.isPart()
	return j.v.pool.do(ctx, j.priority, rankInspect, func() error {
		started := time.Now()
		api, notes := evidence.API{Partial: true}, []string(nil)
		if !j.v.recheck.skipsAPI() {
			api, notes = j.api.Check(ctx, r.install, inspection.Loaded, seekNeed)
		}
		inspection.API, inspection.Notes = api, append(inspection.Notes, notes...)
		inspection.API.Changes = j.api.Changes(ctx, r.install.Runtime, inspection)
		inspection.Phases = append(inspection.Phases, report.Phase{Name: "api", DurationMS: time.Since(started).Milliseconds()})
		return context.Cause(ctx)
	})
}
