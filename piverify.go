// Package piverify checks that a package for the Pi coding agent works for someone
// who runs `pi install`. [Verify] does all that the piverify command does.
//
// The packages pack, sandbox, inspect and smoke offer its steps one at a time.
package piverify

import (
	"context"
	"io"
	"log/slog"
	"regexp"
	"time"

	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// Options match the flags of the piverify command. A value that is set beats the config's.
type Options struct {
	// Targets are folders of packages or monorepos, .tgz files and npm:NAME specs. None means the working folder.
	Targets []string
	// Pi lists the Pis to run, each a version, a dist-tag, a range, all:RANGE, last:N or a path.
	Pi []string
	// Config is the file to read in place of the piverify.yaml beside the target.
	Config string
	// Run selects scenarios by name.
	Run *regexp.Regexp
	// Strict makes warnings fail.
	Strict bool
	// Keep leaves the sandboxes on disk.
	Keep bool
	// Offline uses only what is cached.
	Offline bool
	// NoCache runs Pi even where an earlier run with the same inputs passed.
	NoCache bool
	// NoTour leaves out the tour, which uses every command and tool inside a seal.
	NoTour bool
	// Exercise runs the tour with the config's grants and real effects.
	Exercise bool
	// Explore is how long to go on exploring each package after its tour. Seed decides the order in which things are tried.
	Explore time.Duration
	Seed    uint64
	// Jobs bounds the work that is done at once. Zero means the number of CPUs, and at least 2.
	Jobs int
	// Timeout bounds Pi's start and each step. Zero means the config's, or a minute.
	Timeout time.Duration
	// Node is the path of the Node that runs Pi.
	Node string
	// Live is the real model for live scenarios, as PROVIDER/MODEL.
	Live string
	// TraceDir is where to save each scenario's events and model requests.
	TraceDir string
	// Since is a Git ref and Shard is I/N. They select among the packages.
	Since, Shard string
	// Out is where to write the tarballs and their publish order, if all pass.
	Out string
	// Timelines keeps what the HTML format shows beyond the others: each step with its screen and requests, and the source.
	Timelines bool
	// Baseline is the earlier release to compare with and to upgrade from: a version, a dist-tag, git:REF, a .tgz or a
	// folder written as a path. "latest" is the dist-tag that users install, and "false" is none.
	Baseline string
	// Known is the path of an earlier JSON report, whose findings are listed and fail nothing.
	Known string
	// Only is the id of a finding of an earlier run on this machine. Only what showed that finding is done again.
	Only string
	// Log, if set, is told of downloads and other slow or unusual work.
	Log *slog.Logger
	// Progress, if set, is called as each piece of work begins, and returns what to call at its end. Calls overlap.
	Progress func(label string) (done func(ok bool))
}

// Verify packs each target, installs it into a sandbox and checks it on each Pi.
//
// Its only error is a [*report.InputError], for a mistake in the options or the config.
// Whatever else goes wrong, the end of ctx included, is a status in the report.
func Verify(ctx context.Context, options Options) (*report.Report, error) {
	result, err := pipeline.Run(ctx, pipeline.Options(options))
	return result.Report, err
}

// Render writes a report in a format of the piverify command: text, json, junit, markdown, github, lcov, html or sarif.
func Render(w io.Writer, format string, r *report.Report) error {
	return render.Write(w, format, r, render.Options{})
}
