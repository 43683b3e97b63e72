package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// section returns all that the text format says about one package.
func (pg page) section(e *entry, withDir bool) []string {
	p := e.Package
	title := pg.bold(packageTitle(p))
	if withDir && p.Dir != "" && p.Name != "" {
		title += "   " + Plain(p.Dir)
	}
	if t := p.Tarball; t != nil {
		title += "   " + pg.faint(count(len(t.Files), "file")+", "+size(t.Size))
	}
	groups := [][]string{{title}, indent(pg.stages(p))}
	groups = append(groups, pg.findings(e.own)...)
	groups = append(groups, pg.ignored(p.Ignored)...)
	notes := slices.Concat(e.remarks, coverageRemarks(p, pg.Verbose), leftovers(p))
	if pg.Verbose {
		notes = append(notes, timings(p)...)
	}
	groups = append(groups, indent(pg.guardTables(p, pg.Verbose)), indent(pg.baseline(p.Baseline)), indent(pg.remarks(notes)))
	return paragraphs(groups...)
}

func (pg page) stages(p report.Package) []string {
	if len(p.Runs) == 0 {
		return nil
	}
	row := func(label, tail string, cell func(report.Run) string) []string {
		cells := []string{fmt.Sprintf("%-8s", label)}
		for _, run := range p.Runs {
			cells = append(cells, cell(run))
		}
		return append(cells, tail)
	}
	rows := [][]string{
		row("", "", func(run report.Run) string { return Plain(run.Pi) + star(run) }),
		row("install", "", func(run report.Run) string { return pg.mark(run.Stages.Install) }),
		row("load", loaded(p), func(run report.Run) string { return pg.mark(run.Stages.Load) }),
		row("checks", "", func(run report.Run) string {
			return pg.markWith(run.Stages.Checks, run.Status == report.Passed && warned(p, run))
		}),
	}
	if slices.ContainsFunc(p.Runs, func(run report.Run) bool { return len(run.Scenarios) > 0 }) {
		rows = append(rows, row("smoke", "", pg.smoke))
	}
	lines := columns(rows, true)
	if slices.ContainsFunc(p.Runs, func(run report.Run) bool { return run.Advisory }) {
		lines = append(lines, pg.faint(advisoryLegend))
	}
	return lines
}

// smoke says how many of a run's attempted scenarios passed.
func (pg page) smoke(run report.Run) string {
	statuses := map[report.Status]int{}
	for _, s := range run.Scenarios {
		statuses[s.Status]++
	}
	attempted := len(run.Scenarios) - statuses[report.Skipped]
	for _, worst := range []report.Status{report.Failed, report.Errored, report.Passed} {
		if statuses[worst] > 0 {
			return pg.paint(worst, fmt.Sprintf("%d/%d", statuses[report.Passed], attempted))
		}
	}
	return pg.mark(report.Skipped)
}

// leftovers lists the kept sandboxes and the saved traces.
func leftovers(p report.Package) []remark {
	var all []remark
	for _, run := range p.Runs {
		pi := []string{run.Pi}
		if run.Open != "" {
			all = append(all, remark{label: "open", text: run.Open, pi: pi})
		}
		for _, s := range run.Scenarios {
			if s.Open != "" {
				all = append(all, remark{label: fmt.Sprintf(`open "%s"`, Plain(s.Name)), text: s.Open, pi: pi})
			}
			if s.Trace != "" {
				all = append(all, remark{label: fmt.Sprintf(`trace "%s"`, Plain(s.Name)), text: s.Trace, pi: pi})
			}
		}
	}
	return all
}

// timings lists the phases, and what each Pi ran with.
func timings(p report.Package) []remark {
	var all []remark
	add := func(label string, parts, pi []string) {
		if len(parts) > 0 {
			all = append(all, remark{label: label, text: strings.Join(parts, ", "), pi: pi})
		}
	}
	add("time", phases(p.Phases), nil)
	for _, run := range p.Runs {
		add("time", phases(run.Phases), []string{run.Pi})
	}
	for _, run := range p.Runs {
		var parts []string
		if run.Node != "" {
			parts = append(parts, "Node "+run.Node)
		}
		if run.Bun != "" {
			parts = append(parts, "Bun "+run.Bun)
		}
		if run.NPM != "" {
			parts = append(parts, "npm "+run.NPM)
		}
		for _, name := range slices.Sorted(maps.Keys(run.Resolved)) {
			parts = append(parts, name+" "+run.Resolved[name])
		}
		add("ran with", parts, []string{run.Pi})
	}
	return all
}

func phases(all []report.Phase) []string {
	var parts []string
	for _, phase := range all {
		parts = append(parts, Plain(phase.Name)+" "+duration(phase.DurationMS))
	}
	return parts
}
