package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/report"
)

// A Series verifies the same targets again and again, one run at a time, and repeats only the work that a change affects.
type Series struct {
	pis         *pis
	credentials []string
	// changed are the paths whose effect has not been worked out yet, and finished the jobs whose results hold, by target.
	changed  []string
	finished map[string]*job
}

// Run is the function Run for what these paths affect. The report also has the other packages, as they last were.
// The watcher must close the sandboxes that it has claimed.
func (s *Series) Run(ctx context.Context, options Options, watcher Watcher, changed []string) (Result, error) {
	if s.finished == nil {
		s.finished = map[string]*job{}
	}
	s.changed = append(s.changed, changed...)
	v := newVerifier(options)
	v.watcher, v.series = watcher, s
	if s.pis != nil {
		v.pis, v.pool, v.observed.Credentials = s.pis, s.pis.pool, s.credentials
	}
	result, err := v.verify(ctx)
	for _, j := range v.jobs {
		if j.finished {
			s.finished[j.member.Alone()] = j
		}
	}
	s.pis, s.credentials = v.pis, v.observed.Credentials
	// The toolchain remembers a failure, such as that of a registry which may be back by the next run.
	if v.pis != nil && ctx.Err() == nil && (err != nil || result.Report.Status == report.Errored) {
		s.Close()
		clear(s.finished)
	}
	return result, err
}

// Close releases the Pis.
func (s *Series) Close() {
	if s.pis != nil {
		_ = s.pis.Close()
		s.pis = nil
	}
}

// resume puts the finished jobs that no change affects in the place of their new ones, and those that failed before the others.
func (s *Series) resume(v *verifier) error {
	var paths []string
	for _, j := range v.selected() {
		paths = slices.Concat(paths, []string{cmp.Or(j.member.Root(), j.member.Dir, j.member.File)}, configFiles(v.Config, j.member, j.config))
	}
	if err := v.watcher.Planned(slices.DeleteFunc(paths, func(path string) bool { return path == "" })); err != nil {
		return err
	}
	affected := workspace.Affected(v.members(), s.changed, v.changeSettings)
	for i, j := range v.jobs {
		target := j.member.Alone()
		if old := s.finished[target]; old != nil && j.member.Skip == "" && !slices.Contains(affected, j.member) {
			old.v, old.member, old.unmatchedSkips = v, j.member, nil
			v.jobs[i], v.packings[j.member] = old, old.packing
			continue
		}
		delete(s.finished, target)
		if v.watcher.FailedLast(Piece{Target: target}) {
			j.priority -= len(v.jobs)
		}
	}
	s.changed = nil
	return nil
}
