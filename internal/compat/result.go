package compat

import (
	"errors"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// A Result is the answer of piverify compat, in the shape of its JSON.
type Result struct {
	SchemaVersion int    `json:"schemaVersion"`
	Name          string `json:"name"`
	Version       string `json:"version"`
	// Status is Passed when some release passes, Failed when none does, and Errored when the search did not finish.
	Status report.Status `json:"status"`
	Reason string        `json:"reason,omitempty"`
	// Range is the peer range to declare, or "" when there is none to give.
	Range string `json:"range"`
	// Peer is the package on which to declare it.
	Peer  string `json:"peer,omitempty"`
	Edges []Edge `json:"edges"`
	// Findings say why no release passes: they are those of the newest that ran, or else of packing.
	Findings []report.Finding `json:"findings"`
	Releases []Release        `json:"releases"`
}

// An Edge is a pair of neighbouring releases, both run, of which one passes.
type Edge struct {
	Passes string `json:"passes"`
	Fails  string `json:"fails"`
	// Finding is the first that failed the package there.
	Finding report.Finding `json:"finding"`
}

// A PackageFault is a Trial's error for a package that fails before any Pi is involved.
type PackageFault struct{ Findings []report.Finding }

func (*PackageFault) Error() string { return "the package fails before any Pi is involved" }

// Conclude draws the result from what Search returned.
func Conclude(releases []Release, searchErr error) Result {
	result := Result{
		SchemaVersion: report.SchemaVersion, Status: report.Failed,
		Edges: []Edge{}, Findings: []report.Finding{}, Releases: append([]Release{}, releases...),
	}
	if fault, ok := errors.AsType[*PackageFault](searchErr); ok {
		result.Findings = fault.Findings
		return result
	}
	if searchErr != nil {
		result.Status, result.Reason = report.Errored, searchErr.Error()
		return result
	}
	judged := withVerdict(releases)
	if result.Range = peerRange(releases); result.Range != "" {
		result.Status = report.Passed
	} else if len(judged) > 0 {
		result.Findings = judged[len(judged)-1].Findings
	}
	for i := 1; i < len(judged); i++ {
		passes, fails := judged[i-1], judged[i]
		if passes.Status == report.Failed {
			passes, fails = fails, passes
		}
		if passes.Status != fails.Status && len(fails.Findings) > 0 {
			result.Edges = append(result.Edges, Edge{Passes: passes.Pi, Fails: fails.Pi, Finding: fails.Findings[0]})
		}
	}
	return result
}

// ExitCode returns the exit code that the result calls for.
func (r Result) ExitCode() int { return (&report.Report{Status: r.Status}).ExitCode() }

func withVerdict(releases []Release) []Release {
	return slices.DeleteFunc(slices.Clone(releases), func(r Release) bool { return !r.judged() })
}

// Spans cuts releases wherever the status changes.
func Spans(releases []Release) [][]Release {
	var all [][]Release
	start := 0
	for i, release := range releases {
		if i == len(releases)-1 || releases[i+1].Status != release.Status {
			all, start = append(all, releases[start:i+1]), i+1
		}
	}
	return all
}

// peerRange returns the range of the passing releases. Its bounds are releases
// that passed, as a registry may lack some beyond them, and it is open at the
// top when the newest release passes.
func peerRange(releases []Release) string {
	// A release without a verdict does not split a range, but at the top it closes one.
	var alternatives []string
	for _, span := range Spans(withVerdict(releases)) {
		switch first, last := span[0], span[len(span)-1]; {
		case first.Status != report.Passed:
		case last.Pi == releases[len(releases)-1].Pi:
			alternatives = append(alternatives, ">="+first.Pi)
		case first.Pi == last.Pi:
			alternatives = append(alternatives, first.Pi)
		default:
			alternatives = append(alternatives, ">="+first.Pi+" <="+last.Pi)
		}
	}
	return strings.Join(alternatives, " || ")
}
