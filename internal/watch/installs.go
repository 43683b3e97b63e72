package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A keptSlot is a package's sandbox between the runs of a Watcher.
type keptSlot struct {
	*sandbox.Slot
	options sandbox.Options
	// installs maps a way to its keptInstall.
	installs sync.Map
}

type keptInstall struct {
	*sandbox.Install
	dependencies string
}

// Claim is sandbox.Claim, but returns the package's last slot if that allows the same.
func (w *Watcher) Claim(ctx context.Context, key string, options sandbox.Options) (*sandbox.Slot, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if kept := w.slots[key]; kept != nil && reflect.DeepEqual(kept.options, options) {
		return kept.Slot, kept.ClearScratch()
	} else if kept != nil {
		_ = kept.Close() // The claim sweeps up what is left.
		delete(w.slots, key)
	}
	slot, err := sandbox.Claim(ctx, key, options)
	if err == nil {
		w.slots[key] = &keptSlot{Slot: slot, options: options}
	}
	return slot, err
}

// Install is Slot.Install, but only replaces the files of the last install if the dependencies are the same.
func (w *Watcher) Install(ctx context.Context, slot *sandbox.Slot, p pipeline.Parcel, options sandbox.InstallOptions) (install *sandbox.Install, fault *report.Finding, err error) {
	source, kept := p.Source(), w.keptAs(slot)
	dependencies := dependenciesOf(p)
	if last, found := kept.installs.LoadAndDelete(options.Way); found {
		if last, _ := last.(keptInstall); last.dependencies == dependencies && !last.Changed() && last.Refresh(source, options, p.Tarball.Dir) == nil {
			install = last.Install
		}
	}
	if install == nil {
		install, fault, err = slot.Install(ctx, source, options)
	}
	if install != nil && dependencies != "" {
		kept.installs.Store(options.Way, keptInstall{install, dependencies})
	}
	return install, fault, err
}

// keptAs returns an empty keptSlot for a slot that has been replaced.
func (w *Watcher) keptAs(slot *sandbox.Slot) *keptSlot {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, kept := range w.slots {
		if kept.Slot == slot {
			return kept
		}
	}
	return &keptSlot{}
}

// dependenciesOf returns all that an install depends on beside the package's files, or "" if it depends on those too.
func dependenciesOf(p pipeline.Parcel) string {
	t, manifest := p.Tarball, evidence.Manifest(p.Tarball.Manifest.Raw)
	builds := func(file string) bool { return file == "binding.gyp" || evidence.Below("node_modules", file) }
	if t.Repository != "" || len(manifest.InstallScripts()) > 0 || slices.ContainsFunc(t.Files, builds) {
		return ""
	}
	lock, _ := os.ReadFile(filepath.Join(t.Dir, "npm-shrinkwrap.json")) // Most have none.
	fields := manifest.Get("{name,dependencies,optionalDependencies,peerDependencies,peerDependenciesMeta,bundleDependencies,bundledDependencies,bin,os,cpu,libc}")
	all := fmt.Sprint(fields.Value(), string(lock))
	for _, s := range p.Siblings.Unpublished {
		all += s.Tarball.Integrity
	}
	return all
}
