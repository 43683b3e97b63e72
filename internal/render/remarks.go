package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

const (
	obstacleLabel = "could not verify"
	scenarioLabel = "scenario"
)

// firstUnderItsName is the first Pi under its present name on npm, which nearly every package needs.
const firstUnderItsName = "0.74.0"

// A remark is something to know about a package that is not a finding.
type remark struct {
	label string
	about []string // the packages, where the context does not say
	text  string   // not yet plain
	// general is the text without what sets it apart from others of its cause. Empty means the text itself.
	general string
	pi      []string
}

// of returns the remark as it is said away from its package.
func (r remark) of(p report.Package) remark {
	r.about, r.general = []string{packageName(p)}, anonymous(cmp.Or(r.general, r.text), p)
	return r
}

// keys are for groupAlike. The machine's trouble is one cause, whichever Pi versions it stopped.
func (r remark) keys() (exact, general string) {
	heading := r.label
	if r.about != nil && r.label != obstacleLabel {
		heading = r.heading()
	}
	return heading + r.text, heading + cmp.Or(r.general, r.text)
}

// mergeRemarks says each cause once, with all of its packages and Pi versions.
func mergeRemarks(all []remark) []remark {
	var merged []remark
	for _, group := range groupAlike(all, remark.keys) {
		r := group[0]
		for _, other := range group[1:] {
			if other.text != group[0].text {
				r.text = cmp.Or(r.general, r.text)
			}
			r.about, r.pi = union(r.about, other.about), union(r.pi, other.pi)
		}
		if slices.ContainsFunc(group, func(other remark) bool { return other.pi == nil }) {
			r.pi = nil
		}
		merged = append(merged, r)
	}
	return merged
}

func union(a, b []string) []string {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(s string) bool { return slices.Contains(a, s) }))
}

// remarks returns what kept a package from a verdict, what was skipped or ignored, and
// the scores that say more than the status does. Each is said once, with the
// Pi versions that it holds for unless it holds for all.
func remarks(p report.Package, verbose bool) []remark {
	var all []remark
	for _, run := range p.Runs {
		all = append(all, runRemarks(run, verbose)...)
	}
	said := slices.ContainsFunc(all, func(r remark) bool { return strings.HasSuffix(r.text, p.Reason) })
	all = mergeRemarks(all)
	for i := range all {
		if len(all[i].pi) == len(p.Runs) {
			all[i].pi = nil
		}
	}
	if p.Reason != "" && !said {
		all = append(all, remark{label: noVerdict(p.Status), text: p.Reason})
	}
	all = slices.Concat(all, newerRemarks(p), ignoredRemarks(p.Ignored), goneRemarks(p.Gone))
	if need := p.NeedsPi; need != nil && (verbose || need.Version != firstUnderItsName) {
		all = append(all, remark{label: "note", text: need.String(), general: "needs Pi ≥ " + need.Version})
	}
	for _, note := range p.Notes {
		all = append(all, remark{label: "note", text: note})
	}
	return all
}

func runRemarks(run report.Run, verbose bool) []remark {
	var all []remark
	add := func(label, subject, text string) {
		r := remark{label: label, text: subject + text, pi: []string{run.Pi}}
		if label == obstacleLabel {
			r.general = strings.ReplaceAll(text, run.Pi, "<version>")
		}
		all = append(all, r)
	}
	said := false
	for _, s := range run.Scenarios {
		said = said || s.Reason == run.Reason
		switch subject := Plain(s.Name) + ": "; {
		case s.Status == report.Skipped || s.Status == report.Errored:
			add(noVerdict(s.Status), subject, cmp.Or(s.Reason, "not run"))
		case verbose || s.Usage.Cost > 0 || s.Repeat.Times > 0 || isPartial(s):
			add(scenarioLabel, subject, outcome(s))
		}
	}
	if run.Reason != "" && !said {
		add(noVerdict(run.Status), "", run.Reason)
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
	if s.Repeat.Times > 0 {
		text += fmt.Sprintf(", %d of %d plays passed", s.Repeat.Passed, s.Repeat.Times)
	}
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
		return obstacleLabel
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
		if len(r.about) == 1 {
			text[0] = Plain(r.about[0] + ": " + text[0])
		} else if len(r.about) > 1 {
			text = append(text, hanging(p.faint("in "+count(len(r.about), "package")+":")+" ", wrapList(r.about))...)
		}
		lines = append(lines, p.faint(r.heading())+" "+text[0])
		lines = append(lines, indent(text[1:])...)
	}
	return lines
}

// reportRemarks returns the remarks that concern no single package.
func reportRemarks(r *report.Report, verbose bool) []remark {
	all := append(ignoredRemarks(r.Ignored), goneRemarks(r.Gone)...)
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
