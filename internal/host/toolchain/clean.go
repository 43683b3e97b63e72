package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// maxAge is how long an entry stays in the cache without being used.
const maxAge = 30 * 24 * time.Hour

// An Item describes a Pi, a Node or the compiler in the cache.
type Item struct {
	Kind     string    `json:"kind"` // "pi", "bun", "node" or "typescript"
	Version  string    `json:"version"`
	Dir      string    `json:"dir"`
	Size     int64     `json:"size"`
	LastUsed time.Time `json:"lastUsed"`
	// Problem says why the item will be built again, if it will.
	Problem string `json:"problem,omitempty"`
}

func (i Item) String() string {
	return map[string]string{kindPi: "Pi", kindBun: "Pi", kindNode: "Node", kindCompiler: "TypeScript"}[i.Kind] + " " + i.Version
}

// List returns the Pis, the Nodes and then the compilers in the cache, oldest first.
func (c *Cache) List() []Item {
	var items []Item
	for _, e := range c.installs() {
		item := e.describe()
		if _, damage := e.check(sizes); errors.Is(damage, errAbsent) {
			item.Problem = "unfinished"
		} else if damage != nil {
			item.Problem = "damaged: " + damage.Error()
		}
		items = append(items, item)
	}
	return items
}

func (c *Cache) installs() []entry {
	byVersion := func(a, b entry) int { return compareVersions(a.name, b.name) }
	return slices.Concat(
		slices.SortedFunc(slices.Values(c.entries(kindPi)), byVersion),
		slices.SortedFunc(slices.Values(c.entries(kindBun)), byVersion),
		slices.SortedFunc(slices.Values(c.entries(kindNode)), byVersion),
		slices.SortedFunc(slices.Values(c.entries(kindCompiler)), byVersion),
	)
}

func (e entry) describe() Item {
	return Item{Kind: e.kind, Version: e.name, Dir: e.path(), Size: TreeSize(e.path()), LastUsed: lastUsed(e.path())}
}

// TreeSize returns the size of the files below dir that can be read.
func TreeSize(dir string) int64 {
	var size int64
	_ = filepath.WalkDir(dir, func(_ string, file os.DirEntry, _ error) error {
		if file != nil && file.Type().IsRegular() {
			if info, err := file.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

func lastUsed(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Clean empties the cache, apart from the items that a run is using.
func (c *Cache) Clean() (removed, inUse []Item, err error) {
	for _, e := range c.installs() {
		item := e.describe()
		switch gone, failure := e.remove(); {
		case failure != nil:
			err = errors.Join(err, failure)
		case gone:
			removed = append(removed, item)
		default:
			inUse = append(inUse, item)
		}
	}
	return removed, inUse, errors.Join(err, c.removeNotes(func(string) bool { return true }))
}

// prune removes what has not been used for maxAge. It runs whenever the cache
// has grown, and what it cannot remove stays for the next time.
func (c *Cache) prune() {
	old := func(path string) bool { return time.Since(lastUsed(path)) > maxAge }
	for _, e := range c.installs() {
		if _, finished := e.record(); old(e.path()) || !finished {
			_, _ = e.remove()
		}
	}
	_ = c.removeNotes(old)
}

// remove removes the entry unless a run is using or building it.
func (e entry) remove() (bool, error) {
	lock := e.useLock()
	if locked, err := lock.TryLock(); !locked {
		return false, err
	}
	defer func() { _ = lock.Unlock() }()
	_ = os.Remove(e.path(recordName)) // first, in case the removal is cut short
	return true, fsx.RemoveAll(e.path())
}

// removeNotes removes the chosen ones of all that is no Pi, Node or compiler.
func (c *Cache) removeNotes(chosen func(path string) bool) error {
	var err error
	for _, e := range c.entries(kindLocal) {
		if chosen(e.path()) {
			_, failure := e.remove()
			err = errors.Join(err, failure)
		}
	}
	paths := slices.Concat(children(c.path("releases")), children(c.path("probes")), children(c.path(indexFolder)), children(c.path(passesFolder)))
	if fsx.Exists(c.path(scratchName)) {
		lock := c.newLock(kindNode + ".build")
		if idle, _ := lock.TryLock(); idle {
			defer func() { _ = lock.Unlock() }()
			paths = append(paths, c.path(scratchName))
		}
	}
	for _, path := range paths {
		if chosen(path) {
			err = errors.Join(err, fsx.RemoveAll(path))
		}
	}
	return err
}

func children(dir string) []string {
	files, _ := os.ReadDir(dir) // no folder, no children
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = filepath.Join(dir, file.Name())
	}
	return paths
}
