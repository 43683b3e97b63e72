// Package saves tells which files a person has saved. Events only prompt a look at the
// disk, so it makes no difference whether an editor writes in place or by renaming.
package saves

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/piverify/piverify/internal/sys/fsx"
)

const (
	// One save is several events. They are over after a pause of quiet, or at the latest after settle.
	quiet, settle = 25 * time.Millisecond, 300 * time.Millisecond
	// maxHashed is the size above which a file is known only by its size and time.
	maxHashed = 4 << 20
)

// incidental matches the names of editors' and other programs' own files, and the folders that no author edits.
var incidental = regexp.MustCompile(`^(node_modules|\.git|\.DS_Store|4913|\.#.*|#.*#|\..*\.sw[a-p])$|(~|\.tmp|\.log|\.tsbuildinfo|___jb_\w+___)$`)

// Files watches files and whole folders. It is safe for concurrent use.
type Files struct {
	notifier *fsnotify.Watcher
	// own reports whether a file is the caller's output.
	own func(path string, info fs.FileInfo) bool

	// mu is held while a build runs, so that no save is reported then. Stopping a build could leave the checkout half changed.
	mu    sync.Mutex
	roots []string
	known map[string]state
	// saved has yet to be reported, and wake says that it may have something that no event announces.
	saved []string
	wake  chan struct{}
	// built are the files that builds write, and suspects those that changed during the last one.
	built, suspects map[string]bool
	ignored         map[string][]string
}

type state struct {
	size, modified int64
	digest         [sha256.Size]byte
}

// New returns Files that watch nothing yet. The caller must close them.
func New(own func(path string, info fs.FileInfo) bool) (*Files, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, cannotWatch(err)
	}
	return &Files{notifier: notifier, own: own, known: map[string]state{}, wake: make(chan struct{}, 1), built: map[string]bool{}, ignored: map[string][]string{}}, nil
}

func cannotWatch(err error) error {
	return fmt.Errorf("cannot watch the files: %w\n  fix: on Linux, raise fs.inotify.max_user_watches and max_user_instances", err)
}

// Close stops watching.
func (f *Files) Close() { _ = f.notifier.Close() }

// Watch adds files and folders. What they hold now counts as seen.
func (f *Files) Watch(paths ...string) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range paths {
		if path = fsx.Real(path); !slices.ContainsFunc(f.roots, func(root string) bool { return fsx.Within(root, path) }) {
			f.roots = append(f.roots, path)
			found := map[string]state{}
			err = errors.Join(err, f.scan(path, found))
			maps.Copy(found, f.known)
			f.known = found
		}
	}
	return err
}

// Ignore replaces the files of one owner whose saving is not to be reported.
func (f *Files) Ignore(owner string, files []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ignored[owner] = slices.Sorted(slices.Values(files))
}

// Next waits until files have been saved, created or removed, and returns their paths.
func (f *Files) Next(ctx context.Context) ([]string, error) {
	for {
		var pause, limit <-chan time.Time
		for waiting := true; waiting; {
			select {
			case <-f.notifier.Events:
			case <-f.notifier.Errors: // Events were lost, which a look makes up for.
			case <-f.wake:
			case <-pause:
				waiting = false
			case <-limit:
				waiting = false
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
			if pause = time.After(quiet); limit == nil {
				limit = time.After(settle)
			}
		}
		if saved, err := f.take(); len(saved) > 0 || err != nil {
			return saved, err
		}
	}
}

func (f *Files) take() ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed, err := f.look()
	saved := slices.DeleteFunc(append(f.saved, changed...), func(path string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(f.ignored)), func(files []string) bool {
			_, found := slices.BinarySearch(files, path)
			return found
		})
	})
	f.saved = nil
	slices.Sort(saved)
	return slices.Compact(saved), err
}

// look returns the files that differ from what is known, and knows them as they are from then on.
func (f *Files) look() (changed []string, err error) {
	now := map[string]state{}
	for _, root := range f.roots {
		err = errors.Join(err, f.scan(root, now))
	}
	for path, was := range f.known {
		if now[path] != was {
			changed = append(changed, path)
		}
	}
	for path := range now {
		if _, existed := f.known[path]; !existed {
			changed = append(changed, path)
		}
	}
	f.known = now
	return changed, err
}

// scan adds the files at root to found, and has their folders watched. A file that is renamed over loses a watch of its own.
func (f *Files) scan(root string, found map[string]state) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // It has just gone, or may not be read.
			return nil
		case path != root && incidental.MatchString(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			return f.add(path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !incidental.MatchString(entry.Name()) && !f.own(path, info) {
			found[path] = f.stateOf(path, info)
		}
		if path == root {
			return f.add(filepath.Dir(path))
		}
		return nil
	})
}

func (f *Files) add(dir string) error {
	if err := f.notifier.Add(dir); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return cannotWatch(err)
	}
	return nil
}

func (f *Files) stateOf(path string, info fs.FileInfo) state {
	now := state{size: info.Size(), modified: info.ModTime().UnixNano()}
	if was := f.known[path]; was.size == now.size && was.modified == now.modified {
		return was
	}
	if now.size <= maxHashed {
		now.digest = digestOf(path)
	}
	return now
}

// digestOf returns zero for a file that cannot be read.
func digestOf(path string) (digest [sha256.Size]byte) {
	if data, err := os.ReadFile(path); err == nil {
		digest = sha256.Sum256(data)
	}
	return digest
}
