package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// A remark is something to know about a package that is not a finding.
type remark struct {
	label string
	about string // the package, where the context does not say
	text  string // not yet plain
	pi    []string
}

// remarks returns what kept a package from a verdict, what was skipped, and
// the scores that say more than the status does. Each is said once, with the
// Pi versions that it holds for unless it holds for all.
func remarks(p report.Package, verbose bool) []remark {
	var all []remark
	said := false
	for _, run := range p.Runs {
		for _, r := range runRemarks(run, verbose) {
			said = said || strings.HasSuffix(r.text, p.Reason)
			i := slices.IndexFunc(all, func(other remark) bool { return other.label == r.label && other.text == r.text })
			if i < 0 {
				i, all = len(all), append(all, r)
			}
			all[i].pi = append(all[i].pi, run.Pi)
		}
	}
	for i := range all {
		if len(all[i].pi) == len(p.Runs) {
			all[i].pi = nil
		}
	}
	if p.Reason != "" && !said {
		all = append(all, remark{label: noVerdict(p.Status), text: p.Reason})
	}
	for _, note := range p.Notes {
		all = append(all, remark{label: "note", text: note})
	}
	return all
}

func runRemarks(run report.Run, verbose bool) []remark {
	var all []remark
	said := false
	for _, s := range run.Scenarios {
		said = said || s.Reason == run.Reason
		name := Plain(s.Name)
		switch {
		case s.Status == report.Skipped || s.Status == report.Errored:
			all = append(all, remark{label: noVerdict(s.Status), text: name + ": " + cmp.Or(s.Reason, "not run")})
		case verbose || s.Usage.Cost > 0 || isPartial(s):
			all = append(all, remark{label: "scenario", text: name + ": " + outcome(s)})
		}
	}
	if run.Reason != "" && !said {
		all = append(all, remark{label: noVerdict(run.Status), text: run.Reason})
	}
	return all
}

// isPartial reports whether a scenario's score tells more than its status and its table of guards do.
func isPartial(s report.Scenario) bool {
	return len(s.Guards) == 0 && s.Score < 1 && (s.Score > 0 || s.Status == report.Passed)
}

func outcome(s report.Scenario) string {
	// Rounding down keeps one miss among hundreds from reading as a full score.
	text := fmt.Sprintf("%s, score %.2f", s.Status, math.Floor(s.Score*100+1e-9)/100)
	if used := usage(s.Usage); used != "" {
		text += ", " + used
	}
	return text
}

// noVerdict labels the reason that comes with a status.
func noVerdict(status report.Status) string {
	switch status {
	case report.Skipped:
		return "skipped"
	case report.Passed:
		return "note"
	default:
		return "could not verify"
	}
}

func (r remark) heading() string {
	if len(r.pi) == 0 {
		return r.label + ":"
	}
	return fmt.Sprintf("%s (Pi %s):", r.label, plainList(r.pi))
}

func (p palette) remarks(all []remark) []string {
	var lines []string
	for _, r := range all {
		text := plainLines(r.text)
		if r.about != "" {
			text[0] = Plain(r.about + ": " + text[0])
		}
		lines = append(lines, p.faint(r.heading())+" "+text[0])
		lines = append(lines, indent(text[1:])...)
	}
	return lines
}

// reportRemarks returns the remarks that concern no single package.
func reportRemarks(r *report.Report, verbose bool) []remark {
	var all []remark
	for _, note := range r.Notes {
		all = append(all, remark{label: "note", text: note})
	}
	if used := usage(r.Usage); used != "" && (verbose || r.Usage.Cost > 0) {
		all = append(all, remark{label: "model", text: used})
	}
	if reason := ownReason(r); reason != "" {
		all = append(all, remark{label: noVerdict(r.Status), text: reason})
	}
	return all
}
