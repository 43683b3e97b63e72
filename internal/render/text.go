package render

import (
	"slices"

	"github.com/piverify/piverify/report"
)

// A page lays a report out for a terminal.
type page struct {
	palette
	Options
}

// text ends with the verdict, where a reader's eye rests. Among several
// packages, one with nothing of its own to show gets only its row in the closing table.
func text(r *report.Report, opts Options) (string, error) {
	pg := page{newPalette(opts.Color), opts}
	d := newDigest(r, opts.Verbose)
	several := len(d.packages) > 1
	var groups [][]string
	var closing []remark
	for _, e := range d.packages {
		if !several || opts.Verbose || needsSection(e) {
			groups = append(groups, pg.section(e, several))
			continue
		}
		if b := e.Baseline; b != nil {
			closing = append(closing, remark{label: "since " + Plain(b.Version), text: baselineSummary(b)}.of(e.Package))
		}
		for _, r := range e.remarks {
			closing = append(closing, r.of(e.Package))
		}
	}
	for _, s := range d.findings {
		groups = append(groups, pg.sharedFinding(s))
	}
	groups = append(groups, pg.findings(r.Findings)...)
	groups = append(groups, pg.ignored(r.Ignored)...)
	closing = append(closing, d.remarks...)
	if several {
		m := newMatrix(r)
		groups = append(groups, indent(pg.overview(m)))
		closing = slices.Concat(closing, coverageTotal(m.packages), unreachedTotal(m.packages, opts.Verbose))
	}
	closing = slices.Concat(closing, d.skipped, reportRemarks(r, opts.Verbose))
	groups = append(groups, indent(pg.remarks(closing)), pg.conclusion(r))
	return joinLines(paragraphs(groups...)), nil
}

func needsSection(e *entry) bool {
	passed := e.Status == report.Passed && !slices.ContainsFunc(e.Runs, func(run report.Run) bool { return run.Status != report.Passed })
	return len(e.own) > 0 || e.Baseline != nil && len(e.Baseline.Changes)+len(e.Baseline.StepChanges) > 0 || len(leftovers(e.Package)) > 0 || !passed && !e.shares
}

func (pg page) overview(m matrix) []string {
	header := []string{""}
	for _, version := range m.versions {
		header = append(header, Plain(version))
	}
	rows := [][]string{append(header, "")}
	for _, p := range m.packages {
		cells := m.cells(p, func(run report.Run) string { return pg.markWith(run.Status, warned(p, run)) + star(run) })
		rows = append(rows, slices.Concat([]string{pg.markWith(p.Status, m.warned(p)) + " " + packageTitle(p)}, cells, []string{loaded(p)}))
	}
	lines := columns(rows, true)
	if m.advisory {
		lines = append(lines, pg.faint(advisoryLegend))
	}
	return lines
}

func (pg page) conclusion(r *report.Report) []string {
	line := pg.paint(r.Status, mark(r.Status)+" "+verdict(r))
	label := pg.faint("rerun:") + " "
	commands := reruns(r, pg.Options)
	lines := append([]string{line}, indent(hanging(label, commands))...)
	if len(commands) == 1 {
		lines = []string{line + "   " + label + commands[0]}
	}
	if command := recheck(r, pg.Options); command != "" {
		lines = append(lines, "  "+pg.faint("after a fix, check one finding:")+" "+command)
	}
	return lines
}
