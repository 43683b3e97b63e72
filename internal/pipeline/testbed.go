package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

// A Testbed is one package, installed for one Pi, in which an author's tests open sessions. Several may be open at once.
type Testbed struct {
	run *piRun
	// mu guards the run's install and inspection.
	mu       sync.Mutex
	isolated bool
}

// A Failure is the fault of the package, or the miss of an expectation, that fails a test.
type Failure struct{ Findings []report.Finding }

func (f *Failure) Error() string { return f.Findings[0].Message }

// OpenTestbed installs the one package of the targets for the newest of its Pis.
// The processes that name the same test run pack and install it once. The caller must close the Testbed.
func OpenTestbed(ctx context.Context, options Options, testRun string) (*Testbed, error) {
	options.Baseline = "false"
	v := newVerifier(options)
	v.testRun, v.watcher = testRun, sharing{testRun: testRun}
	j, err := v.planOne(ctx, "a test opens")
	if err == nil {
		j.config.Playbook, j.started = nil, true
		err = j.installOnly(ctx, func() []*piRun { return []*piRun{j.newest()} })
	}
	if err == nil && (len(j.runs) == 0 || j.runs[0].install == nil) {
		result := v.gather(nil)
		result.decide()
		err = fmt.Errorf("the package cannot be installed\n  fix: run `piverify %s` to see why", j.member.Alone())
		if found := result.Report.Packages[slices.Index(v.jobs, j)].Findings; len(found) > 0 {
			err = &Failure{found}
		}
	}
	if err != nil {
		v.cleanUp(ctx)
		return nil, err
	}
	return &Testbed{run: j.runs[0]}, nil
}

// Close removes the sandbox.
func (t *Testbed) Close(ctx context.Context) { t.run.job.v.cleanUp(ctx) }

// World returns the config's world, or nil.
func (t *Testbed) World() *scenario.Shared { return t.run.job.config.World }

// Dir returns the package's folder in the checkout, or "" if it has none.
func (t *Testbed) Dir() string { return t.run.job.member.Dir }

// Version returns Pi's.
func (t *Testbed) Version() string { return t.run.release.Version }

// install gives each session a copy of its own once one has written into the installed folder.
func (t *Testbed) install(ctx context.Context) (*sandbox.Install, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.run; !t.isolated && r.install.Changed() {
		fresh, err := r.job.install(ctx, r.pi, r.pi.way+"isolated")
		if err != nil || fresh.install == nil {
			return nil, cmp.Or(err, errors.New("the package cannot be installed again"))
		}
		r.install, t.isolated = fresh.install.For(r.pi.runtime).Unshared(), true
	}
	return t.run.install, nil
}

// A TestSession is one Pi of a test. Its methods must be called one at a time.
type TestSession struct {
	*smoke.Session
	bed      *Testbed
	scenario scenario.Scenario
	// ended has the processes that have ended, which tell what ran in them.
	ended evidence.Traces
}

// Begin sets up the world of a scenario. The caller must close the session.
func (t *Testbed) Begin(ctx context.Context, s scenario.Scenario) (*TestSession, error) {
	install, err := t.install(ctx)
	if err != nil {
		return nil, err
	}
	options, err := t.run.scenarioOptions(ctx, s)
	if err != nil {
		return nil, err
	}
	session, err := smoke.Begin(ctx, install, s, options)
	return &TestSession{Session: session, bed: t, scenario: s}, err
}

// Play plays steps, and returns what was seen in them. The error is a *Failure where a playbook would fail.
func (s *TestSession) Play(ctx context.Context, steps []scenario.Step) (json.RawMessage, error) {
	if (scenario.Scenario{Steps: steps}).Upgrades() {
		return nil, &report.InputError{Message: "a test has no baseline to upgrade from", Fix: "write this as a scenario of piverify.yaml."}
	}
	return s.judge(s.Session.Play(ctx, steps))
}

// Close ends Pi, and is Play for its shutdown.
func (s *TestSession) Close() (json.RawMessage, error) { return s.judge(s.Session.Close()) }

func (s *TestSession) judge(part smoke.Part, err error) (json.RawMessage, error) {
	s.ended = append(s.ended, slicex.Filter(part.Traces, func(t evidence.Trace) bool { return t.Ended != nil })...)
	if err != nil || len(part.Misses)+len(rules.FaultKeys(part.Traces)) == 0 {
		return part.Seen, err
	}
	part.Name = "the test"
	// The rules on the tarball have their say in a verification.
	ofTarball := failures(s.bed.run.judgeAlone(evidence.Inspection{Started: true}))
	found := slicex.Filter(failures(s.bed.run.judgeAlone(evidence.Inspection{Started: true}, part.Scenario)), func(f report.Finding) bool {
		return !slices.ContainsFunc(ofTarball, func(other report.Finding) bool { return other.Message == f.Message })
	})
	// A miss has no line in a test, so it gets that of what the package threw.
	thrown := slicex.First(part.Traces.Errors(), func(e evidence.Error) bool {
		return e.Line > 0 && e.Went != evidence.Caught && e.Went != evidence.Noticed
	})
	for i := range found {
		if f := &found[i]; f.File == s.scenario.File {
			f.File, f.Line, f.Source = thrown.File, thrown.Line, ""
		}
	}
	if len(found) == 0 {
		return part.Seen, nil
	}
	return part.Seen, &Failure{found}
}
