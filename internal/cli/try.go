package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/muesli/cancelreader"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

const aboutTry = `try opens the real Pi on the installed tarball of TARGET, in the sandbox. It uses
the newest of the package's Pi versions, or of those that --pi names.

The model needs no key. It answers any prompt, and calls a tool if you type
  call greet {"name": "Ada"}

Leave with Ctrl-D. With --record, what you did is then played again, and added
to piverify.yaml if it passes.`

func (a *app) tryCommand() *cobra.Command {
	var (
		common runFlags
		try    pipeline.TryOptions
	)
	command := &cobra.Command{
		Use: "try [TARGET]", Short: "Use the package by hand, and record a scenario", Long: aboutTry, Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, targets []string) error {
			if err := common.check(command); err != nil {
				return err
			}
			if command.Flags().Changed("record") && try.Record == "" {
				return &report.InputError{Message: `--record "" names no scenario`, Fix: "give the new scenario's name."}
			}
			screen, isFile := a.stdout.(*os.File)
			if !isFile || !isTerminal(screen) || !term.IsTerminal(int(os.Stdin.Fd())) {
				return &report.InputError{Message: "try needs a terminal", Fix: "run it with neither its input nor its output redirected."}
			}
			common.options.Targets = targets
			options, progress := a.withProgress(&common)
			try.Attach = func() (*pi.User, func(), error) {
				progress.Close()
				return attach(screen, try.Record)
			}
			tried, err := pipeline.Try(command.Context(), pipeline.Options(options), try)
			progress.Close()
			return errors.Join(a.concludeTry(tried, try.Record, err == nil), err)
		},
	}
	common.register(command)
	common.registerPi(command)
	flags := command.Flags()
	flags.StringVar(&try.World, "run", "", "start in the world of the scenario `NAME`: its files, stubs, mocks and companions")
	flags.StringVar(&try.Record, "record", "", "add what you do to piverify.yaml, as the scenario `NAME`")
	flags.StringVar(&common.options.Live, "live", "", "use the real `PROVIDER/MODEL`")
	return command
}

// attach puts the terminal into raw mode, until detach.
func attach(screen *os.File, recording string) (user *pi.User, detach func(), err error) {
	input, err := cancelreader.NewReader(os.Stdin)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the terminal: %w", err)
	}
	state, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot take over the terminal: %w", err)
	}
	size := func() proc.Size {
		columns, rows, err := term.GetSize(int(screen.Fd()))
		if err != nil || columns == 0 || rows == 0 {
			return proc.Size{Columns: 80, Rows: 24}
		}
		return proc.Size{Columns: columns, Rows: rows}
	}
	return &pi.User{Input: input, Output: screen, Size: size}, func() {
		input.Cancel()
		_ = term.Restore(int(os.Stdin.Fd()), state) // It fails only if the terminal has gone.
		if recording != "" {
			_, _ = fmt.Fprintf(screen, "Playing %q again…\n", recording)
		}
	}, nil
}

// concludeTry shows the errors of the session, and says where its recording is. A session that did not end well has no errors to trust.
func (a *app) concludeTry(tried pipeline.Tried, name string, ended bool) error {
	var faults []report.Finding
	if ended {
		for _, p := range tried.Report.Packages {
			faults = append(faults, slices.DeleteFunc(p.Findings, func(f report.Finding) bool { return !f.Fails(false) })...)
		}
	}
	var said string
	switch listing := strings.Join(tried.Lines, "\n") + "\n\n"; {
	case tried.Unsaved != "":
		said = fmt.Sprintf("The recording is in %s, because %s.\nCorrect it there, and move it into the config or name it under `include`.\n", tried.File, tried.Unsaved)
	case tried.File != "":
		said = fmt.Sprintf("%sAdded %q to %s. Read its expectations, and keep those that matter.\n", listing, name, tried.File)
	case tried.Lines != nil:
		said = listing
	case name != "" && ended:
		said = "Nothing was done, so nothing was recorded.\n"
	}
	if len(faults) > 0 || tried.Unsaved != "" {
		a.exit = 1
	}
	err := render.Findings(a.stdout, faults, render.Options{Color: wantsColor(a.stdout)})
	for line := range strings.Lines(said) {
		_, _ = fmt.Fprintln(a.stdout, render.Plain(strings.TrimSuffix(line, "\n")))
	}
	return err
}
