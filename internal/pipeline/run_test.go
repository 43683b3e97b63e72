package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/compat"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/monorepo/gate"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

func wantEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// loadedJobs plans a monorepo, and has each package load on these Pis.
func loadedJobs(t *testing.T, options Options, versions ...string) []*job {
	t.Helper()
	enterMonorepo(t, nil)
	jobs := planned(t, options).selected()
	for _, j := range jobs {
		j.started, j.tarball = true, &pack.Tarball{Manifest: j.member.Manifest}
		for _, version := range versions {
			loaded := attempt{install: &sandbox.Install{Name: j.member.Name}, inspection: evidence.Inspection{Started: true}}
			j.runs = append(j.runs, &piRun{job: j, release: toolchain.Release{Version: version}, attempt: loaded})
		}
	}
	return jobs
}

func TestARunThatCannotBeginPassesNothingAndShutsTheGate(t *testing.T) {
	interrupted, interrupt := context.WithCancelCause(t.Context())
	interrupt(errors.New("interrupted"))
	for cause, ctx := range map[string]context.Context{"npm is not on PATH": t.Context(), "interrupted": interrupted} {
		t.Run(cause, func(t *testing.T) {
			enterMonorepo(t, testtree.Files{"out/" + gate.ListFile: listOf("old.tgz", ""), "out/old.tgz": ""})
			t.Setenv("PATH", "")
			result, err := Run(ctx, Options{Out: "out"})
			if err != nil || result.Report.ExitCode() != 3 || !strings.Contains(result.Report.Reason, cause) {
				t.Fatalf("got %+v, %v", result.Report, err)
			}
			statuses := map[string]report.Status{}
			for _, p := range result.Report.Packages {
				statuses[p.Name] = p.Status
			}
			wantEqual(t, map[string]report.Status{"pi-a": report.Errored, "pi-b": report.Errored, "kit": report.Skipped}, statuses)
			if left, err := os.ReadDir("out"); len(left) > 0 || err != nil {
				t.Errorf("the gate has %v: %v", left, err)
			}
		})
	}
}

func TestOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	enterMonorepo(t, nil)
	for want, options := range map[string]Options{
		"would run nothing": {Jobs: -1}, "allows no time": {Timeout: -1}, "PROVIDER/MODEL": {Live: "openai/"}, "is a file": {Out: "other.yaml"},
	} {
		if _, err := Run(t.Context(), options); !isInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mistake with %q", err, want)
		}
	}
}

func TestRunsAreInOrderAndRequiredBeatsAdvisory(t *testing.T) {
	j := &job{}
	j.addRuns([]toolchain.Release{{Version: "1.10.0"}, {Version: "1.9.0"}}, true)
	j.addRuns([]toolchain.Release{{Version: "1.9.0"}, {Version: "0.74.2"}}, false)
	j.addRuns([]toolchain.Release{{Version: "0.74.2"}}, true)
	var got []string
	for _, r := range j.runs {
		got = append(got, fmt.Sprint(r.release.Version, " ", r.advisory))
	}
	wantEqual(t, []string{"0.74.2 false", "1.9.0 false", "1.10.0 true"}, got)
}

func TestPiIsSuspectedUnlessThePackageIsSeenToKillIt(t *testing.T) {
	ended := func(end evidence.End, thrown ...evidence.Error) attempt {
		return attempt{install: &sandbox.Install{}, inspection: evidence.Inspection{Started: true, Traces: evidence.Traces{{Ended: &evidence.Process{End: end}, Errors: thrown}}}}
	}
	for name, c := range map[string]struct {
		attempt   attempt
		suspected bool
	}{
		"it exited":               {ended(evidence.Exited), false},
		"the package threw":       {ended(evidence.Died, evidence.Error{Went: evidence.Uncaught, File: "a.ts"}), false},
		"the install had a fault": {attempt{}, false},
		"something else threw":    {ended(evidence.Died, evidence.Error{Went: evidence.Uncaught}), true},
		"only a hook threw":       {ended(evidence.Died, evidence.Error{Origin: evidence.Hook, File: "a.ts"}), true},
		"it did not start":        {attempt{install: &sandbox.Install{}}, true},
		"there was trouble":       {attempt{err: os.ErrPermission}, true},
	} {
		if got := (&piRun{attempt: c.attempt}).mayBePisFault(); got != c.suspected {
			t.Errorf("%s: suspected is %t", name, got)
		}
	}
}

