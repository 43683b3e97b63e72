package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

const explainWidth = 80

func (a *app) explainCommand() *cobra.Command {
	var ids []string
	for _, rule := range report.Rules() {
		ids = append(ids, string(rule.ID))
	}
	return &cobra.Command{
		Use:       "explain [RULE]",
		Short:     "Explain a rule, or list them all",
		Example:   "  piverify explain import-missing",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ids,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := io.WriteString(a.stdout, listRules())
				return err
			}
			rule, known := report.RuleID(args[0]).Rule()
			if !known {
				return unknownRule(args[0], ids)
			}
			_, err := io.WriteString(a.stdout, explainRule(rule))
			return err
		},
	}
}

func unknownRule(id string, ids []string) error {
	fix := "`piverify explain` lists the rules."
	if meant, ok := suggest.Closest(id, ids); ok {
		fix = fmt.Sprintf("did you mean %s? %s", meant, fix)
	}
	return &report.InputError{Message: fmt.Sprintf("there is no rule called %q", id), Fix: fix}
}

func listRules() string {
	var text strings.Builder
	for _, rule := range report.Rules() {
		fmt.Fprintf(&text, "%-20s %-8s %s\n", rule.ID, rule.Severity, rule.Summary)
	}
	return text.String()
}

func explainRule(rule report.Rule) string {
	wrap := func(text string) string { return ansi.Wordwrap(text, explainWidth, "") }
	return strings.Join([]string{
		fmt.Sprintf("%s (%s)", rule.ID, rule.Severity),
		wrap(rule.Summary + " " + rule.Explanation),
		"Example:\n    " + strings.ReplaceAll(rule.Example, "\n", "\n    "),
		wrap("Fix: " + rule.Fix),
		fmt.Sprintf("To change its severity, in piverify.yaml:\n    rules: {%s: off}    # or warning, or error\n", rule.ID),
	}, "\n\n")
}
