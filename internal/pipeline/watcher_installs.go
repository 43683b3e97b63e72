package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/piverify/piverify/internal/evidence"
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

// claim is sandbox.Claim, but returns the package's last slot if that allows the same.
func (w *Watcher) claim(ctx context.Context, key string, options sandbox.Options) (*sandbox.Slot, error) {
	if w == nil {
		return sandbox.Claim(ctx, key, options)
	}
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

// install is Slot.Install, but only replaces the files of the last install if the dependencies are the same.
func (w *Watcher) install(ctx context.Context, slot *sandbox.Slot, p parcel, options sandbox.InstallOptions) (result installed, err error) {
	source, kept := sourceOf(p.tarball), w.keptAs(slot)
	dependencies := p.dependencies()
	if last, found := kept.installs.LoadAndDelete(options.Way); found {
		if last, _ := last.(keptInstall); last.dependencies == dependencies && !last.Changed() && last.Refresh(source, options, p.tarball.Dir) == nil {
			result.install = last.Install
		}
	}
	if result.install == nil {
		result.install, result.fault, err = slot.Install(ctx, source, options)
	}
	if result.install != nil && dependencies != "" {
		kept.installs.Store(options.Way, keptInstall{result.install, dependencies})
	}
	return result, err
}

// keptAs returns an empty keptSlot if there is no Watcher.
func (w *Watcher) keptAs(slot *sandbox.Slot) *keptSlot {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, kept := range w.slots {
			if kept.Slot == slot {
				return kept
			}
		}
	}
	return &keptSlot{}
}

// dependencies returns all that an install depends on beside the package's files, or "" if it depends on those too.
func (p parcel) dependencies() string {
	t := p.tarball
	builds := func(file string) bool { return file == "binding.gyp" || evidence.Below("node_modules", file) }
	if t.Repository != "" || hasInstallScript(t.Manifest) || slices.ContainsFunc(t.Files, builds) {
		return ""
	}
	lock, _ := os.ReadFile(filepath.Join(t.Dir, "npm-shrinkwrap.json")) // Most have none.
	fields := evidence.Manifest(t.Manifest.Raw).Get("{name,dependencies,optionalDependencies,peerDependencies,peerDependenciesMeta,bundleDependencies,bundledDependencies,bin,os,cpu,libc}")
	all := fmt.Sprint(fields.Value(), string(lock))
	for _, s := range p.siblings.Unpublished {
		all += s.Tarball.Integrity
	}
	return all
}
