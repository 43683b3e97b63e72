package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/report"
)

// sourceWidth keeps a line of a bundle from filling the screen.
const sourceWidth = 160

// finding returns a finding's heading above its indented body.
func (p palette) finding(f report.Finding) []string {
	return append([]string{p.heading(f, place(f))}, indent(p.findingBody(f))...)
}

// maxPlaces is how many places of one fault the text shows whole.
const maxPlaces = 3

// findings returns a group of lines for each. Unless verbose, a known finding or a further place of one fault has only its heading.
func (pg page) findings(findings []report.Finding) (groups [][]string) {
	var brief []string
	places := map[string]int{}
	for _, f := range findings {
		fault := fmt.Sprint(f.Rule, f.Severity, f.Known, f.Pi, f.Message, f.Fix)
		switch places[fault]++; {
		case pg.Verbose || !f.Known && (places[fault] <= maxPlaces || f.Repeat != ""):
			groups = append(groups, pg.finding(f))
		case f.Known:
			brief = append(brief, pg.heading(f, place(f)), "  "+ansi.Truncate(Plain(f.Message), sourceWidth, "…"))
		default:
			brief = append(brief, pg.heading(f, place(f))+"   "+pg.faint(strings.TrimSpace(Plain(f.Name)+" again")))
		}
	}
	return append(groups, brief)
}

func (p palette) sharedFinding(s sharedFinding) []string {
	return append([]string{p.heading(s.Finding, s.subject())}, indent(p.sharedBody(s))...)
}

func (p palette) sharedBody(s sharedFinding) []string {
	return append(p.findingBody(s.Finding), hanging(p.bold("in:")+" ", wrapList(s.where()))...)
}

func (p palette) heading(f report.Finding, at string) string {
	paint, kind := p.doubt, string(f.Severity)
	switch {
	case f.Reason != "":
		paint, kind = p.faint, ignoredLabel+" "+kind
	case f.Known:
		paint, kind = p.faint, knownLabel+" "+kind
	case f.Severity == report.Error && !f.Advisory:
		paint = p.bad
	}
	heading := paint(Plain(fmt.Sprintf("%s[%s]", kind, f.Rule)))
	if at != "" {
		heading += "  " + p.bold(at)
	}
	if on := affected(f); on != "" {
		heading += "   " + p.faint(on)
	}
	if f.ID != "" {
		heading += "   " + p.faint(idOf(f))
	}
	return heading
}

func (p palette) findingBody(f report.Finding) []string {
	var lines []string
	if source := strings.TrimSpace(f.Source); source != "" {
		source = ansi.Truncate(Plain(strings.ReplaceAll(source, "\t", " ")), sourceWidth, "…")
		lines = append(lines, p.faint(fmt.Sprintf("%d │", f.Line))+" "+source)
	}
	lines = append(lines, Plain(f.Message))
	if f.Expected != "" || f.Actual != "" {
		lines = append(lines, hanging(p.good("expected:")+" ", value(f.Expected))...)
		lines = append(lines, hanging(p.bad("actual:")+"   ", value(f.Actual))...)
	}
	if strings.TrimSpace(f.Detail) != "" {
		for _, line := range plainLines(f.Detail) {
			lines = append(lines, strings.TrimRight(p.faint("│")+" "+line, " "))
		}
	}
	if f.Fix != "" {
		lines = append(lines, hanging(p.bold("fix:")+" ", plainLines(f.Fix))...)
	}
	if f.Repeat != "" {
		lines = append(append(lines, p.bold("to repeat it,")+" add this to the scenarios of piverify.yaml:"), indent(plainLines(f.Repeat))...)
	}
	return lines
}

func value(s string) []string {
	if s == "" {
		return []string{"(nothing)"}
	}
	return plainLines(s)
}

// place says where a finding is: at a line, in a file, or between packages.
func place(f report.Finding) string {
	switch {
	case f.File == "":
		return plainList(f.Packages)
	case f.Line == 0:
		return Plain(f.File)
	}
	return Plain(fmt.Sprintf("%s:%d", f.File, f.Line))
}

func idOf(f report.Finding) string { return "id " + Plain(f.ID) }

// affected names the Pi versions that have a finding, or is "" when the tarball itself has it.
func affected(f report.Finding) string {
	if len(f.Pi) == 0 {
		return ""
	}
	versions := "Pi " + plainList(f.Pi)
	if f.Advisory {
		versions += " (advisory)"
	}
	return versions
}

// Findings writes findings alone, as the text format shows them, each with a blank line after it.
func Findings(w io.Writer, findings []report.Finding, opts Options) error {
	var text string
	for _, f := range findings {
		text += joinLines(newPalette(opts.Color).finding(f)) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
