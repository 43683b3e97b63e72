package render

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/report"
)

// longGuardTable is the length above which the rows that held are only counted.
const longGuardTable = 20

// guardTables shows each table of guards that has a failed row, once for all
// the Pi versions that judged it alike.
func (p palette) guardTables(pkg report.Package, everyRow bool) []string {
	type table struct {
		rows []report.Guard
		pi   []string
	}
	var tables []table
	for _, run := range pkg.Runs {
		for _, s := range run.Scenarios {
			if !slices.ContainsFunc(s.Guards, func(g report.Guard) bool { return g.Status == report.Failed }) {
				continue
			}
			i := slices.IndexFunc(tables, func(t table) bool { return slices.Equal(t.rows, s.Guards) })
			if i < 0 {
				i, tables = len(tables), append(tables, table{rows: s.Guards})
			}
			tables[i].pi = append(tables[i].pi, run.Pi)
		}
	}
	var groups [][]string
	for _, t := range tables {
		groups = append(groups, p.guardTable(t.rows, t.pi, everyRow || len(t.rows) <= longGuardTable))
	}
	return paragraphs(groups...)
}

func (p palette) guardTable(guards []report.Guard, pi []string, everyRow bool) []string {
	rows := [][]string{{p.faint("guards on Pi " + plainList(pi)), p.faint("expected"), p.faint("actual")}}
	hidden := 0
	for _, g := range guards {
		if g.Status == report.Passed && !everyRow {
			hidden++
			continue
		}
		rows = append(rows, []string{p.mark(g.Status) + " " + Plain(g.Name), Plain(g.Expected), Plain(g.Actual)})
	}
	lines := columns(rows, false)
	if hidden > 0 {
		lines = append(lines, fmt.Sprintf("%s %s", p.mark(report.Passed), count(hidden, "other row")))
	}
	return lines
}
