package render

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/piverify/piverify/report"
)

// A palette styles single lines.
type palette struct {
	good, bad, doubt, faint, bold func(...string) string
}

func newPalette(color bool) palette {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.Ascii)
	if color {
		renderer.SetColorProfile(termenv.ANSI)
	}
	style := renderer.NewStyle()
	return palette{
		good:  style.Foreground(lipgloss.Color("2")).Render,
		bad:   style.Foreground(lipgloss.Color("1")).Render,
		doubt: style.Foreground(lipgloss.Color("3")).Render,
		faint: style.Faint(true).Render,
		bold:  style.Bold(true).Render,
	}
}

// paint gives text the colour of a status.
func (p palette) paint(status report.Status, text string) string {
	switch status {
	case report.Passed:
		return p.good(text)
	case report.Failed:
		return p.bad(text)
	case report.Errored:
		return p.doubt(text)
	default:
		return p.faint(text)
	}
}

func (p palette) mark(status report.Status) string {
	return p.paint(status, mark(status))
}

// markWith is mark for a row or a cell that may have findings which did not fail it.
func (p palette) markWith(status report.Status, warned bool) string {
	if warned && status == report.Passed {
		return p.doubt("!")
	}
	return p.mark(status)
}

func mark(status report.Status) string {
	switch status {
	case report.Passed:
		return "✓"
	case report.Failed:
		return "✗"
	case report.Errored:
		return "?"
	default:
		return "–"
	}
}

// columns lays rows out as lines. With centre set, all cells of a row but its
// first and its last are centred.
func columns(rows [][]string, centre bool) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			spare, left := widths[i]-lipgloss.Width(cell), 0
			if centre && i > 0 && i < len(row)-1 {
				left = spare / 2
			}
			cells[i] = strings.Repeat(" ", left) + cell + strings.Repeat(" ", spare-left)
		}
		lines[n] = strings.TrimRight(strings.Join(cells, "   "), " ")
	}
	return lines
}

// hanging puts label before the first line and aligns the other lines with it.
func hanging(label string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = label + line
		label = strings.Repeat(" ", lipgloss.Width(label))
	}
	return out
}

// listWidth is where a list of names wraps.
const listWidth = 100

// wrapList joins plain items with commas, and breaks lines only between them.
func wrapList(items []string) []string {
	lines := []string{items[0]}
	for _, item := range items[1:] {
		last := &lines[len(lines)-1]
		if *last += ","; lipgloss.Width(*last+item) < listWidth {
			*last += " " + item
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}

func indent(lines []string) []string {
	return hanging("  ", lines)
}

// paragraphs joins groups of lines, with an empty line between those that have any.
func paragraphs(groups ...[]string) []string {
	var lines []string
	for _, group := range groups {
		if len(lines) > 0 && len(group) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, group...)
	}
	return lines
}

func joinLines(lines []string) string {
	return strings.Join(lines, "\n") + "\n"
}
