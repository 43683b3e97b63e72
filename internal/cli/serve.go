package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/serve"
)

// serveCommand is hidden, since only the client of the same release speaks its protocol.
func (a *app) serveCommand() *cobra.Command {
	var common runFlags
	command := &cobra.Command{
		Use: "serve TEST-RUN TARGET", Short: "Play the steps of piverify/test", Hidden: true, Args: cobra.ExactArgs(2),
		Run: func(command *cobra.Command, args []string) {
			common.options.Targets = args[1:]
			serve.Serve(command.Context(), os.Stdin, a.stdout, pipeline.Options(common.options), args[0])
		},
	}
	common.register(command)
	common.registerPi(command)
	return command
}
