// Package cli is piverify's command line: flags in, a report and an exit code out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/muesli/termenv"
	"github.com/spf13/cobra"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// The exit codes that no report decides.
const (
	exitFault      = 1
	exitInput      = 2
	exitUnverified = 3
)

// memoryLimit makes the collector work harder before piverify grows large.
const memoryLimit = 96 << 20

// version is set by release builds.
var version string

// A Verifier does the work of the root command, as [piverify.Verify] does.
type Verifier func(context.Context, piverify.Options) (*report.Report, error)

// An app is what the commands share.
type app struct {
	args           []string
	stdout, stderr io.Writer
	verifier       Verifier
	// exit is the exit code of a command that returns no error.
	exit int
	// parsed says that the command line was understood, so an error is not cobra's.
	parsed bool
}

// Main runs piverify with the given arguments and returns its exit code. It
// takes charge of the process: its signals, its memory and its orphans.
func Main(args []string, stdout, stderr io.Writer, verifier Verifier) int {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	defer proc.AdoptOrphans()()
	// An older console of Windows shows colours, progress and Pi's screen only when it is asked to.
	if restore, err := termenv.EnableVirtualTerminalProcessing(termenv.NewOutput(stdout)); err == nil {
		defer func() { _ = restore() }()
	}
	ctx, stop := withSignals()
	defer stop()

	a := &app{args: args, stdout: stdout, stderr: stderr, verifier: verifier}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if signal, interrupted := errors.AsType[*interruption](context.Cause(ctx)); interrupted {
		return signal.exitCode()
	}
	if err == nil {
		return a.exit
	}
	if !a.parsed {
		err = &report.InputError{Message: err.Error(), Fix: fmt.Sprintf("see `%s --help`.", command.CommandPath())}
	}
	return a.fail(err)
}

// fail prints an error and returns its exit code.
func (a *app) fail(err error) int {
	prefix := "piverify: "
	for line := range strings.SplitSeq(err.Error(), "\n") {
		_, _ = fmt.Fprintln(a.stderr, prefix+render.Plain(line))
		prefix = "  "
	}
	if _, input := errors.AsType[*report.InputError](err); input {
		return exitInput
	}
	return exitUnverified
}

func (a *app) rootCommand() *cobra.Command {
	root := a.verifyCommand()
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRun = func(*cobra.Command, []string) { a.parsed = true }
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("piverify {{.Version}}\n")
	root.AddCommand(
		a.listCommand(),
		a.initCommand(),
		a.tryCommand(),
		a.compatCommand(),
		a.installedCommand(),
		a.cacheCommand(),
		a.explainCommand(),
		a.serveCommand(),
	)
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, found := debug.ReadBuildInfo(); found && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "devel"
}
