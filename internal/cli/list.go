package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// A listing is the plan, in the shape of its JSON.
type listing struct {
	SchemaVersion int      `json:"schemaVersion"`
	Packages      []listed `json:"packages"`
	Skipped       []listed `json:"skipped"`
}

type listed struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Target  string   `json:"target"`
	Needs   []string `json:"needs"`
	Reason  string   `json:"reason,omitempty"`
	// Fault says why the package is sure to fail.
	Fault string `json:"fault,omitempty"`
}

func (a *app) listCommand() *cobra.Command {
	var options piverify.Options
	var format string
	command := &cobra.Command{
		Use:   "list [flags] [TARGET...]",
		Short: "Show which packages would be verified, in order, and why the rest are skipped",
		Example: `  piverify list --since origin/main
  piverify list --format json | jq -c '[.packages[].target]'`,
		RunE: func(command *cobra.Command, targets []string) error {
			if format != "text" && format != "json" {
				return &report.InputError{Message: fmt.Sprintf("%q is not a format of list", format), Fix: "use text or json."}
			}
			options.Targets = targets
			members, err := pipeline.Plan(command.Context(), pipeline.Options(options))
			if err != nil {
				return err
			}
			if slices.ContainsFunc(members, func(m pipeline.Planned) bool { return len(m.Faults) > 0 }) {
				a.exit = exitFault
			}
			if format == "json" {
				return listingOf(members).writeJSON(a.stdout)
			}
			return listingOf(members).writeText(a.stdout)
		},
	}
	command.Flags().StringVar(&format, "format", "text", "write `FORMAT`: text, json")
	command.Flags().StringVar(&options.Config, "config", "", "read `FILE` in place of piverify.yaml")
	registerSelection(command, &options)
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// registerSelection adds the flags that choose among a monorepo's packages.
func registerSelection(command *cobra.Command, options *piverify.Options) {
	command.Flags().StringVar(&options.Since, "since", "", "select only the packages changed since the Git `REF`, and their dependents")
	command.Flags().StringVar(&options.Shard, "shard", "", "select only part `I/N` of the packages")
}

func listingOf(members []pipeline.Planned) listing {
	l := listing{SchemaVersion: report.SchemaVersion, Packages: []listed{}, Skipped: []listed{}}
	for _, m := range members {
		item := listed{Name: m.Name, Version: m.Version, Target: m.Alone(), Needs: []string{}, Reason: m.Skip}
		for _, sibling := range m.Installs() {
			item.Needs = append(item.Needs, sibling.Name)
		}
		if len(m.Faults) > 0 {
			item.Fault = m.Faults[0].Message
		}
		if m.Skip == "" {
			l.Packages = append(l.Packages, item)
		} else {
			l.Skipped = append(l.Skipped, item)
		}
	}
	return l
}

func (l listing) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(l)
}

func (l listing) writeText(w io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(verb string, p listed, remark string) {
		cells := []string{verb, p.Name, cmp.Or(p.Version, "-"), p.Target, remark}
		for i, cell := range cells {
			cells[i] = render.Plain(strings.ReplaceAll(cell, "\t", " "))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	for _, p := range l.Packages {
		switch {
		case p.Fault != "":
			row("fail", p, p.Fault)
		case len(p.Needs) > 0:
			row("verify", p, "needs "+strings.Join(p.Needs, ", "))
		default:
			row("verify", p, "")
		}
	}
	for _, p := range l.Skipped {
		row("skip", p, p.Reason)
	}
	_ = table.Flush() // into memory
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}
