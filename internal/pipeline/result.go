package pipeline

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/report"
)

// result returns the job as the report shows it. A failure is why the run as a whole ended early.
func (j *job) result(failure error) report.Package {
	member := j.member
	p := report.Package{Name: member.Name, Version: member.Version, Target: member.Alone(), Phases: j.phases}
	if member.Dir != "" {
		p.Dir = member.Target
	}
	switch {
	case member.Skip != "":
		return report.Package{Name: p.Name, Version: p.Version, Dir: p.Dir, Target: p.Target, Status: report.Skipped, Reason: member.Skip}
	case !j.started:
		p.Status, p.Reason = report.Errored, failure.Error()
	case j.err != nil:
		p.Status, p.Reason = report.Errored, j.err.Error()
	}
	if t := j.tarball; t != nil {
		p.Name, p.Version = t.Manifest.Name, t.Manifest.Version
		p.Tarball = &report.Tarball{Integrity: t.Integrity, Size: t.Size, Files: t.Files}
		p.Notes = slices.Clone(t.Notes)
	}
	p.Findings = j.judge(j.findings, j.stoppedByTarball())
	if j.started && j.err == nil {
		general := slices.Clone(p.Findings)
		for _, r := range j.runs {
			findings := r.findings(general)
			p.Findings = append(p.Findings, findings...)
			p.Runs = append(p.Runs, r.result(slices.Concat(general, findings)))
		}
		p.Unreached = j.unreached()
	}
	p.Notes = append(p.Notes, j.notes...)
	j.present(&p)
	return p
}

// stoppedByTarball reports whether the job got no tarball to install, for a reason that its findings give.
func (j *job) stoppedByTarball() bool {
	return j.started && j.err == nil && (j.tarball == nil || j.siblings.Blocked)
}

// stopped reports whether a fault of the package kept the run from checking it.
func (r *run) stopped() bool { return r.err == nil && !r.inspected.Loaded }

// findings returns the run's findings, less what the general ones and its own already explain.
func (r *run) findings(general []report.Finding) []report.Finding {
	found := slices.Clone(r.inspected.Findings)
	if r.installed != nil && r.installed.finding != nil && !slices.ContainsFunc(general, preventsInstall) {
		found = append(found, *r.installed.finding)
	}
	found = r.job.judge(found, r.stopped() && !slices.ContainsFunc(general, isError))
	for _, scenario := range r.scenarios {
		found = append(found, slices.DeleteFunc(r.job.judge(scenario.Findings, false), r.inspected.Explains)...)
	}
	for i := range found {
		found[i].Pi, found[i].Advisory = []string{r.release.Version}, r.advisory
	}
	for _, note := range r.inspected.Notes {
		r.job.addNote(note)
	}
	return found
}

func preventsInstall(f report.Finding) bool { return f.Rule == report.LocalDependency && isError(f) }

func (r *run) result(findings []report.Finding) report.Run {
	result := report.Run{
		Pi: r.release.Version, Advisory: r.advisory, Stages: r.stages(findings),
		Inventory: r.inspected.Inventory, Open: r.inspected.Open,
	}
	if r.pi != nil {
		result.Node, result.Resolved, result.Phases = r.pi.NodeVersion, r.pi.Resolved, []report.Phase{r.pi.phase}
	}
	if r.installed != nil {
		result.Phases = slices.Concat(result.Phases, []report.Phase{r.installed.phase}, r.inspected.Phases)
	}
	if r.err != nil {
		result.Status, result.Reason = report.Errored, r.err.Error()
	}
	for i, scenario := range r.job.config.Playbook.Scenarios {
		outcome := report.Scenario{Name: scenario.Name, Status: report.Skipped, Reason: "Pi did not load the package"}
		if i < len(r.scenarios) {
			if outcome = r.scenarios[i].Scenario; r.scenarios[i].err != nil {
				outcome = report.Scenario{Name: scenario.Name, Status: report.Errored, Reason: r.scenarios[i].err.Error(), Usage: outcome.Usage}
			}
		}
		result.Scenarios = append(result.Scenarios, outcome)
	}
	return result
}

func (r *run) stages(findings []report.Finding) report.Stages {
	stages := report.Stages{Install: report.Passed, Load: report.Skipped, Checks: report.Skipped}
	stop := report.Failed
	if r.err != nil {
		stop = report.Errored
	}
	switch {
	case r.install == nil:
		stages.Install = stop
	case !r.inspected.Loaded:
		stages.Load = stop
	case r.err != nil || slices.ContainsFunc(findings, func(f report.Finding) bool {
		return f.Rule != report.SmokeFailed && (isError(f) || r.job.v.Strict)
	}):
		stages.Load, stages.Checks = report.Passed, stop
	default:
		stages.Load, stages.Checks = report.Passed, report.Passed
	}
	return stages
}

// unreached lists what loaded on some Pi and ran on none.
func (j *job) unreached() report.Unreached {
	var all, called report.Unreached
	for _, r := range j.runs {
		inventory := cmp.Or(r.inspected.Inventory, &report.Inventory{})
		all = join(all, report.Unreached{Tools: inventory.Tools, Commands: inventory.Commands, Terminal: len(inventory.Extensions) > 0})
		called = join(called, report.Unreached{Tools: r.inspected.CalledTools, Commands: r.inspected.CalledCommands, Terminal: r.inspected.Terminal})
		for _, s := range r.scenarios {
			called = join(called, report.Unreached{Tools: s.Tools, Commands: s.Commands, Terminal: s.Terminal})
		}
	}
	return report.Unreached{Tools: without(all.Tools, called.Tools), Commands: without(all.Commands, called.Commands), Terminal: all.Terminal && !called.Terminal}
}

func join(a, b report.Unreached) report.Unreached {
	return report.Unreached{Tools: slices.Concat(a.Tools, b.Tools), Commands: slices.Concat(a.Commands, b.Commands), Terminal: a.Terminal || b.Terminal}
}

func without(names, these []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(these, name) })
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return slices.Compact(names)
}
