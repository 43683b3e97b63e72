package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

const (
	coverageLabel  = "coverage"
	unreachedLabel = "not reached"
)

// coverageRemarks say how much of a package ran, and what did not. In full, they give every reason and function.
func coverageRemarks(p report.Package, full bool) (all []remark) {
	all = append(ranRemarks(p), onlyRefused(p.Unreached.Reasons)...)
	parts := unreachedNames(p.Unreached)
	if !full {
		return slices.Concat(all, nonEmpty(unreachedLabel, strings.Join(append(parts, unblocked(p.Unreached.Blockers)...), "; ")), blocked(p.Unreached.Blockers, 3))
	}
	all = slices.Concat(all, nonEmpty(unreachedLabel, strings.Join(parts, "; ")), blocked(p.Unreached.Blockers, len(p.Unreached.Blockers)))
	for _, r := range p.Unreached.Reasons {
		all = append(all, remark{label: "why", text: entryPoint(r) + ": " + r.Reason})
	}
	for _, file := range cmp.Or(p.Coverage, &report.Coverage{}).Files {
		var names []string
		for _, f := range file.NotRun {
			names = append(names, fmt.Sprintf("%s:%d", f.Name, f.Line))
		}
		all = append(all, nonEmpty("not run in "+Plain(file.File), plainList(names))...)
	}
	return all
}

// ranRemarks give the counts of what ran.
func ranRemarks(p report.Package) []remark {
	if p.Coverage == nil {
		return nil
	}
	return append(nonEmpty(coverageLabel, ranCounts(*p.Coverage)), nonEmpty("functions not measured", p.Coverage.NotMeasured)...)
}

// entryPoint names what a reason is about, as in "tool search".
func entryPoint(r report.UnreachedReason) string {
	return strings.TrimSpace(kindNouns.Replace(strings.TrimSuffix(r.Kind, "s")) + " " + r.Name)
}

// onlyRefused counts what was called and never ran to a good end, and gives the commonest reason.
func onlyRefused(reasons []report.UnreachedReason) []remark {
	kinds, times, commonest := map[string]int{}, map[string]int{}, ""
	for _, r := range reasons {
		if !r.Ran {
			continue
		}
		kinds[r.Kind]++
		if times[r.Reason]++; times[r.Reason] > times[commonest] {
			commonest = r.Reason
		}
	}
	parts := tally{}.and(kinds["tools"], "tool").and(kinds["commands"], "command").and(kinds["shortcuts"], "shortcut")
	if len(parts) == 0 {
		return nil
	}
	return []remark{{label: "only refused", text: fmt.Sprintf("%s of those that ran; for %d, %s", parts, times[commonest], commonest)}}
}

func nonEmpty(label, text string) []remark {
	if text == "" {
		return nil
	}
	return []remark{{label: label, text: text}}
}

// ranCounts returns a line such as "ran 5/5 tools, 7/8 hooks, 74% of functions", or "".
func ranCounts(c report.Coverage) string {
	var parts []string
	add := func(n report.Count, noun string) {
		if n.Total > 0 {
			parts = append(parts, fmt.Sprintf("%d/%s", n.Ran, count(n.Total, noun)))
		}
	}
	add(c.Tools, "tool")
	add(c.Commands, "command")
	add(c.Hooks, "hook")
	add(c.Shortcuts, "shortcut")
	add(c.Renderers, "renderer")
	if c.Functions != nil && c.Functions.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d%% of functions", c.Functions.Percent()))
	}
	if len(parts) == 0 {
		return ""
	}
	return "ran " + strings.Join(parts, ", ")
}

// A group is the names of one kind of entry point.
type group struct {
	noun  string
	names []string
}

func unreachedGroups(u report.Unreached) []group {
	return []group{
		{"tool", u.Tools}, {"command", u.Commands}, {"hook", u.Hooks}, {"shortcut", u.Shortcuts},
		{"renderer", u.Renderers}, {"flag", u.Flags}, {"provider", u.Providers}, {"MCP server", u.MCPServers},
	}
}

func unreachedNames(u report.Unreached) (parts []string) {
	const most = 8
	for _, g := range unreachedGroups(u) {
		if len(g.names) > 0 {
			parts = append(parts, named(g.noun, g.names, most))
		}
	}
	if u.Terminal {
		parts = append(parts, "the terminal UI")
	}
	return parts
}

// blocked gives the largest blockers that a world can lift, each with its line.
func blocked(blockers []report.Blocker, most int) (all []remark) {
	for _, b := range blockers {
		if b.World != "" && len(all) < most {
			all = append(all, remark{label: "blocked", text: fmt.Sprintf("%s, for lack of %s; %s", count(b.Functions, "function"), Plain(b.Needs), Plain(b.World))})
		}
	}
	return all
}

// unblocked counts the functions that no step led to, and names the files that have the most.
func unblocked(blockers []report.Blocker) []string {
	var files []string
	total := 0
	for _, b := range blockers {
		if b.World == "" {
			files, total = append(files, b.Name), total+b.Functions
		}
	}
	if total == 0 {
		return nil
	}
	return []string{count(total, "function") + " in " + firstOf(files, 3)}
}

func named(noun string, names []string, most int) string {
	if len(names) > 1 {
		noun += "s"
	}
	return noun + " " + firstOf(names, most)
}

func firstOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", plainList(names[:most]), len(names)-most)
	}
	return plainList(names)
}

// coverageTotal sums up what ran of several packages. Each function weighs the same.
func coverageTotal(packages []report.Package) []remark {
	sum, unmeasured := report.Coverage{Functions: &report.Count{}}, 0
	var reasons []report.UnreachedReason
	for _, p := range packages {
		reasons = append(reasons, p.Unreached.Reasons...)
		c := p.Coverage
		if c == nil {
			continue
		}
		sum.Tools, sum.Commands, sum.Hooks = sum.Tools.Plus(c.Tools), sum.Commands.Plus(c.Commands), sum.Hooks.Plus(c.Hooks)
		sum.Shortcuts, sum.Renderers = sum.Shortcuts.Plus(c.Shortcuts), sum.Renderers.Plus(c.Renderers)
		if c.Functions == nil {
			unmeasured++
		} else {
			*sum.Functions = sum.Functions.Plus(*c.Functions)
		}
	}
	total := append(nonEmpty(coverageLabel, ranCounts(sum)), onlyRefused(reasons)...)
	if unmeasured > 0 {
		total = append(total, remark{label: "functions not measured", text: "in " + count(unmeasured, "package")})
	}
	return total
}

// unreachedTotal counts the entry points that no check ran, over all packages.
func unreachedTotal(packages []report.Package, verbose bool) []remark {
	sums, terminals := unreachedGroups(report.Unreached{}), 0
	for _, p := range packages {
		for i, g := range unreachedGroups(p.Unreached) {
			sums[i].names = append(sums[i].names, g.names...)
		}
		if p.Unreached.Terminal {
			terminals++
		}
	}
	var parts tally
	for _, g := range sums {
		parts = parts.and(len(g.names), g.noun)
	}
	if terminals > 0 {
		parts = append(parts, "the terminal UI of "+count(terminals, "package"))
	}
	if len(parts) > 0 && !verbose {
		parts[len(parts)-1] += " (--verbose names them)"
	}
	return nonEmpty(unreachedLabel, parts.String())
}

var kindNouns = strings.NewReplacer("mcpServer", "MCP server", "virtualModel", "virtual model")
