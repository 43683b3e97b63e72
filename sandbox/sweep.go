package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// A slot goes, with its caches and any kept sandbox, when it has not been used
// for maxAge or when maxSlots others have been used since.
const (
	maxAge   = 7 * 24 * time.Hour
	maxSlots = 256
)

// Clean removes every slot that is not in use, kept sandboxes included.
func Clean(ctx context.Context) error {
	root, unlock, err := lockRoot(ctx, nil)
	if err != nil {
		return err
	}
	defer unlock()
	sweep(root, true)
	return nil
}

// sweep removes what killed runs left behind, and old slots or all. The root must be locked.
func sweep(root string, all bool) {
	for i, slot := range slotsByAge(root) {
		dir := filepath.Join(root, slot.Name())
		run := filepath.Join(dir, runName)
		expired := all || i >= maxSlots || time.Since(slot.ModTime()) > maxAge
		abandoned := fsx.Exists(run) && !fsx.Exists(filepath.Join(run, keptName))
		if !expired && !abandoned || inUse(dir) {
			continue
		}
		if mark, _ := os.ReadFile(filepath.Join(run, markName)); len(mark) > 0 {
			proc.KillMarked(string(mark))
		}
		// Whatever cannot go now is tried again by the next run.
		if expired {
			_ = fsx.RemoveAll(dir)
		} else if !fsx.Exists(filepath.Join(run, keptName)) { // its run may have ended since we looked
			_ = fsx.RemoveAll(run)
		}
	}
}

func inUse(slot string) bool {
	lock := flock.New(filepath.Join(slot, lockName))
	locked, _ := lock.TryLock()
	_ = lock.Unlock()
	return !locked
}

// slotsByAge lists the most recently used first. A folder with no lock is not one that piverify made.
func slotsByAge(root string) []os.FileInfo {
	entries, _ := os.ReadDir(root)
	var slots []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && fsx.Exists(filepath.Join(root, entry.Name(), lockName)) {
			slots = append(slots, info)
		}
	}
	slices.SortFunc(slots, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return slots
}
