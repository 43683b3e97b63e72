package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// outputFlags say where a report goes, and in which formats.
type outputFlags struct {
	run    string // --run, for the rerun commands
	format string
	files  []string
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
		if slices.Contains(paths, fsx.Real(path)) {
			return &report.InputError{Message: fmt.Sprintf("two reports would go to %s", path), Fix: "give each its own file."}
		}
		formats, paths = append(formats, format), append(paths, fsx.Real(path))
	}
	for _, format := range formats {
		if !slices.Contains(render.Formats(), format) {
			return &report.InputError{Message: fmt.Sprintf("%q is not a format", format), Fix: "use one of " + strings.Join(render.Formats(), ", ") + "."}
		}
	}
	return nil
}

// removeEarlier removes the reports of an earlier run, so that none says passed if this one ends without a report.
func (o *outputFlags) removeEarlier() {
	for _, file := range o.files {
		format, path, _ := strings.Cut(file, "=")
		if !slices.Contains(render.Formats(), format) || !isReplaceable(path) {
			continue
		}
		// What cannot be removed cannot be replaced, which is reported then.
		if _, err := os.Readlink(path); err == nil {
			_ = os.Truncate(path, 0) // A link must still lead to the file that is written later.
		} else {
			_ = os.Remove(path)
		}
	}
}

// reportFlags finds the values of --report in a command line that does not parse.
func reportFlags(args []string) (files []string) {
	for i, arg := range args {
		if file, found := strings.CutPrefix(arg, "--report="); found || i > 0 && args[i-1] == "--report" {
			files = append(files, file)
		}
	}
	return files
}

func isReplaceable(path string) bool {
	info, err := os.Stat(path)
	return path != "" && (err != nil || info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/"))
}

func (o *outputFlags) write(stdout io.Writer, result *report.Report, verbose bool, rerun string) error {
	options := render.Options{Verbose: verbose, RerunFlags: rerun, RerunPattern: o.run, RepoPrefix: repoPrefix()}
	var failures error
	for _, file := range o.files {
		format, path, _ := strings.Cut(file, "=")
		if err := writeReport(path, func(w io.Writer) error { return render.Write(w, format, result, options) }); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot write the report %s: %w", path, err))
		}
	}
	options.Color = wantsColor(stdout)
	return errors.Join(failures, render.Write(stdout, o.format, result, options))
}

// writeReport replaces a file in one step, but writes through a link, and into a pipe or a device.
func writeReport(path string, write func(io.Writer) error) error {
	if isReplaceable(path) {
		return fsx.WriteWith(fsx.Real(path), 0o644, write)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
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
