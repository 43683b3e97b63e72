package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/monorepo/gate"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// outputFlags say where a report goes, and in which formats.
type outputFlags struct {
	format string
	files  []string
	// run is --run, for the rerun commands, and recheck has the flags of an --only command.
	run, recheck string
	// known is the one earlier report that the run reads.
	known string
}

func (o *outputFlags) register(command *cobra.Command) {
	formats := render.Formats()
	command.Flags().StringVar(&o.format, "format", formats[0], "write `FORMAT` to stdout: "+strings.Join(formats, ", "))
	command.Flags().StringArrayVar(&o.files, "report", nil, "also write a report, as `FORMAT=PATH` (repeatable)")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

func (o *outputFlags) wants(format string) bool {
	return o.format == format || slices.ContainsFunc(o.files, func(file string) bool { return strings.HasPrefix(file, format+"=") })
}

// check refuses a report that could not be written, before the work that it would describe.
func (o *outputFlags) check() error {
	formats, paths := []string{o.format}, []string{}
	for _, file := range o.files {
		format, path, _ := strings.Cut(file, "=")
		if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
			return &report.InputError{Message: fmt.Sprintf("--report %s names no file", file), Fix: "give FORMAT=PATH, as in --report junit=results.xml."}
		}
		if slices.Contains(paths, fsx.Destination(path)) {
			return &report.InputError{Message: fmt.Sprintf("two reports would go to %s", path), Fix: "give each its own file."}
		}
		formats, paths = append(formats, format), append(paths, fsx.Destination(path))
	}
	for _, format := range formats {
		if !slices.Contains(render.Formats(), format) {
			return &report.InputError{Message: fmt.Sprintf("%q is not a format", format), Fix: "use one of " + strings.Join(render.Formats(), ", ") + "."}
		}
	}
	return nil
}

// checkInputs refuses a report in place of a file that the run reads, or of the list that --out writes.
// Every file in a package's folder counts as read, since its build or its tarball may take it.
func (o *outputFlags) checkInputs(options piverify.Options) error {
	inputs := sync.OnceValue(func() []string { return pipeline.Inputs(pipeline.Options(options)) })
	for _, file := range o.files {
		_, path, _ := strings.Cut(file, "=")
		if options.Out != "" && fsx.Destination(path) == fsx.Real(filepath.Join(options.Out, gate.ListFile)) {
			return &report.InputError{Message: "--report and --out would both write " + path, Fix: "give the report another name."}
		}
		if o.isKnown(path) {
			return &report.InputError{
				Message: fmt.Sprintf("--report %s would replace the report that --known reads, and so accept each new finding", file),
				Fix:     "name another file, and move it there once you accept what it has.",
			}
		}
		if info, err := os.Stat(path); err != nil || info.Size() == 0 || !isReplaceable(path) || isReport(path) {
			continue
		}
		// A link in a package is a file of that package, wherever it leads.
		if liesIn(fsx.Real(path), inputs()) || liesIn(fsx.Real(filepath.Dir(path)), inputs()) {
			return &report.InputError{
				Message: fmt.Sprintf("--report %s would replace a file that is among this run's inputs, and is no report", file),
				Fix:     "name another file, or remove that one first.",
			}
		}
	}
	return nil
}

func (o *outputFlags) isKnown(path string) bool { return fsx.IsAmong(path, []string{o.known}) }

// liesIn reports whether a real path is one of the places, or below one.
func liesIn(path string, places []string) bool {
	parent := filepath.Dir(path)
	return fsx.IsAmong(path, places) || parent != path && liesIn(parent, places)
}

func isReplaceable(path string) bool {
	info, err := os.Stat(path)
	return path != "" && (err != nil || info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/"))
}

func (o *outputFlags) write(stdout io.Writer, result *report.Report, verbose bool, rerun string) error {
	options := render.Options{Verbose: verbose, RerunFlags: rerun, RerunPattern: o.run, RecheckFlags: o.recheck, RepoPrefix: repoPrefix()}
	var failures error
	for _, file := range o.files {
		format, path, _ := strings.Cut(file, "=")
		var content bytes.Buffer
		err := render.Write(&content, format, result, options)
		if err == nil {
			err = writeReport(path, content.Bytes())
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot write the report %s: %w", path, err))
		}
	}
	options.Color = wantsColor(stdout)
	return errors.Join(failures, render.Write(stdout, o.format, result, options))
}

// writeReport replaces a file in one step, but writes through a link, and into a pipe or a device.
func writeReport(path string, content []byte) error {
	if isReplaceable(path) {
		return fsx.Replace(path, content)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// repoPrefix returns the working folder relative to its repository, as annotations need it.
func repoPrefix() string {
	here := fsx.Real(".")
	root := here
	for !fsx.Exists(filepath.Join(root, ".git")) {
		if root == filepath.Dir(root) {
			// A checkout made without Git has only the runner's word for its root.
			if root = fsx.Real(os.Getenv("GITHUB_WORKSPACE")); !fsx.Within(root, here) {
				return ""
			}
			break
		}
		root = filepath.Dir(root)
	}
	if rel, err := filepath.Rel(root, here); err == nil && rel != "." {
		return filepath.ToSlash(rel)
	}
	return ""
}
