// Package watch is what `--watch` adds to a series of runs: it knows which saves matter,
// keeps sandboxes and installs from one run to the next, and shows errors as they are found.
package watch

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/saves"
	"github.com/piverify/piverify/report"
)

// A Watcher is the pipeline.Watcher of one series of runs.
type Watcher struct {
	*saves.Files
	// Early is told of a piece of work as it ends, if it is the first, has new errors, or failed last time. Calls do not overlap.
	Early func(label string, errors []report.Finding)

	series pipeline.Series

	mu    sync.Mutex
	slots map[string]*keptSlot
	// failed has the pieces that had errors when they last ran, and shown the errors of this run.
	failed map[pipeline.Piece]bool
	shown  []report.Finding
	// reported says that Early has been called in this run.
	reported bool
}

// New returns a Watcher that watches through files.
func New(files *saves.Files) *Watcher {
	return &Watcher{Files: files, slots: map[string]*keptSlot{}, failed: map[pipeline.Piece]bool{}}
}

// Run verifies what the saved paths affect. Calls must not overlap.
func (w *Watcher) Run(ctx context.Context, options pipeline.Options, saved []string) (pipeline.Result, error) {
	w.shown, w.reported = nil, false
	return w.series.Run(ctx, options, w, saved)
}

// Close removes the sandboxes. It leaves the Files open.
func (w *Watcher) Close() {
	for _, kept := range w.slots {
		_ = kept.Close() // The next run sweeps up what is left.
	}
	w.series.Close()
}

// Planned watches the paths.
func (w *Watcher) Planned(paths []string) error { return w.Watch(paths...) }

// Packed ignores the saves of those files of a checkout that bear on nothing.
func (w *Watcher) Packed(dir string, contents *evidence.Contents, inputs func() ([]string, bool)) {
	configFiles, anyFile := inputs()
	var unused []string
	for name, node := range contents.Checkout {
		path := filepath.Join(dir, name)
		setting := slices.Contains([]string{".yaml", ".yml", ".npmignore", ".gitignore", ".npmrc"}, filepath.Ext(name)) ||
			slices.ContainsFunc(configFiles, func(root string) bool { return fsx.Within(root, path) })
		if !anyFile && !node.Folder && !setting && !contents.Ships(name) {
			unused = append(unused, path)
		}
	}
	w.Ignore(dir, unused)
}

// WantsEarly is true, since somebody is waiting.
func (w *Watcher) WantsEarly() bool { return true }

// FailedLast reports whether a piece had errors when it last ran.
func (w *Watcher) FailedLast(p pipeline.Piece) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for failed := range w.failed {
		if failed.Target == p.Target && (p.Pi == "" || failed.Pi == p.Pi) && (p.Name == "" || failed.Name == p.Name) {
			return true
		}
	}
	return false
}

// ReportEarly passes on to Early what is news.
func (w *Watcher) ReportEarly(p pipeline.Piece, label string, failures []report.Finding) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fresh := slices.DeleteFunc(slices.Clone(failures), func(f report.Finding) bool {
		return slices.ContainsFunc(w.shown, func(shown report.Finding) bool {
			return shown.File == f.File && shown.Line == f.Line && shown.Message == f.Message
		})
	})
	switch {
	case len(fresh) > 0:
		w.failed[p], w.shown = true, append(w.shown, fresh...)
	case len(failures) > 0, !w.failed[p] && w.reported:
		return
	default:
		delete(w.failed, p)
	}
	w.reported = true
	w.Early(label, fresh)
}
