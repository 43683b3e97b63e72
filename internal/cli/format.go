package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

// textOrJSON is the --format flag of a command whose output is no report.
type textOrJSON struct{ json bool }

func (f *textOrJSON) register(command *cobra.Command) {
	command.Flags().Var(f, "format", "write `FORMAT` to stdout: text, json")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *textOrJSON) Set(value string) error {
	if f.json = value == "json"; !f.json && value != "text" {
		return errors.New("use text or json")
	}
	return nil
}

func (f *textOrJSON) String() string {
	if f.json {
		return "json"
	}
	return "text"
}

func (*textOrJSON) Type() string { return "string" }
