package pipeline

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// Files is what a Watcher tells the one who watches the disk for it.
type Files interface {
	// Watch adds files and folders, before any is packed.
	Watch(paths ...string) error
	// Ignore replaces the files in a package's folder whose saving changes nothing.
	Ignore(dir string, files []string)
	// Build calls pack, whose scripts may write to the checkout. That returns the folder in which dir's tarball is unpacked, or "".
	Build(dir string, pack func() (unpacked string))
}

// A Watcher verifies the same targets again and again, one run at a time, and keeps between runs what a change leaves valid.
type Watcher struct {
	Files Files
	// Early is told of a piece of work as it ends, if it is the first, has new errors, or failed last time. Calls do not overlap.
	Early func(label string, errors []report.Finding)

	pis         *pis
	credentials []string
	// changed are the paths whose effect has not been worked out yet, and finished the jobs whose results hold, by target.
	changed  []string
	finished map[string]*job

	mu    sync.Mutex
	slots map[string]*keptSlot
	// failed has the pieces that had errors when they last ran, and shown the errors of this run.
	failed map[piece]bool
	shown  []report.Finding
	told   bool
}

// Run is the function Run for what these paths affect. The report also has the other packages, as they last were.
func (w *Watcher) Run(ctx context.Context, options Options, changed []string) (Result, error) {
	if w.slots == nil {
		w.finished, w.slots, w.failed = map[string]*job{}, map[string]*keptSlot{}, map[piece]bool{}
	}
	w.changed, w.shown, w.told = append(w.changed, changed...), nil, false
	v := newVerifier(options)
	if v.watcher = w; w.pis != nil {
		v.pis, v.pool, v.observed.Credentials = w.pis, w.pis.pool, w.credentials
	}
	result, err := v.verify(ctx)
	for _, j := range v.jobs {
		if j.finished {
			w.finished[j.member.Alone()] = j
		}
	}
	// The toolchain remembers a failure, such as that of a registry which may be back by the next save.
	if w.pis, w.credentials = v.pis, v.observed.Credentials; v.pis != nil && ctx.Err() == nil && (err != nil || result.Report.Status == report.Errored) {
		_ = v.pis.Close()
		w.pis = nil
		clear(w.finished)
	}
	return result, err
}

// Close removes the sandboxes.
func (w *Watcher) Close() {
	for _, kept := range w.slots {
		_ = kept.Close() // The next run sweeps up what is left.
	}
	if w.pis != nil {
		_ = w.pis.Close()
	}
}

// resume puts the finished jobs that no change affects in the place of their new ones, and those that failed before the others.
func (w *Watcher) resume(v *verifier) error {
	var paths []string
	for _, j := range v.selected() {
		paths = slices.Concat(paths, []string{cmp.Or(j.member.Root(), j.member.Dir, j.member.File)}, configFiles(v.Config, j.member, j.config))
	}
	if err := w.Files.Watch(slices.DeleteFunc(paths, func(path string) bool { return path == "" })...); err != nil {
		return err
	}
	affected := workspace.Affected(v.members(), w.changed, v.changeSettings)
	for i, j := range v.jobs {
		target := j.member.Alone()
		if old := w.finished[target]; old != nil && j.member.Skip == "" && !slices.Contains(affected, j.member) {
			old.v, old.member, old.unmatchedSkips = v, j.member, nil
			v.jobs[i], v.packings[j.member] = old, old.packing
			continue
		}
		if delete(w.finished, target); w.failedLast(piece{target: target}) {
			j.priority -= len(v.jobs)
		}
	}
	w.changed = nil
	return nil
}

// watchPack runs a pack, and has its own output and what it leaves out ignored.
func (w *Watcher) watchPack(p *packing, builds bool, pack func()) {
	if w == nil || p.member.Dir == "" {
		pack()
		return
	}
	if !builds {
		pack()
	} else {
		w.Files.Build(p.member.Dir, func() string {
			if pack(); p.tarball == nil {
				return ""
			}
			return p.tarball.Dir
		})
	}
	w.Files.Ignore(p.member.Dir, p.unusedFiles())
}

// unusedFiles lists the files of the checkout that bear on nothing. Where anything is built, any file may.
func (p *packing) unusedFiles() (unused []string) {
	var used []string
	for member := range p.v.packings {
		settings, _ := p.v.configs.settings(member) // A mistake there is reported when it is packed.
		if runsScripts(member, settings) || settings.Pack.Dir != "" || p.member.Dir == p.member.Root() {
			return nil
		}
		used = append(used, configFiles(p.v.Config, member, settings)...)
	}
	for name, node := range p.contents.Checkout {
		path := filepath.Join(p.member.Dir, name)
		setting := slices.Contains([]string{".yaml", ".yml", ".npmignore", ".gitignore", ".npmrc"}, filepath.Ext(name))
		if !node.Folder && !setting && !p.contents.Ships(name) && !slices.ContainsFunc(used, func(root string) bool { return fsx.Within(root, path) }) {
			unused = append(unused, path)
		}
	}
	return unused
}
