package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	concpool "github.com/sourcegraph/conc/pool"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/play"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// A recheck is the least work that showed one finding, which --only does again.
// With no Steps and no Scenario, it is the checks that use nothing of the package's, or else the Whole run.
type recheck struct {
	Finding report.Finding
	// Pi is the spec of one that has the finding, or "" if it takes all.
	Pi       string
	Steps    *evidence.Repeat
	Scenario string
	Whole    bool
	// API says that the check of Pi's API had found something, which may be the cause.
	API bool
	// Baseline, Seed and Exercise are the flags of that run.
	Baseline string
	Seed     uint64
	Exercise bool
}

// isPart reports whether there is a recheck that leaves out the tour.
func (c *recheck) isPart() bool { return c != nil && !c.Whole }

// isSteps reports whether there is a recheck that needs nothing but Pi's life cycle and some steps.
func (c *recheck) isSteps() bool { return c != nil && (c.Steps != nil || c.Scenario != "") }

func (c *recheck) skipsAPI() bool { return c.isPart() && !c.API }

// planRecheck narrows the plan to what --only needs.
func (v *verifier) planRecheck(ctx context.Context) error {
	if v.Only == "" {
		return nil
	}
	var jobs []*job
	known := &report.Report{}
	for _, j := range v.selected() {
		kept := j.keptRechecks(ctx)
		i := slices.IndexFunc(kept.Rechecks, func(c recheck) bool { return c.Finding.ID == v.Only })
		if i < 0 {
			continue
		}
		v.recheck, jobs = &kept.Rechecks[i], append(jobs, j)
		expected := kept.expected(v.recheck)
		own := slicex.Filter(expected, func(f report.Finding) bool { return len(f.Packages) == 0 })
		known.Packages = append(known.Packages, report.Package{Name: kept.Name, Findings: own})
		known.Findings = report.Merge(append(known.Findings, slicex.Filter(expected, func(f report.Finding) bool { return len(f.Packages) > 0 })...))
	}
	switch c := v.recheck; {
	case c == nil:
		return &report.InputError{
			Message: fmt.Sprintf("--only %s is no finding of a recent run of this package on this machine", v.Only),
			Fix:     "run piverify without --only, and take an id from its report.",
		}
	case len(jobs) < len(c.Finding.Packages):
		return &report.InputError{Message: "the finding " + v.Only + " is between " + evidence.List(c.Finding.Packages), Fix: "name them all, or their monorepo."}
	case c.Whole && c.Exercise && !v.Exercise:
		return &report.InputError{Message: "the finding " + v.Only + " needs a tour with real effects", Fix: "add --exercise."}
	}
	v.jobs, v.known = jobs, known
	return v.applyRecheck(v.recheck)
}

func (v *verifier) applyRecheck(c *recheck) error {
	if len(v.Pi) == 0 && c.Pi != "" {
		v.Pi = []string{c.Pi}
	}
	if v.Baseline, v.Seed = cmp.Or(v.Baseline, c.Baseline), cmp.Or(v.Seed, c.Seed); c.Whole {
		return nil
	}
	upgrades := false
	for _, j := range v.jobs {
		j.config.Playbook = slicex.Filter(j.config.Playbook, func(s scenario.Scenario) bool { return s.Name == c.Scenario })
		upgrades = upgrades || slices.ContainsFunc(j.config.Playbook, scenario.Scenario.Upgrades)
		if c.Scenario != "" && len(j.config.Playbook) == 0 {
			return &report.InputError{Message: fmt.Sprintf("the finding %s is of the scenario %q, which is gone", v.Only, c.Scenario), Fix: "run piverify without --only."}
		}
	}
	if v.NoTour, v.Exercise = true, false; !upgrades {
		v.Baseline = "false"
	}
	if c.Scenario != "" {
		v.Run = regexp.MustCompile("^" + regexp.QuoteMeta(c.Scenario) + "$") // A scenario that is then skipped is no pass.
	}
	return nil
}

// loadForRecheck has one Pi go through its life cycle, while another plays the steps of the recheck if it has any.
func (r *piRun) loadForRecheck(ctx context.Context, inspector *inspect.Inspector) error {
	j, steps := r.job, r.job.v.recheck.Steps
	var traces evidence.Traces
	group := concpool.New().WithErrors().WithFirstError()
	group.Go(func() error {
		_, err := j.work(ctx, rankInspect, "load", r.release.Version, func() (bool, error) {
			seen, err := inspector.Load(ctx, r.install, j.timeout())
			r.inspection = *cmp.Or(seen, &evidence.Inspection{})
			return r.inspection.Started, err
		})
		return err
	})
	if steps == nil {
		return group.Wait()
	}
	options, err := r.tourOptions(ctx)
	if err == nil {
		_, err = j.work(ctx, rankInspect, "the finding's steps", r.release.Version, func() (ok bool, err error) {
			traces, err = play.Repeat(ctx, r.installedRelease(), options, steps)
			return true, err
		})
	}
	if err = cmp.Or(group.Wait(), err); err == nil && r.inspection.HasCodeToRun() {
		r.inspection.Tour = play.AsTour(&r.inspection, steps, traces)
	}
	return err
}
