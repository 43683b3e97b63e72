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
// packages, one with nothing to show gets only its row in the closing table.
func text(r *report.Report, opts Options) (string, error) {
	pg := page{newPalette(opts.Color), opts}
	m := newMatrix(r)
	several := len(m.packages) > 1
	var groups [][]string
	var brief []report.Package
	for _, p := range m.packages {
		if several && !opts.Verbose && isUneventful(p) {
			brief = append(brief, p)
		} else {
			groups = append(groups, pg.section(p, several))
		}
	}
	for _, f := range r.Findings {
		groups = append(groups, pg.finding(f))
	}
	if several {
		groups = append(groups, indent(pg.overview(m)))
	}
	closing := slices.Concat(briefRemarks(brief), skippedPackages(r), reportRemarks(r, opts.Verbose))
	groups = append(groups, indent(pg.remarks(closing)), pg.conclusion(r))
	return joinLines(paragraphs(groups...)), nil
}

func isUneventful(p report.Package) bool {
	return p.Status == report.Passed && len(p.Findings) == 0 && len(leftovers(p)) == 0 &&
		!slices.ContainsFunc(p.Runs, func(run report.Run) bool { return run.Status != report.Passed })
}

func (pg page) overview(m matrix) []string {
	header := []string{""}
	for _, version := range m.versions {
		header = append(header, Plain(version))
	}
	rows := [][]string{append(header, "")}
	for _, p := range m.packages {
		cells := m.cells(p, func(run report.Run) string { return pg.mark(run.Status) + star(run) })
		rows = append(rows, slices.Concat([]string{pg.mark(p.Status) + " " + packageTitle(p)}, cells, []string{loaded(p)}))
	}
	lines := columns(rows, true)
	if m.advisory {
		lines = append(lines, pg.faint(advisoryLegend))
	}
	return lines
}

// briefRemarks says for the packages without a section what their sections would have.
func briefRemarks(packages []report.Package) []remark {
	var all []remark
	var tools, commands, terminals int
	for _, p := range packages {
		for _, r := range remarks(p, false) {
			r.about = packageName(p)
			all = append(all, r)
		}
		tools += len(p.Unreached.Tools)
		commands += len(p.Unreached.Commands)
		if p.Unreached.Terminal {
			terminals++
		}
	}
	parts := tally{}.and(tools, "tool").and(commands, "command")
	if terminals > 0 {
		parts = append(parts, "the terminal UI of "+count(terminals, "package"))
	}
	if len(parts) > 0 {
		all = append(all, remark{label: "not reached", text: parts.String() + " (--verbose names them)"})
	}
	return all
}

func skippedPackages(r *report.Report) []remark {
	var all []remark
	for _, p := range r.Packages {
		if p.Status == report.Skipped {
			all = append(all, remark{label: "skipped", about: packageName(p), text: p.Reason})
		}
	}
	return all
}

func (pg page) conclusion(r *report.Report) []string {
	line := pg.paint(r.Status, mark(r.Status)+" "+verdict(r))
	label := pg.faint("rerun:") + " "
	commands := reruns(r, pg.Options)
	if len(commands) == 1 {
		return []string{line + "   " + label + commands[0]}
	}
	return append([]string{line}, indent(hanging(label, commands))...)
}
