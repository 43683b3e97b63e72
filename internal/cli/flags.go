package cli

import (
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/log"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// runFlags are the flags of every command that runs packages.
type runFlags struct {
	options piverify.Options
	verbose bool
}

func (f *runFlags) register(command *cobra.Command) {
	command.Flags().StringVar(&f.options.Config, "config", "", "read `FILE` in place of piverify.yaml")
	_ = command.MarkFlagFilename("config", "yaml", "yml")
	f.registerMachine(command)
}

func (f *runFlags) registerMachine(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&f.options.Jobs, "jobs", 0, "run at most `N` things at once (default: the number of CPUs, and at least 2)")
	flags.DurationVar(&f.options.Timeout, "timeout", 0, "allow Pi's start and each step this `DURATION` (default 60s)")
	flags.BoolVar(&f.options.Offline, "offline", false, "use only what is cached")
	flags.StringVar(&f.options.Node, "node", "", "run Pi with the Node at `PATH`")
	flags.BoolVar(&f.verbose, "verbose", false, "show every scenario and the time of each phase")
}

func (f *runFlags) registerPi(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.options.Pi, "pi", nil,
		"run on Pi `SPEC`: a version, dist-tag, range, all:RANGE, last:N or path; SPEC+bun is the compiled binary (repeat it, or use commas)")
	_ = command.RegisterFlagCompletionFunc("pi", cobra.FixedCompletions([]string{"latest", "latest+bun", "last:3", "all:"}, cobra.ShellCompDirectiveNoSpace))
}

func (f *runFlags) registerCache(command *cobra.Command) {
	command.Flags().BoolVar(&f.options.NoCache, "no-cache", false, "run Pi even where an earlier run with the same inputs passed")
}

func (f *runFlags) registerTour(command *cobra.Command) {
	command.Flags().BoolVar(&f.options.NoTour, "no-tour", false, "leave out the tour, which uses every command and tool inside a seal")
	command.Flags().BoolVar(&f.options.Exercise, "exercise", false, "run the tour with the config's sandbox grants and real effects")
	command.Flags().DurationVar(&f.options.Explore, "explore", 0, "go on exploring each package for this `DURATION` after its tour")
	command.Flags().Uint64Var(&f.options.Seed, "seed", 0, "make the tour's random choices from `N`")
}

// check refuses the zero values, which the options would take for a flag that was not given.
func (f *runFlags) check(command *cobra.Command) error {
	switch flags := command.Flags(); {
	case flags.Changed("jobs") && f.options.Jobs == 0:
		return &report.InputError{Message: "--jobs 0 would run nothing", Fix: "give 1 or more."}
	case flags.Changed("timeout") && f.options.Timeout == 0:
		return &report.InputError{Message: "--timeout 0s allows no time", Fix: "give a duration such as 60s."}
	case flags.Changed("baseline") && f.options.Baseline == "":
		return &report.InputError{Message: `--baseline "" names no release`, Fix: "give latest, a version or a path, or false for none."}
	case flags.Changed("only") && f.options.Only == "":
		return &report.InputError{Message: `--only "" names no finding`, Fix: "give an id from the last report."}
	case flags.Changed("live") && f.options.Live == "":
		return &report.InputError{Message: `--live "" is not PROVIDER/MODEL`, Fix: "name both, as in --live openai/gpt-5."}
	}
	return nil
}

// withProgress returns the flags' options with progress and logs going to stderr, until progress is closed.
func (a *app) withProgress(f *runFlags) (options piverify.Options, progress *render.Progress) {
	progress = render.NewProgress(a.stderr, isTerminal(a.stderr))
	logger := log.New(progress)
	if f.verbose {
		logger.SetLevel(log.DebugLevel)
	}
	options = f.options
	options.Progress, options.Log = progress.Start, slog.New(logger)
	return options, progress
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// wantsColor follows no-color.org.
func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == ""
}

// notRerun are the flags that a rerun command leaves out. It keeps every other flag that was given.
var notRerun = []string{
	"pi", "since", "shard", "run", // The report says which of these each package needs.
	"format", "report", "verbose", "trace", "keep", "watch", "jobs",
	"out", // One package on one Pi must not replace a release.
}

// notRechecked are the further flags that an --only command leaves out. What it needs of them is kept with the finding.
var notRechecked = []string{"only", "known", "no-tour", "explore", "seed", "baseline"}

// flagWords returns the flags that were given, but for some, as shell words.
func flagWords(command *cobra.Command, except []string) string {
	var words []string
	command.Flags().Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); {
		case slices.Contains(except, flag.Name):
		case flag.Value.Type() != "bool":
			words = append(words, "--"+flag.Name, render.ShellQuote(value))
		case value == "true":
			words = append(words, "--"+flag.Name)
		}
	})
	return strings.Join(words, " ")
}
