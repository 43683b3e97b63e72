package cli

import (
	"github.com/spf13/cobra"

	"github.com/piverify/piverify/internal/installed"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
)

const aboutInstalled = `installed shows what upgrading Pi would break in your own set-up.

It copies the packages and extensions that your Pi loads into the sandbox, without
auth.json or other secrets, and verifies them on your present Pi and on the other.
It lists only what newly breaks, and says whether a newer release of that package
passes. It changes nothing of yours.

Exit codes: 0 nothing breaks, 1 something does, 2 the command line or Pi's settings
are wrong, 3 something could not be verified.`

func (a *app) installedCommand() *cobra.Command {
	var (
		common runFlags
		format textOrJSON
		from   string
	)
	command := &cobra.Command{
		Use: "installed", Short: "Show what upgrading Pi would break in your set-up", Long: aboutInstalled, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := common.check(command); err != nil {
				return err
			}
			options, progress := a.withProgress(&common)
			result, err := installed.Verify(command.Context(), pipeline.Options(options), from)
			progress.Close()
			if err != nil {
				return err
			}
			a.exit = result.ExitCode()
			return render.Write(a.stdout, format.String(), result, render.Options{Color: wantsColor(a.stdout), Verbose: common.verbose, NoCommands: true})
		},
	}
	common.registerMachine(command)
	common.registerCache(command)
	format.register(command)
	flags := command.Flags()
	flags.StringArrayVar(&common.options.Pi, "pi", nil, "upgrade to Pi `SPEC`: a version, dist-tag or path (default latest)")
	flags.StringVar(&from, "from", "", "take Pi `SPEC` for the present one (default: the pi on PATH)")
	flags.BoolVar(&common.options.NoTour, "no-tour", false, "only load the packages and read their code, which is quicker and finds less")
	return command
}
