package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/saves"
	"github.com/piverify/piverify/internal/watch"
	"github.com/piverify/piverify/report"
)

var errOutdated = errors.New("a newer save has outdated the run")

// A watchLoop verifies on each save.
type watchLoop struct {
	*app
	common  *runFlags
	outputs *outputFlags
	rerun   string
	watcher *watch.Watcher
}

// watch runs until ctx ends.
func (a *app) watch(ctx context.Context, common *runFlags, outputs *outputFlags, rerun string) error {
	paths, err := watchedAtFirst(common.options.Targets, common.options.Config)
	if common.options.Out != "" || common.options.Keep || common.options.Only != "" {
		err = &report.InputError{Message: "--watch goes with none of --out, --keep and --only", Fix: "use those in a run of their own."}
	}
	if err = cmp.Or(err, outputs.check()); err != nil {
		return err
	}
	files, err := saves.New(a.isOutput(outputs, common.options.TraceDir))
	if err != nil {
		return err
	}
	defer files.Close()
	loop := &watchLoop{app: a, common: common, outputs: outputs, rerun: rerun, watcher: watch.New(files)}
	defer loop.watcher.Close()
	err = files.Watch(paths...)
	for saved := []string(nil); err == nil; {
		running, outdate := context.WithCancelCause(ctx)
		over := make(chan struct{})
		go func(saved []string) {
			defer close(over)
			loop.verify(running, saved)
		}(saved)
		saved, err = files.Next(ctx)
		outdate(errOutdated)
		<-over
	}
	return err
}

// watchedAtFirst returns what to watch while a mistake in the config keeps the rest from being known.
func watchedAtFirst(targets []string, config string) (paths []string, err error) {
	if len(targets) == 0 {
		targets = []string{"."}
	}
	for _, path := range append(slices.Clone(targets), config) {
		info, err := os.Stat(path)
		if path == "" || strings.HasPrefix(path, "npm:") {
			continue
		} else if err != nil || info.IsDir() && !holdsPackage(path) {
			return nil, &report.InputError{Message: "there is no package to watch at " + path, Fix: "name a package's folder or a monorepo's root."}
		}
		paths = append(paths, path)
	}
	if len(paths) == 0 {
		return nil, &report.InputError{Message: "a published package has no file to watch", Fix: "name a folder, or give --config."}
	}
	return paths, nil
}

// holdsPackage keeps a folder such as HOME from being read whole.
func holdsPackage(dir string) bool {
	members, _ := workspace.Discover([]string{dir}, workspace.Options{})
	return len(members) > 0 || fsx.Exists(filepath.Join(dir, "package.json"))
}

// isOutput returns a test for the files that this command writes, through the shell too.
func (a *app) isOutput(outputs *outputFlags, traceDir string) func(string, fs.FileInfo) bool {
	var paths []string
	if traceDir != "" {
		paths = append(paths, fsx.Real(traceDir))
	}
	for _, file := range outputs.files {
		_, path, _ := strings.Cut(file, "=")
		paths = append(paths, fsx.Destination(path))
	}
	var streams []fs.FileInfo
	for _, stream := range []io.Writer{a.stdout, a.stderr} {
		if file, isFile := stream.(*os.File); isFile {
			info, _ := file.Stat() // A stream that is closed is the same as no file.
			streams = append(streams, info)
		}
	}
	return func(path string, info fs.FileInfo) bool {
		return slices.ContainsFunc(streams, func(stream fs.FileInfo) bool { return os.SameFile(stream, info) }) ||
			slices.ContainsFunc(paths, func(own string) bool { return fsx.Within(own, path) || fsx.IsTempOf(own, path) })
	}
}

func (l *watchLoop) verify(ctx context.Context, saved []string) {
	names := make([]string, len(saved))
	for i, path := range saved {
		names[i], _ = filepath.Rel(fsx.Real("."), path)
	}
	if len(names) > 0 {
		_, _ = fmt.Fprintf(l.stderr, "\n── saved %s\n\n", render.Plain(evidence.List(names)))
	}
	l.outputs.removeEarlier()
	options, progress := l.withProgress(l.common)
	l.watcher.Early = func(label string, found []report.Finding) {
		if len(found) == 0 {
			_, _ = fmt.Fprintf(progress, "✓ %s has passed; the rest is running\n", render.Plain(label))
		}
		_ = render.Findings(progress, found, render.Options{Color: wantsColor(l.stderr)})
	}
	result, err := l.watcher.Run(ctx, pipeline.Options(options), saved)
	if progress.Close(); ctx.Err() != nil {
		return
	}
	if err == nil {
		_, _ = fmt.Fprintln(l.stderr)
		err = l.outputs.write(l.stdout, result.Report, l.common.verbose, l.rerun)
	}
	if err != nil {
		l.fail(err)
	}
	_, _ = fmt.Fprintln(l.stderr, "\nWaiting for a save. Ctrl-C ends this.")
}
