package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// shownChanges is how many changes the text lists without --verbose, and Markdown before it folds them away.
const shownChanges = 20

// baselineSummary says in one sentence what the comparison came to.
func baselineSummary(b *report.Baseline) string {
	summary := "no change that users would notice"
	if n := len(b.Changes); n > 0 {
		summary = count(n, "change")
		if breaks := slices.IndexFunc(append(slices.Clone(b.Changes), report.Change{}), func(c report.Change) bool { return c.Level != report.Major }); breaks > 0 {
			summary += fmt.Sprintf(" (%d breaking)", breaks)
		}
	}
	switch n := len(b.StepChanges); {
	case n > 0 && len(b.Changes) == 0:
		summary = count(n, "step") + " with another outcome"
	case n > 0:
		summary += ", and " + count(n, "step") + " with another outcome"
	case len(b.Changes) == 0 && !b.StepsCompared:
		summary = "no change in what it offers"
	}
	upgrade := map[report.Status]string{report.Passed: "the upgrade works", report.Failed: "the upgrade fails", report.Skipped: "the upgrade was not tried"}[b.Upgrade]
	return fmt.Sprintf("%s; calls for a %s bump; %s", summary, b.SuggestedBump, upgrade)
}

// changeNote is what a list says of a change after its name.
func changeNote(c report.Change) string {
	if c.Level != report.Major {
		return Plain(c.Detail)
	}
	return strings.TrimPrefix(Plain(c.Detail)+", breaking", ", ")
}

func (pg page) baseline(b *report.Baseline) []string {
	if b == nil {
		return nil
	}
	shown := b.Changes
	if !pg.Verbose {
		shown = shown[:min(len(shown), shownChanges)]
	}
	var rows [][]string
	for _, c := range shown {
		note := pg.faint(changeNote(c))
		if c.Level == report.Major {
			note = pg.doubt(changeNote(c))
		}
		rows = append(rows, []string{Plain(string(c.Change) + " " + c.Noun()), Plain(c.Name), note})
	}
	lines := columns(rows, false)
	if more := len(b.Changes) - len(shown); more > 0 {
		lines = append(lines, pg.faint(fmt.Sprintf("and %d more, which --verbose lists", more)))
	}
	lines = append(lines, pg.stepChanges(b.StepChanges)...)
	return append([]string{pg.faint("since "+Plain(b.Version)+":") + " " + baselineSummary(b)}, indent(lines)...)
}

func markdownBaseline(b *report.Baseline) []string {
	if b == nil {
		return nil
	}
	table := func(changes []report.Change) string {
		lines := []string{"| Change | Name | |", "| :-- | :-- | :-- |"}
		for _, c := range changes {
			note := prose(changeNote(c))
			if c.Level == report.Major {
				note = "⚠️ " + note
			}
			lines = append(lines, fmt.Sprintf("| %s | %s | %s |", prose(Plain(string(c.Change)+" "+c.Noun())), codeCell(Plain(c.Name)), note))
		}
		return strings.Join(lines, "\n")
	}
	blocks := []string{fmt.Sprintf("**Since %s:** %s.", prose(Plain(b.Version)), prose(baselineSummary(b)))}
	if n := min(len(b.Changes), shownChanges); n > 0 {
		blocks = append(blocks, table(b.Changes[:n]))
		if rest := b.Changes[n:]; len(rest) > 0 {
			blocks = append(blocks, folded(count(len(rest), "more change"), []string{table(rest)}))
		}
	}
	return append(blocks, markdownStepChanges(b.StepChanges)...)
}
