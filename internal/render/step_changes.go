package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// shownSteps is how many changed steps the text lists without --verbose, and Markdown before it folds them away.
const shownSteps = 5

// signed returns the lines of one side of a diff.
func signed(sign, text string) []string {
	if text == "" {
		return nil
	}
	return mapLines(text, func(line string) string { return sign + " " + Plain(line) })
}

func (pg page) stepChanges(all []report.StepChange) (lines []string) {
	shown := all
	if !pg.Verbose {
		shown = all[:min(len(all), shownSteps)]
	}
	faint := func(line string) string { return pg.faint(line) }
	for _, c := range shown {
		diff := slices.Concat(slicex.Map(signed("-", c.Before), faint), signed("+", c.After))
		if pg.Verbose && c.Repeat != "" {
			diff = append(diff, slicex.Map(mapLines("repeat:\n"+c.Repeat, Plain), faint)...)
		}
		lines = slices.Concat(lines, []string{Plain(c.Step)}, indent(diff))
	}
	if more := len(all) - len(shown); more > 0 {
		lines = append(lines, pg.faint(fmt.Sprintf("and %s, which --verbose lists", count(more, "more step"))))
	}
	return lines
}

// markdownStepChanges gives each change a block of its own, so that a long report loses only its last ones.
func markdownStepChanges(all []report.StepChange) (blocks []string) {
	for i, c := range all {
		parts := []string{code(Plain(c.Step)), fenceOf("diff", strings.Join(slices.Concat(signed("-", c.Before), signed("+", c.After)), "\n"))}
		if c.ScreenBefore+c.ScreenAfter != "" {
			parts = append(parts, folded("Screens, before and after", []string{fenceOf("text", strings.Join(sideBySide(c.ScreenBefore, c.ScreenAfter), "\n"))}))
		}
		if c.Repeat != "" {
			parts = append(parts, folded("Steps", []string{fenced(mapLines(c.Repeat, Plain))}))
		}
		if i >= shownSteps {
			parts = []string{folded(fmt.Sprintf("Changed step %d of %d", i+1, len(all)), parts)}
		}
		blocks = append(blocks, strings.Join(parts, "\n\n"))
	}
	return blocks
}

func sideBySide(left, right string) (lines []string) {
	lefts, rights := mapLines(left, Plain), mapLines(right, Plain)
	width := slices.Max(slicex.Map(lefts, ansi.StringWidth))
	padding := make([]string, max(len(lefts), len(rights)))
	lefts, rights = append(lefts, padding...), append(rights, padding...)
	for i := range padding {
		lines = append(lines, strings.TrimRight(lefts[i]+strings.Repeat(" ", width-ansi.StringWidth(lefts[i]))+" ┃ "+rights[i], " "))
	}
	return lines
}
