package cli

import (
	"github.com/spf13/cobra"

	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
)

const aboutCompat = `compat finds the Pi releases on which one package passes, prints the peer range
to declare, and shows the first failure at each edge.

It runs a few releases and halves the gaps between those that disagree, so most
are inferred; the output says which. With --offline it searches the cached ones.

Exit codes: 0 some release passes, 1 none does, 2 the command line or config is
wrong, 3 could not finish.`

func (a *app) compatCommand() *cobra.Command {
	var (
		common runFlags
		format textOrJSON
	)
	command := &cobra.Command{
		Use: "compat [TARGET]", Short: "Find the Pi releases on which a package passes", Long: aboutCompat, Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, targets []string) error {
			if err := common.check(command); err != nil {
				return err
			}
			common.options.Targets = targets
			options, progress := a.withProgress(&common)
			result, err := pipeline.Compat(command.Context(), pipeline.Options(options))
			progress.Close()
			if err != nil {
				return err
			}
			if a.exit = result.ExitCode(); format.json {
				return render.JSON(a.stdout, result)
			}
			return render.Compat(a.stdout, result, render.Options{Color: wantsColor(a.stdout)})
		},
	}
	common.register(command)
	format.register(command)
	command.Flags().BoolVar(&common.options.Strict, "strict", false, "make warnings fail")
	common.registerTour(command)
	return command
}
