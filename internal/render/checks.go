package render

import (
	"slices"

	"github.com/piverify/piverify/report"
)

// A check is a part of a verification that a CI system shows as one test.
type check struct {
	name     string
	status   report.Status
	reason   string
	advisory bool
	findings []report.Finding
	// ignored findings are shown, and have no say in the status.
	ignored    []report.Finding
	durationMS int64
}

// tarballCheck holds what belongs to none of a package's runs.
func tarballCheck(p report.Package) check {
	c := check{name: "tarball", status: report.Passed}
	for _, f := range p.Findings {
		if !slices.ContainsFunc(p.Runs, func(run report.Run) bool { return slices.Contains(f.Pi, run.Pi) }) {
			c.findings = append(c.findings, f)
		}
	}
	inRun := slices.ContainsFunc(p.Runs, func(run report.Run) bool { return run.Status == report.Errored && !run.Advisory })
	if p.Status == report.Skipped || (p.Status == report.Errored && !inRun) {
		c.status, c.reason = p.Status, p.Reason
	}
	return c
}

// runChecks returns a run's three stages and its scenarios, each with its findings.
func runChecks(p report.Package, run report.Run) []check {
	checks := []check{
		{name: "install", status: run.Stages.Install},
		{name: "load", status: run.Stages.Load},
		{name: "checks", status: run.Stages.Checks},
	}
	// A finding that no scenario claims belongs to the stage where the run stopped.
	stopped := slices.IndexFunc(checks, func(c check) bool { return c.status != report.Passed })
	if stopped < 0 {
		stopped = len(checks) - 1
	}
	checks[stopped].reason = run.Reason
	stages := len(checks)
	for _, s := range run.Scenarios {
		checks = append(checks, check{name: "smoke: " + s.Name, status: s.Status, reason: s.Reason, durationMS: s.DurationMS})
	}
	if run.Status == report.Errored && !slices.ContainsFunc(checks, func(c check) bool { return c.status == report.Errored }) {
		checks[stopped].status = report.Errored
	}
	for _, f := range p.Findings {
		if !slices.Contains(f.Pi, run.Pi) {
			continue
		}
		owner := stopped
		if i := scenarioOf(f, run.Scenarios); i >= 0 {
			owner = stages + i
		}
		checks[owner].findings = append(checks[owner].findings, f)
	}
	for i := range checks {
		c := &checks[i]
		c.advisory = run.Advisory
		if c.status == report.Failed && c.reason == "" {
			c.reason = "see the other failures of " + packageName(p)
		}
	}
	return checks
}

// scenarioOf returns the index of the scenario that a finding is about, or -1.
func scenarioOf(f report.Finding, scenarios []report.Scenario) int {
	return slices.IndexFunc(scenarios, func(s report.Scenario) bool {
		return s.Status == report.Failed && f.Rule == report.SmokeFailed &&
			(s.Name == f.Name || slices.ContainsFunc(s.Guards, func(g report.Guard) bool { return g.Name == f.Name }))
	})
}

// reportChecks holds what belongs to no package. Readers take a file without tests for a broken one.
func reportChecks(r *report.Report) []check {
	var checks []check
	if len(r.Findings) > 0 {
		checks = append(checks, check{name: "packages together", status: report.Passed, findings: r.Findings})
	}
	checks = append(checks, ignoredChecks(r.Ignored)...)
	switch reason := ownReason(r); {
	case r.Status == report.Errored && (reason != "" || len(r.Packages) == 0):
		checks = append(checks, check{name: "verify", status: report.Errored, reason: r.Reason})
	case len(r.Packages) == 0:
		checks = append(checks, check{name: "verify", status: report.Skipped, reason: r.Reason})
	}
	return checks
}
