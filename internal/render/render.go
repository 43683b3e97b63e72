// Package render writes a report in each output format. It decides nothing:
// the verdict is in the report. Whatever a report says may have come from a
// package, so every format keeps it from being read as anything but text.
package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/piverify/piverify/report"
)

// Options adjust the formats that they apply to.
type Options struct {
	// Color styles the text format with ANSI codes.
	Color bool
	// Verbose adds scenarios, phases and every package's table to the text format.
	Verbose bool
	// RepoPrefix is the working folder relative to the repository's root, with forward slashes.
	RepoPrefix string
	// RerunFlags ends each rerun command. It is already quoted for the shell.
	RerunFlags string
	// RerunPattern is the value of --run, for the rerun commands of the packages in which it matches.
	RerunPattern string
	// RecheckFlags ends the --only command as RerunFlags does the others.
	RecheckFlags string
	// NoCommands leaves out both, for a report on copies that no command names.
	NoCommands bool
}

var formats = []struct {
	name   string
	render func(*report.Report, Options) (string, error)
}{
	{"text", text},
	{"json", jsonReport},
	{"junit", junit},
	{"markdown", markdown},
	{"github", annotations},
	{"lcov", lcov},
	{"html", htmlPage},
	{"sarif", sarif},
}

// Formats returns the names that Write accepts, the default first.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// Write writes a concluded report to w in the named format.
func Write(w io.Writer, format string, r *report.Report, opts Options) error {
	for _, f := range formats {
		if f.name != format {
			continue
		}
		out, err := f.render(r, opts)
		if err != nil {
			return fmt.Errorf("encoding the %s report: %w", format, err)
		}
		_, err = io.WriteString(w, out)
		return err
	}
	return fmt.Errorf("unknown format %q: use one of %s", format, strings.Join(Formats(), ", "))
}
