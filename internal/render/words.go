package render

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// This file holds the wording that the formats share. Its results are plain.

const advisoryLegend = "* advisory: reported, but never fails the run"

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// A tally is a list such as "1 extension, 2 tools", which leaves out zeros.
type tally []string

func (t tally) and(n int, noun string) tally {
	if n == 0 {
		return t
	}
	return append(t, count(n, noun))
}

func (t tally) String() string { return strings.Join(t, ", ") }

func duration(ms int64) string {
	if ms < 1000 {
		return fmt.Sprintf("%d ms", ms)
	}
	return fmt.Sprintf("%.1f s", float64(ms)/1000)
}

func size(bytes int64) string {
	switch {
	case bytes < 1000:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 999_950:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

func usage(u report.Usage) string {
	parts := tally{}.and(u.Turns, "turn").and(u.Calls, "call").and(u.InputTokens+u.OutputTokens, "token")
	if u.Cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.4f", u.Cost))
	}
	return parts.String()
}

func inventory(inv *report.Inventory) string {
	if inv == nil {
		return ""
	}
	return tally{}.and(len(inv.Extensions), "extension").and(len(inv.Tools), "tool").
		and(len(inv.Commands), "command").and(len(inv.Skills), "skill").and(len(inv.Prompts), "prompt").
		and(len(inv.Themes), "theme").and(len(inv.Providers), "provider").and(len(inv.VirtualModels), "virtual model").
		and(len(inv.MCPServers), "MCP server").String()
}

// packageName names a package even when its manifest could not be read.
func packageName(p report.Package) string {
	return Plain(cmp.Or(p.Name, p.Target, p.Dir))
}

func packageTitle(p report.Package) string {
	title := strings.TrimSpace(packageName(p) + " " + Plain(p.Version))
	if p.Cached {
		title += " (cached)"
	}
	return title
}

// repoPath returns a file of a package relative to the repository's root, or "" if it is not in there.
func repoPath(opts Options, p report.Package, file string) string {
	if p.Dir == "" || file == "" || isAbs(p.Dir) || isAbs(file) {
		return ""
	}
	joined := path.Join(opts.RepoPrefix, p.Dir, file)
	if strings.HasPrefix(joined, "../") {
		return ""
	}
	return Plain(joined)
}

// isAbs knows both kinds of absolute path, since a saved report may come from another system.
func isAbs(name string) bool {
	return path.IsAbs(name) || strings.Index(name, ":/") == 1
}

// verdict sums a report up in one line.
func verdict(r *report.Report) string {
	statuses := map[report.Status]int{}
	for _, p := range r.Packages {
		statuses[p.Status]++
	}
	attempted := len(r.Packages) - statuses[report.Skipped]
	var parts tally
	switch {
	case r.Status == report.Errored:
		parts = tally{"could not verify"}
	case r.Status != report.Failed && attempted == 0:
		parts = tally{"nothing verified"}
	case r.Status != report.Failed && r.Only != "":
		parts = tally{"verified only " + Plain(r.Only)}
	case r.Status != report.Failed && attempted == 1:
		parts = tally{"verified"}
	case r.Status != report.Failed:
		parts = tally{count(attempted, "package") + " verified"}
	case attempted > 1 && statuses[report.Failed] > 0:
		parts = tally{fmt.Sprintf("%d of %d packages failed", statuses[report.Failed], attempted)}
	}
	if n := statuses[report.Errored]; n > 0 && attempted > 1 {
		parts = append(parts, count(n, "package")+" without a verdict")
	}
	if n := statuses[report.Skipped]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped", n))
	}
	return append(parts, findingCounts(r)...).String() + " in " + duration(r.DurationMS) + cachedCount(r, attempted)
}

func cachedCount(r *report.Report, attempted int) string {
	switch cached := len(slicex.Filter(r.Packages, func(p report.Package) bool { return p.Cached })); cached {
	case 0:
		return ""
	case attempted:
		return " (cached)"
	default:
		return fmt.Sprintf(" (%d cached)", cached)
	}
}

func findingCounts(r *report.Report) tally {
	var errors, warnings, advisory, known int
	for _, f := range allFindings(r) {
		switch {
		case f.Known:
			known++
		case f.Advisory:
			advisory++
		case f.Severity == report.Error:
			errors++
		default:
			warnings++
		}
	}
	parts := tally{}.and(errors, "error").and(warnings, "warning")
	if r.Strict && warnings > 0 {
		parts[len(parts)-1] += " (--strict)"
	}
	parts = parts.and(advisory, "advisory finding").and(known, "known finding").and(len(allIgnored(r)), "ignored finding")
	if n := goneCount(r); n > 0 {
		parts = append(parts, fmt.Sprintf("%d gone", n))
	}
	return parts
}

// A located finding knows its package, which is the zero value for a top-level finding.
type located struct {
	report.Finding
	in report.Package
}

func allFindings(r *report.Report) []located {
	return locate(r, r.Findings, func(p report.Package) []report.Finding { return p.Findings })
}

// locate returns some findings of each package, and then those of no one package.
func locate(r *report.Report, general []report.Finding, of func(report.Package) []report.Finding) (all []located) {
	for _, p := range r.Packages {
		for _, f := range of(p) {
			all = append(all, located{f, p})
		}
	}
	for _, f := range general {
		all = append(all, located{Finding: f})
	}
	return all
}

// ownReason returns the report's reason, unless it only repeats a package's.
func ownReason(r *report.Report) string {
	for _, p := range r.Packages {
		if p.Reason == r.Reason {
			return ""
		}
	}
	return r.Reason
}
