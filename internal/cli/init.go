package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/piverify/piverify/internal/cli/scaffold"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

const aboutInit = `init verifies the package in DIR (by default this folder) and writes its
piverify.yaml: exact Pi versions, what Pi loaded, the variables, hosts and programs
that the package asked for, and a first scenario. In a monorepo's root it writes
one file for all members.

Tools and commands run only in the sealed tour. Their scenarios are written as
comments. It writes the file only once it has passed, and never overwrites one.
It adds to a file that has nothing but the key pack.`

func (a *app) initCommand() *cobra.Command {
	var common runFlags
	command := &cobra.Command{
		Use: "init [DIR]", Short: "Write a first piverify.yaml from a real run", Long: aboutInit, Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if common.options.Config != "" {
				return &report.InputError{Message: "init writes piverify.yaml, and takes no --config", Fix: "leave the flag out, and move the file afterwards."}
			}
			if err := common.check(command); err != nil {
				return err
			}
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			options, progress := a.withProgress(&common)
			path, result, err := scaffold.Init(command.Context(), dir, pipeline.Options(options))
			progress.Close()
			if err != nil {
				return err
			}
			return a.concludeInit(path, result, common.verbose)
		},
	}
	common.register(command)
	common.registerPi(command)
	_ = command.Flags().MarkHidden("config")
	return command
}

func (a *app) concludeInit(path string, result *report.Report, verbose bool) error {
	if err := render.Write(a.stdout, "text", result, render.Options{Color: wantsColor(a.stdout), Verbose: verbose}); err != nil {
		return err
	}
	a.exit = result.ExitCode()
	next := "Wrote " + render.Plain(path) + ". Next, uncomment the scenarios that are safe to run."
	if path == "" {
		next = "Wrote nothing, because the config would not pass. Fix the above, or choose other versions with --pi."
	}
	_, err := fmt.Fprintf(a.stdout, "\n%s\n", next)
	return err
}
