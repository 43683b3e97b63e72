package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

const (
	// markdownLimit leaves room under the 1 MiB above which GitHub drops a job summary.
	markdownLimit = 1_000_000
	// blockLimit keeps one long finding from crowding out the others.
	blockLimit = 20_000
)

// markdown writes the verdict and the table, then the packages that did not pass, then the rest.
func markdown(r *report.Report, opts Options) (string, error) {
	d := newDigest(r, false)
	blocks := []string{fmt.Sprintf("## %s piverify: %s", emoji(r.Status), verdict(r))}
	blocks = append(blocks, markdownTable(newMatrix(r))...)
	if len(d.packages) > 1 {
		blocks = append(blocks, markdownRemarks(coverageTotal(r.Packages))...)
	}
	blocks = append(blocks, markdownRemarks(append(d.remarks, reportRemarks(r, false)...))...)
	if commands := reruns(r, opts); len(commands) > 0 {
		blocks = append(blocks, "To repeat:\n\n"+fenced(commands))
	}
	if len(d.findings) > 0 {
		blocks = append(blocks, "### In several packages")
		blocks = append(blocks, markdownShared(d.findings, r.Strict)...)
	}
	if len(r.Findings) > 0 {
		blocks = append(blocks, "### Packages together")
		blocks = append(blocks, markdownFindings(r.Findings, r.Strict)...)
	}
	for _, passed := range []bool{false, true} {
		for _, e := range d.packages {
			if (e.Status == report.Passed) == passed {
				blocks = append(blocks, markdownPackage(e, r.Strict)...)
			}
		}
	}
	if skipped := len(r.Packages) - len(d.packages); skipped > 0 {
		blocks = append(blocks, folded(count(skipped, "skipped package"), markdownRemarks(d.skipped)))
	}
	return fit(blocks), nil
}

// fit joins as many whole blocks as the limit allows.
func fit(blocks []string) string {
	var kept []string
	room := markdownLimit
	for _, block := range blocks {
		if room -= len(block) + len("\n\n"); room < 0 {
			kept = append(kept, "The rest does not fit here. The text and JSON reports have all of it.")
			break
		}
		kept = append(kept, block)
	}
	return strings.Join(kept, "\n\n") + "\n"
}

func markdownTable(m matrix) []string {
	if len(m.packages) == 0 {
		return nil
	}
	row := func(first string, cells []string, last string) string {
		return "| " + strings.Join(slices.Concat([]string{first}, cells, []string{last}), " | ") + " |"
	}
	var versions []string
	for _, version := range m.versions {
		versions = append(versions, "Pi "+prose(Plain(version)))
	}
	lines := []string{row("Package", versions, "Loaded"), row(":--", slices.Repeat([]string{":-:"}, len(versions)), ":--")}
	for _, p := range m.packages {
		title := codeCell(packageTitle(p))
		cells := m.cells(p, func(run report.Run) string { return emojiWith(run.Status, warned(p, run)) + prose(star(run)) })
		lines = append(lines, row(emojiWith(p.Status, m.warned(p))+" "+title, cells, loaded(p)))
	}
	blocks := []string{strings.Join(lines, "\n")}
	if m.advisory {
		blocks = append(blocks, prose(advisoryLegend))
	}
	return blocks
}

func markdownPackage(e *entry, strict bool) []string {
	p := e.Package
	blocks := markdownFindings(e.own, strict)
	if guards := newPalette(false).guardTables(p, false); len(guards) > 0 {
		blocks = append(blocks, fenced(guards))
	}
	blocks = slices.Concat(blocks, markdownBaseline(p.Baseline), markdownRemarks(slices.Concat(e.remarks, coverageRemarks(p, false))))
	if len(blocks) == 0 {
		return nil
	}
	return slices.Insert(blocks, 0, fmt.Sprintf("### %s %s", emojiWith(p.Status, len(p.Findings) > 0), code(packageTitle(p))))
}

func markdownFindings(findings []report.Finding, strict bool) []string {
	var list findingList
	for _, f := range findings {
		at := place(f)
		if at != "" {
			at = code(at)
		}
		list.add(f, strict, at, newPalette(false).findingBody(f))
	}
	return list.blocks()
}

func markdownShared(findings []sharedFinding, strict bool) []string {
	var list findingList
	for _, s := range findings {
		list.add(s.Finding, strict, s.subject(), newPalette(false).sharedBody(s))
	}
	return list.blocks()
}

// A findingList shows the findings that fail, and folds the others away.
type findingList struct{ failing, others []string }

func (l *findingList) add(f report.Finding, strict bool, at string, body []string) {
	heading := fmt.Sprintf("**%s** %s", prose(Plain(string(f.Severity))), code(Plain(string(f.Rule))))
	if f.Known {
		heading = knownLabel + " " + heading
	}
	if at != "" {
		heading += " in " + at
	}
	if on := affected(f); on != "" {
		heading += " on " + prose(on)
	}
	if f.ID != "" {
		heading += ", id " + code(Plain(f.ID))
	}
	if block := heading + "\n\n" + fenced(body); f.Fails(strict) {
		l.failing = append(l.failing, block)
	} else {
		l.others = append(l.others, block)
	}
}

func (l *findingList) blocks() []string {
	if len(l.others) == 0 {
		return l.failing
	}
	return append(l.failing, folded(count(len(l.others), "finding")+" with no effect on the verdict", l.others))
}

func markdownRemarks(all []remark) []string {
	var items []string
	for _, r := range all {
		item := "- " + prose(r.heading()) + " "
		var names []string
		for _, name := range r.about {
			names = append(names, code(name))
		}
		if len(names) > 0 {
			item += strings.Join(names, ", ") + ": "
		}
		items = append(items, item+prose(strings.Join(plainLines(r.text), " ")))
	}
	if len(items) == 0 {
		return nil
	}
	return []string{strings.Join(items, "\n")}
}

func emojiWith(status report.Status, warned bool) string {
	if warned && status == report.Passed {
		return "⚠️"
	}
	return emoji(status)
}

func emoji(status report.Status) string {
	switch status {
	case report.Passed:
		return "✅"
	case report.Failed:
		return "❌"
	case report.Errored:
		return "❓"
	default:
		return "➖"
	}
}

func folded(summary string, blocks []string) string {
	return fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n\n</details>", summary, strings.Join(blocks, "\n\n"))
}

// prose escapes a plain line that does not start a block. Addresses are broken so that they do not become links.
var prose = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
	"~", `\~`, "$", `\$`, "|", "&#124;", "://", `:\/\/`, "www.", `www\.`, "@", "@<!---->",
).Replace

func code(s string) string {
	ticks := backticks(s, 1)
	if len(ticks) > 1 || s == "" {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// codeCell is code for a table, where a bar ends a cell even inside a code span.
func codeCell(s string) string { return code(strings.ReplaceAll(s, "|", `\x7c`)) }

func fenced(lines []string) string {
	return fenceOf("text", shorten(strings.Join(lines, "\n"), blockLimit))
}

func fenceOf(language, body string) string {
	fence := backticks(body, 3)
	return fence + language + "\n" + body + "\n" + fence
}

// backticks returns a run of backticks longer than any in s.
func backticks(s string, least int) string {
	for _, run := range strings.FieldsFunc(s, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
