package report

import (
	"cmp"
	"slices"
)

// Conclude sums up: it merges the findings, adds the usage, and gives each run, each
// package and the report the worst status of its parts. A status of Errored or Skipped
// that is already set stands, except that a fault outranks a failure to verify.
func (r *Report) Conclude() {
	r.SchemaVersion = SchemaVersion
	r.Findings, r.Ignored = Merge(r.Findings), Merge(r.Ignored)
	r.Packages = append([]Package{}, r.Packages...)
	r.Usage = Usage{}
	failed := anyFails(r.Findings, r.Strict)
	for i := range r.Packages {
		p := &r.Packages[i]
		p.conclude(r.Strict)
		failed = failed || p.Status == Failed
		if p.Status == Errored {
			r.Status, r.Reason = Errored, cmp.Or(r.Reason, p.Reason)
		}
		for _, run := range p.Runs {
			for _, s := range run.Scenarios {
				r.Usage = r.Usage.Plus(s.Usage)
			}
		}
	}
	r.Status = settle(r.Status, failed)
}

// ExitCode returns the exit code that the concluded report calls for.
func (r *Report) ExitCode() int {
	switch r.Status {
	case Passed, Skipped:
		return 0
	case Failed:
		return 1
	default:
		return 3
	}
}

func (p *Package) conclude(strict bool) {
	p.Findings, p.Ignored = Merge(p.Findings), Merge(p.Ignored)
	p.Runs = append([]Run{}, p.Runs...)
	failed := anyFails(p.Findings, strict)
	for i := range p.Runs {
		run := &p.Runs[i]
		run.conclude(p.Findings, strict)
		failed = failed || run.Status == Failed && !run.Advisory
		if run.Status == Errored && !run.Advisory {
			p.Status, p.Reason = Errored, cmp.Or(p.Reason, run.Reason)
		}
	}
	p.Status = settle(p.Status, failed)
}

func (r *Run) conclude(findings []Finding, strict bool) {
	r.Scenarios = append([]Scenario{}, r.Scenarios...)
	failed := r.Stages.Install == Failed || r.Stages.Load == Failed || r.Stages.Checks == Failed
	for _, s := range r.Scenarios {
		failed = failed || s.Status == Failed
		if s.Status == Errored {
			r.Status, r.Reason = Errored, cmp.Or(r.Reason, s.Reason)
		}
	}
	r.Status = settle(r.Status, failed || slices.ContainsFunc(findings, func(f Finding) bool {
		return f.counts(strict) && (len(f.Pi) == 0 || slices.Contains(f.Pi, r.Pi))
	}))
}

func anyFails(findings []Finding, strict bool) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Fails(strict) })
}

func settle(current Status, failed bool) Status {
	switch {
	case failed:
		return Failed
	case current == Errored || current == Skipped:
		return current
	}
	return Passed
}
