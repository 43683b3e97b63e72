package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

const about = `piverify checks that a Pi package works for someone who runs "pi install".

It packs the package, installs the tarball into an isolated HOME with Pi's own
installer, compares what was shipped with what Pi loads, and checks every use of
Pi's API. It then uses every command and tool in a real, sealed pi, and plays the
scenarios of piverify.yaml. It does all that on each Pi version.

A TARGET is a package's folder (by default this one), a monorepo's root, a .tgz,
or npm:NAME[@VERSION].

Exit codes: 0 verified, 1 a package is at fault, 2 the command line or config is
wrong, 3 could not verify.`

const examples = `  piverify
  piverify packages/ext --pi 0.85.1,latest
  piverify npm:pi-web-access --pi last:3 --format json`

func (a *app) verifyCommand() *cobra.Command {
	var (
		common  runFlags
		outputs outputFlags
		run     string
		watch   bool
	)
	options := &common.options
	command := &cobra.Command{
		Use: "piverify [flags] [TARGET...]", Long: about, Example: examples, Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, targets []string) (err error) {
			if pack.Nested() {
				_, _ = fmt.Fprintln(a.stderr, "piverify: this script was started by piverify's own packing, so there is nothing to do here")
				return nil
			}
			outputs.known = options.Known
			withdrawEarlier(&outputs, options.Out)
			if options.Run, err = compileRun(run); err != nil {
				return err
			}
			if err := common.check(command); err != nil {
				return err
			}
			options.Targets, options.Timelines = targets, outputs.wants("html")
			outputs.run, outputs.recheck = run, flagWords(command, slices.Concat(notRerun, notRechecked))
			if err := outputs.checkInputs(*options); err != nil {
				return err
			}
			if watch {
				return a.watch(command.Context(), &common, &outputs, flagWords(command, notRerun))
			}
			return a.verify(command.Context(), &common, &outputs, flagWords(command, notRerun))
		},
	}
	command.SetFlagErrorFunc(func(failed *cobra.Command, err error) error {
		if failed == command {
			// Parsing stopped at the mistake.
			outputs.files = flagValues(a.args, "--report")
			for _, out := range flagValues(a.args, "--out") {
				options.Out = out
			}
			for _, known := range flagValues(a.args, "--known") {
				outputs.known = known
			}
			withdrawEarlier(&outputs, options.Out)
		}
		return err
	})
	common.register(command)
	common.registerPi(command)
	outputs.register(command)
	registerSelection(command, options)
	flags := command.Flags()
	flags.BoolVar(&options.Strict, "strict", false, "make warnings fail")
	flags.BoolVar(&watch, "watch", false, "verify again on each save, beginning with what failed last")
	flags.StringVar(&run, "run", "", "play only the scenarios whose names match `REGEX`")
	common.registerTour(command)
	common.registerCache(command)
	flags.StringVar(&options.Baseline, "baseline", "", "compare with, and upgrade from, the release `SPEC`: a dist-tag such as latest, a version, a range, git:REF, a .tgz or a ./folder")
	flags.StringVar(&options.Known, "known", "", "list the findings that the earlier JSON `REPORT` has, and fail only on others")
	flags.StringVar(&options.Only, "only", "", "check only the finding with this `ID` again, which is quick and no full verdict")
	flags.StringVar(&options.Live, "live", "", "play the live scenarios against the real `PROVIDER/MODEL`")
	flags.StringVar(&options.TraceDir, "trace", "", "save each scenario's events and model requests in `DIR`")
	flags.StringVar(&options.Out, "out", "", "if all pass, write the tarballs and their publish order to `DIR`")
	flags.BoolVar(&options.Keep, "keep", false, "keep the sandboxes, and print the commands that open Pi in them")
	return command
}

func compileRun(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, &report.InputError{Message: "--run: " + err.Error(), Fix: "put a backslash before characters such as ( and *."}
	}
	return compiled, nil
}

func (a *app) verify(ctx context.Context, common *runFlags, outputs *outputFlags, rerun string) error {
	if err := outputs.check(); err != nil {
		return err
	}
	options, progress := a.withProgress(common)
	result, err := a.verifier(ctx, options)
	progress.Close()
	if err != nil {
		return err
	}
	a.exit = result.ExitCode()
	if err := outputs.write(a.stdout, result, common.verbose, rerun); err != nil {
		// A package's fault outranks a report that could not be written.
		if code := a.fail(err); a.exit == 0 {
			a.exit = code
		}
	}
	return nil
}
