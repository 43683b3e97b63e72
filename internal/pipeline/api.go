package pipeline

import (
	"context"
	"time"

	"github.com/piverify/piverify/report"
)

// checkAPIAhead checks the tarball against each Pi while it is being installed.
// It takes one Pi at a time, so that the install never waits for it.
func (j *job) checkAPIAhead(ctx context.Context) {
	for _, r := range append([]*piRun{j.first.run}, j.runs...) {
		if r == nil {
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
	newest := r == j.newest() // It has the most of what the package uses.
	return j.v.pool.do(ctx, j.priority, rankInspect, func() error {
		started := time.Now()
		api, notes := j.api.Check(ctx, r.install, inspection.Loaded, newest)
		inspection.API, inspection.Notes = api, append(inspection.Notes, notes...)
		inspection.Phases = append(inspection.Phases, report.Phase{Name: "api", DurationMS: time.Since(started).Milliseconds()})
		return context.Cause(ctx)
	})
}
