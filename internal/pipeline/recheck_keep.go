package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

const (
	// rechecksFormat changes when what is kept would no longer be read rightly.
	rechecksFormat = "1"
	// maxKept bounds each list, of which the oldest items go.
	maxKept = 500
)

// keptRechecks is what recent runs of one package have left for --only.
type keptRechecks struct {
	Name     string
	Rechecks []recheck
	// Full has the findings of the runs without --only, and Unplayed those that they would have had with no tour and no scenario.
	Full, Unplayed []report.Finding
}

// expected returns the finding of a recheck, and the others that it will meet on the way.
// A fault in its own steps is not among those, since that could keep the steps from their end.
func (k keptRechecks) expected(c *recheck) []report.Finding {
	others := slices.Concat(k.Unplayed, slicex.Filter(k.Full, func(f report.Finding) bool { return c.Whole || f.Severity == report.Warning }))
	return append(slicex.Filter(others, func(f report.Finding) bool { return f.ID != c.Finding.ID }), c.Finding)
}

func (p *packing) recheckShelf(ctx context.Context) (*sandbox.Shelf, error) {
	return sandbox.OpenShelf(ctx, "rechecks", cmp.Or(p.member.Dir, p.member.Spec, fsx.Real(p.member.File)))
}

// keptRechecks returns the zero value if they are missing or damaged.
func (p *packing) keptRechecks(ctx context.Context) keptRechecks {
	shelf, err := p.recheckShelf(ctx)
	if err != nil {
		return keptRechecks{}
	}
	defer shelf.Close()
	return decodeKept[keptRechecks](shelf.Read(rechecksFormat))
}

// keepRechecks notes how to look for each finding again.
func (v *verifier) keepRechecks(ctx context.Context, result Result) {
	hasFindings := func(p report.Package) bool { return len(p.Findings) > 0 }
	if len(result.Report.Findings) == 0 && !slices.ContainsFunc(result.Report.Packages, hasFindings) {
		return
	}
	found, unplayed := rules.Check(result.Evidence), withNothingPlayed(result)
	for i, j := range v.jobs {
		fresh := keptRechecks{Name: result.Report.Packages[i].Name, Full: findingsOf(result.Report, i), Unplayed: findingsOf(unplayed, i)}
		for _, f := range fresh.Full {
			fresh.Rechecks = append(fresh.Rechecks, v.recheckOf(f, result.Evidence.Packages[i], found, fresh.Unplayed))
		}
		if v.Only != "" {
			fresh.Full, fresh.Unplayed = nil, nil // What a recheck has met stays news to the next.
		}
		if err := j.keep(ctx, fresh); err != nil && ctx.Err() == nil {
			v.Log.Warn("--only will not know the findings of this run", "cause", err)
		}
	}
}

// findingsOf returns those of the package at an index, with the top-level ones that concern it.
func findingsOf(r *report.Report, index int) []report.Finding {
	p := r.Packages[index]
	return slices.Concat(p.Findings, slicex.Filter(r.Findings, func(f report.Finding) bool { return slices.Contains(f.Packages, p.Name) }))
}

// withNothingPlayed returns the report that a run would have had with no tour, no scenario and no baseline.
func withNothingPlayed(result Result) *report.Report {
	set := *result.Evidence
	set.Packages = slicex.Map(set.Packages, func(whole *evidence.Package) *evidence.Package {
		p := *whole
		p.LeftOut = slices.Concat(p.LeftOut, []evidence.Kind{evidence.OfTour, evidence.OfScenarios})
		p.Runs = slicex.Map(p.Runs, func(whole *evidence.Run) *evidence.Run {
			r := *whole
			r.Tour, r.Scenarios, r.Baseline, r.Coverage = evidence.Tour{}, nil, nil, evidence.Coverage{Selective: true}
			return &r
		})
		return &p
	})
	result.Evidence, result.Policy.Known, result.Policy.Only, result.Policy.Source = &set, nil, "", false
	result.decide()
	return result.Report
}

func (v *verifier) recheckOf(f report.Finding, p *evidence.Package, found []rules.Diagnostic, unplayed []report.Finding) recheck {
	f.Known = false
	c := recheck{Finding: f, Baseline: v.Baseline, Seed: v.Seed, Exercise: v.Exercise}
	if config.IsPath(c.Baseline) {
		c.Baseline = fsx.Real(c.Baseline)
	}
	run := &evidence.Run{}
	for _, r := range p.Runs {
		// A finding of no one Pi is either in the tarball, where any will do, or in what all of them did together.
		if slices.Contains(f.Pi, r.Pi) && r.Advisory == f.Advisory || len(f.Pi) == 0 && !r.Advisory && !slices.Contains(rules.Needs(f.Rule), evidence.OfLoad) {
			run = r
		}
	}
	c.Pi, c.API = cmp.Or(run.Path, run.Pi), len(run.API.Mismatches)+len(run.API.Changes) > 0 || run.Pi == ""
	d := slicex.First(found, func(d rules.Diagnostic) bool { return d.ID == f.ID && slices.Contains(d.Pi, run.Pi) })
	switch {
	case slices.ContainsFunc(unplayed, func(other report.Finding) bool { return other.ID == f.ID }):
	case d.Steps != nil && d.Steps.Result == evidence.Confirmed:
		c.Steps = d.Steps
	case d.Scenario > 0:
		c.Scenario = run.Scenarios[d.Scenario-1].Name
	default:
		c.Whole = true
	}
	return c
}

// keep puts what a run has left before what the earlier ones did.
func (p *packing) keep(ctx context.Context, fresh keptRechecks) error {
	if len(fresh.Rechecks) == 0 {
		return nil
	}
	shelf, err := p.recheckShelf(ctx)
	if err != nil {
		return err
	}
	defer shelf.Close()
	old, id := decodeKept[keptRechecks](shelf.Read(rechecksFormat)), func(f report.Finding) string { return f.ID }
	fresh.Rechecks = latest(fresh.Rechecks, old.Rechecks, func(c recheck) string { return c.Finding.ID })
	fresh.Full, fresh.Unplayed = latest(fresh.Full, old.Full, id), latest(fresh.Unplayed, old.Unplayed, id)
	return shelf.Write(rechecksFormat, fresh)
}

func latest[T any](fresh, old []T, id func(T) string) []T {
	ids := slicex.Map(fresh, id)
	all := slices.Concat(fresh, slicex.Filter(old, func(item T) bool { return !slices.Contains(ids, id(item)) }))
	return all[:min(len(all), max(maxKept, len(fresh)))]
}
