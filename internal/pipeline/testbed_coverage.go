package pipeline

import (
	"context"
	"maps"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// AddCoverage adds what ran in a closed session to what has run in the test run, and passes the report on it all to write.
// The key names the file that write replaces. No other process writes it meanwhile.
func (s *TestSession) AddCoverage(ctx context.Context, key string, write func(*report.Report) error) error {
	r := s.bed.run
	seen, err := s.bed.coverage(ctx, s.ended)
	if err != nil {
		return err
	}
	shelf, err := sandbox.OpenShelf(ctx, "coverage", key)
	if err != nil {
		return err
	}
	defer shelf.Close()
	stamp := r.job.v.testRun + r.job.tarball.Integrity
	earlier := map[string][]evidence.Function{}
	maps.Copy(earlier, decodeKept[map[string][]evidence.Function](shelf.Read(stamp)))
	for file, functions := range seen.Coverage.Functions {
		earlier[file] = evidence.AddFunctions(earlier[file], functions...)
	}
	seen.Coverage.Functions, seen.Coverage.Measured = earlier, len(earlier) > 0
	if err := shelf.Write(stamp, earlier); err != nil {
		return err
	}
	return write(r.judgeAlone(seen))
}

// coverage inspects the package once, which finds the files that no test loads too.
func (t *Testbed) coverage(ctx context.Context, ended evidence.Traces) (seen evidence.Inspection, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r, j := t.run, t.run.job
	if j.inspector == nil {
		inspector := inspect.NewInspector(j.tarball, j.member.Dir, &j.contents)
		if r.inspection, err = inspector.Inspect(ctx, r.install, j.timeout()); err != nil {
			return seen, err
		}
		j.inspector = inspector
	}
	seen = evidence.Inspection{Started: r.inspection.Started, Loaded: r.inspection.Loaded, Imports: r.inspection.Imports}
	seen.Coverage = j.inspector.Coverage(ctx, r.install.Dir, &seen, []evidence.Scenario{{Traces: ended}})
	return seen, nil
}
