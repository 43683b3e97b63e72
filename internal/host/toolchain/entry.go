package toolchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// The kinds of entries, which are also the names of their folders.
const (
	kindPi    = "pi"
	kindNode  = "node"
	kindLocal = "local" // holds only data about a Pi that was given by path
)

const (
	recordName = "entry.json"
	platform   = runtime.GOOS + "/" + runtime.GOARCH
	lockPoll   = 50 * time.Millisecond
)

// An entry is the folder of one Pi or Node. Each build goes into a tree with a
// new name, and counts once the record that names it has been written. Nothing
// is renamed, which a conda prefix would not survive, and the orphan of a
// killed run cannot write into the next build.
type entry struct {
	cache      *Cache
	kind, name string
}

// A record describes a finished build.
type record struct {
	Platform string `json:"platform"`
	Tree     string `json:"tree"`
	// Listing is the checksum of the list of the tree's files.
	Listing uint32 `json:"listing"`
	// Engines is the range of Node versions that a Pi needs.
	Engines string `json:"engines,omitempty"`
	// Prefix is the path that the tree has compiled in, if any.
	Prefix string `json:"prefix,omitempty"`
}

func (c *Cache) entry(kind, name string) entry { return entry{c, kind, name} }

// entries returns the entries of a kind, finished or not.
func (c *Cache) entries(kind string) []entry {
	dirs, _ := os.ReadDir(c.path(kind)) // no folder, no entries
	entries := make([]entry, len(dirs))
	for i, dir := range dirs {
		entries[i] = c.entry(kind, dir.Name())
	}
	return entries
}

func (e entry) path(parts ...string) string {
	return e.cache.path(append([]string{e.kind, e.name}, parts...)...)
}

// record returns the entry's record, if it has one that this machine can use.
func (e entry) record() (record, bool) {
	var r record
	data, err := os.ReadFile(e.path(recordName))
	ok := err == nil && json.Unmarshal(data, &r) == nil && r.Platform == platform && filepath.IsLocal(r.Tree)
	return r, ok
}

// check returns the entry's record, or what is wrong with the entry.
func (e entry) check(depth depth) (record, error) {
	r, ok := e.record()
	if !ok {
		return r, errAbsent
	}
	if r.Prefix != "" && r.Prefix != e.path(r.Tree) && !e.cache.opts.Offline {
		return r, fmt.Errorf("it was built for %s", r.Prefix)
	}
	return r, checkTree(e.path(r.Tree), r.Listing, depth)
}

var errAbsent = errors.New("it is not in the cache")

// ensure returns the record of a sound entry, which fill makes anew if the cache lacks it or it is damaged.
func (c *Cache) ensure(ctx context.Context, e entry, depth depth, what string, fill func(tree string) error) (record, error) {
	absent := func() error { return fmt.Errorf("the cache lacks a sound %s: run once without --offline", what) }
	return c.ensureWith(ctx, e, depth, what, absent, func() (record, error) {
		c.opts.Log.Info("Putting " + what + " into the cache")
		r, err := e.build(func(tree string, _ *record) error { return fill(tree) })
		if err != nil {
			return r, fmt.Errorf("cannot fetch %s: %w", what, err)
		}
		return r, nil
	})
}

// ensureWith calls build, under the entry's lock, unless the entry is sound. Offline, absent explains a missing one.
func (c *Cache) ensureWith(ctx context.Context, e entry, depth depth, what string, absent func() error, build func() (record, error)) (record, error) {
	e.hold(ctx)
	r, damage := e.check(depth)
	switch {
	case damage == nil:
		return r, nil
	case c.opts.Offline && errors.Is(damage, errAbsent):
		return r, absent()
	case c.opts.Offline:
		return r, fmt.Errorf("the cached %s is damaged (%w): run once without --offline to rebuild it", what, damage)
	}
	unlock, err := c.lockBuild(ctx, e.kind+"-"+e.name, what)
	if err != nil {
		return r, err
	}
	defer unlock()
	if r, damage = e.check(depth); damage == nil {
		return r, nil // another run built it meanwhile
	}
	if !errors.Is(damage, errAbsent) {
		c.opts.Log.Warn(fmt.Sprintf("The cached %s is damaged: %v", what, damage))
	}
	return build()
}

// build replaces the entry by what fill puts into an empty folder. The caller
// holds a lock that keeps other builders away.
func (e entry) build(fill func(tree string, r *record) error) (record, error) {
	r := record{Platform: platform}
	// The record goes first, so that a half-removed tree is never taken for a whole one.
	_ = os.Remove(e.path(recordName))
	_ = fsx.RemoveAll(e.path()) // what an orphan is still writing goes with the next clean-up
	if err := os.MkdirAll(e.path(), 0o755); err != nil {
		return r, e.cache.unwritable(err)
	}
	r.Tree = fmt.Sprintf("%x", time.Now().UnixMicro())
	tree := e.path(r.Tree)
	if err := os.Mkdir(tree, 0o755); err != nil {
		return r, e.cache.unwritable(err)
	}
	err := fill(tree, &r)
	if err == nil {
		err = e.commit(&r)
	}
	if err != nil {
		_ = fsx.RemoveAll(e.path())
		return r, err
	}
	e.cache.prune()
	return r, nil
}

func (e entry) commit(r *record) (err error) {
	if r.Listing, err = listTree(e.path(r.Tree)); err == nil {
		err = writeJSON(e.path(recordName), r)
	}
	if err != nil {
		return e.cache.unwritable(err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return fsx.WriteFile(path, data, 0o644)
}

// newLock returns a lock whose file lies outside every entry and is never
// removed, as two processes could otherwise lock different files of one name.
func (c *Cache) newLock(name string) *flock.Flock {
	_ = os.MkdirAll(c.path("locks"), 0o755) // locking reports the failure
	return flock.New(c.path("locks", name), flock.SetPermissions(0o644))
}

// useLock is shared by the runs that use the entry, and exclusive for its removal.
func (e entry) useLock() *flock.Flock { return e.cache.newLock(e.kind + "-" + e.name + ".use") }

// hold keeps the entry from being removed until Close, and marks it as used.
// It does without the lock in a read-only cache, where nothing can be removed.
func (e entry) hold(ctx context.Context) {
	lock := e.useLock()
	if locked, _ := lock.TryRLockContext(ctx, lockPoll); !locked {
		return
	}
	_ = os.Chtimes(e.path(), time.Time{}, time.Now())
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	if earlier := e.cache.held[lock.Path()]; earlier != nil {
		_ = earlier.Unlock()
	}
	e.cache.held[lock.Path()] = lock
}

// lockBuild waits until nobody else is building what, and returns the function that unlocks.
func (c *Cache) lockBuild(ctx context.Context, name, what string) (func(), error) {
	lock := c.newLock(name + ".build")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		c.opts.Log.Info(fmt.Sprintf("Waiting for another install of %s", what))
		waiting, cancel := context.WithTimeout(ctx, 2*installTimeout)
		defer cancel()
		_, err = lock.TryLockContext(waiting, lockPoll)
	}
	switch {
	case err == nil:
		return func() { _ = lock.Unlock() }, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("another run has been installing %s for over %s: end it and run again", what, 2*installTimeout)
	}
	return nil, c.unwritable(err)
}
