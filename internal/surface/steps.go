package surface

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// Limits that keep a diff short.
const (
	maxFacts   = 6
	maxLines   = 5
	maxColumns = 160
	// context is how many characters are kept before the first that differs in a long line.
	context = 40
)

// StepChange describes a difference as a report has it.
func StepChange(d evidence.Difference) report.StepChange {
	var before, after []string
	for _, c := range d.Changes[:min(len(d.Changes), maxFacts)] {
		went, came := differingLines(c)
		label := labelOf(c)
		before, after = append(before, factLines(label, c.Before, went)...), append(after, factLines(label, c.After, came)...)
	}
	if more := len(d.Changes) - maxFacts; more > 0 {
		after = append(after, fmt.Sprintf("and %d more", more))
	}
	change := report.StepChange{
		Step: d.Step, Before: strings.Join(before, "\n"), After: strings.Join(after, "\n"), ScreenBefore: d.ScreenBefore, ScreenAfter: d.ScreenAfter,
	}
	if subject := (evidence.Use{Subject: d.Subject}).Label(); d.Subject.Name != "" && !strings.HasPrefix(d.Step, subject) {
		change.Step = subject + ": " + d.Step
	}
	if change.Step = clip([]rune(change.Step), 0); len(d.Scenario.Steps) > 0 {
		change.Repeat = strings.Join(d.Scenario.Print(), "\n")
	}
	return change
}

func labelOf(c evidence.FactChange) string {
	switch f := c.After; {
	case f.Aspect == evidence.OfNotice:
		return f.Name + " notice"
	case c.Before.State == evidence.WasBlocked, f.State == evidence.WasBlocked:
		return f.Name + " " + clip([]rune(cmp.Or(f.With, c.Before.With)), 0)
	default:
		return strings.TrimSpace(string(f.Aspect) + " " + f.Name)
	}
}

// differingLines returns the lines that only one side has, or all if only their order differs.
func differingLines(c evidence.FactChange) (went, came []string) {
	lines := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }) }
	before, after := lines(c.Before.Text), lines(c.After.Text)
	if went, came = slicex.Without(before, after), slicex.Without(after, before); len(went)+len(came) == 0 {
		went, came = before, after
	}
	short := func(lines, others []string) (clipped []string) {
		for i, line := range lines {
			text, same := []rune(line), 0
			for other := []rune(append(others[min(i, len(others)):], "")[0]); same < min(len(text), len(other)) && text[same] == other[same]; {
				same++
			}
			clipped = append(clipped, clip(text, same))
		}
		return clipped
	}
	return short(went, came), short(came, went)
}

// clip keeps the part of a long line that is around one character.
func clip(text []rune, at int) string {
	if at > context && len(text) > maxColumns {
		text = append([]rune("…"), text[at-context:]...)
	}
	if len(text) > maxColumns {
		return string(text[:maxColumns]) + "…"
	}
	return string(text)
}

func factLines(label string, f evidence.Fact, lines []string) []string {
	switch {
	case f.State == "":
		return []string{"no " + label}
	case f.State != evidence.Present && f.Aspect != evidence.OfError:
		label += " " + string(f.State)
	case len(lines) == 0 && f.Text != "":
		return nil
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1:maxLines-1], fmt.Sprintf("and %d more lines", len(lines)-maxLines+1))
	}
	if len(lines) == 1 {
		return []string{label + ": " + lines[0]}
	} else if len(lines) > 1 {
		label += ":"
	}
	return append([]string{label}, slicex.Map(lines, func(line string) string { return "  " + line })...)
}