func TestATraceStaysInItsFolder(t *testing.T) {
	r := loadedJobs(t, Options{Targets: []string{"a"}, TraceDir: "traces"}, "1.10.0")[0].runs[0]
	r.job.tarball.Manifest.Name = "@acme/pi-a"
	wantEqual(t, filepath.FromSlash("traces/acme-pi-a/1.10.0-3-café-x.jsonl"), r.traceFile(2, "../../café: x?"))
}

func TestScenariosThatWereNotPlayedSayWhy(t *testing.T) {
	j := loadedJobs(t, Options{Targets: []string{"b"}}, "0.74.2", "1.10.0")[0]
	j.runs[1].scenarios, j.runs[1].scenarioErrs = []evidence.Scenario{{Name: "greets"}}, []error{errors.New("no model")}
	runs := j.evidence(nil).Runs
	wantEqual(t, []evidence.Scenario{{Name: "greets", Skip: "Pi did not load the package"}}, runs[0].Scenarios)
	wantEqual(t, []evidence.Scenario{{Name: "greets", Trouble: "no model"}}, runs[1].Scenarios)
}

func TestAMistakeThatShowsLateIsNotTrouble(t *testing.T) {
	mistake := &report.InputError{Message: "no such tool"}
	r := &piRun{attempt: attempt{err: os.ErrPermission}}
	j := &job{runs: []*piRun{r}}
	if err := j.inputError(); err != nil {
		t.Errorf("with trouble alone: %v", err)
	}
	if r.scenarioErrs = []error{nil, mistake}; !errors.Is(j.inputError(), mistake) {
		t.Errorf("with a mistake: %v", j.inputError())
	}
}

func TestWhichPackagesAreLoadedTogether(t *testing.T) {
	for name, c := range map[string]struct {
		change func(a, b *job)
		want   []string
	}{
		"both load":                 {func(_, _ *job) {}, []string{"0.74.2", "1.10.0"}},
		"one needs a newer Pi":      {func(a, _ *job) { a.runs[0].inspection.Started = false }, []string{"1.10.0"}},
		"one is in another shard":   {func(a, _ *job) { a.deferred, a.runs[0].inspection.Started = true, false }, []string{"0.74.2", "1.10.0"}},
		"one does not install":      {func(a, _ *job) { a.runs[1].install = nil }, []string{"0.74.2"}},
		"one has trouble":           {func(a, _ *job) { a.err = os.ErrPermission }, nil},
		"they are the same package": {func(a, b *job) { a.runs[0].install = b.runs[0].install }, []string{"1.10.0"}},
		"one has changed":           {func(a, _ *job) { a.unchanged = true }, []string{"0.74.2", "1.10.0"}},
		"neither has changed":       {func(a, b *job) { a.unchanged, b.unchanged = true, true }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			jobs := loadedJobs(t, Options{}, "0.74.2", "1.10.0")
			c.change(jobs[0], jobs[1])
			var got []string
			for _, group := range loadGroups(jobs, false) {
				wantEqual(t, 2, len(group.runs))
				got = append(got, group.runs[0].release.Version)
			}
			slices.Sort(got)
			wantEqual(t, c.want, got)
		})
	}
}

func TestCompatTakesOnePackage(t *testing.T) {
	enterMonorepo(t, nil)
	if _, err := Compat(t.Context(), Options{}); !isInput(err) || !strings.Contains(err.Error(), "the target has 2") {
		t.Errorf("got %v", err)
	}
}

func TestCompatWithoutNPMNamesNoRange(t *testing.T) {
	enterMonorepo(t, nil)
	t.Setenv("PATH", "")
	result, err := Compat(t.Context(), Options{Targets: []string{"a"}})
	if err != nil || result.ExitCode() != 3 || result.Range != "" || !strings.Contains(result.Reason, "npm is not on PATH") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestEachReleaseGetsItsOwnFailuresAndThePackages(t *testing.T) {
	runs := []report.Run{{Pi: "0.74.2", Status: report.Failed}, {Pi: "1.10.0", Status: report.Failed}}
	everywhere := report.Finding{Rule: report.SecretPacked}
	wantEqual(t, []compat.Release{
		{Pi: "0.74.2", Status: report.Failed, Findings: []report.Finding{everywhere, {Rule: report.Crash, Pi: []string{"0.74.2"}}}},
		{Pi: "1.10.0", Status: report.Failed, Findings: []report.Finding{everywhere}},
	}, releasesOf(runs, []report.Finding{everywhere, {Rule: report.Crash, Pi: []string{"0.74.2", "0.85.1"}}}))
}
