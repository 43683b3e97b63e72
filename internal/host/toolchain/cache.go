// Package toolchain resolves Pi versions and keeps each Pi, a Node that can
// run it, and the TypeScript compiler in a cache that concurrent runs share.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/memo"
)

// layout is the one name in the cache's folder that piverify reads, writes or removes, since that folder may be shared.
const layout = "toolchain-v1"

// Options configure a Cache.
type Options struct {
	// Dir is the cache's folder; "" means DefaultDir.
	Dir string
	// Node is the only Node to use; "" picks one for each Pi.
	Node string
	// Offline forbids all downloads.
	Offline bool
	// NPM says how to reach the registry; nil means as from the working folder.
	NPM *npm.Settings
	// Log hears of downloads and fallbacks; it may be nil.
	Log *slog.Logger
}

// A Cache hands out Pi installs. It is safe for concurrent use, and answers
// each question once. What it has handed out stays on disk until Close.
type Cache struct {
	opts Options

	catalogs memo.Map[struct{}, *catalog]
	pis      memo.Map[Release, *Pi]
	repairs  memo.Map[Release, bool]
	nodes    memo.Map[string, *node] // by the range that they meet
	probes   memo.Map[string, *node] // by path

	compilers memo.Map[struct{}, Compiler]
	indexes   memo.Map[string, []byte] // by file

	mu   sync.Mutex
	held map[string]*flock.Flock
}

// DefaultDir returns PIVERIFY_CACHE, or else a folder in the user's cache folder.
func DefaultDir() (string, error) {
	if dir := os.Getenv("PIVERIFY_CACHE"); dir != "" {
		return fsx.Real(dir), nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for the cache (%w): set PIVERIFY_CACHE", err)
	}
	return fsx.Real(filepath.Join(dir, "piverify")), nil
}

// Open returns the cache. It creates nothing until something is needed.
func Open(opts Options) (*Cache, error) {
	var err error
	if opts.Dir == "" {
		if opts.Dir, err = DefaultDir(); err != nil {
			return nil, err
		}
	}
	opts.Dir = fsx.Real(opts.Dir)
	if opts.NPM == nil {
		if opts.NPM, err = npm.Load(context.Background(), "."); err != nil {
			return nil, err
		}
	}
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	return &Cache{opts: opts, held: map[string]*flock.Flock{}}, nil
}

// Dir returns the cache's folder.
func (c *Cache) Dir() string { return c.opts.Dir }

// Close lets other processes remove the entries that this Cache handed out.
// The end of the process does the same.
func (c *Cache) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	for _, lock := range c.held {
		err = errors.Join(err, lock.Unlock())
	}
	clear(c.held)
	return err
}

func (c *Cache) path(parts ...string) string {
	return filepath.Join(c.opts.Dir, layout, filepath.Join(parts...))
}

// passesFolder holds the results of packages that passed.
const passesFolder = "passes"

// PassFile returns the path of a cached pass. It goes when the cache is cleaned, or has not been written for long.
func (c *Cache) PassFile(name string) string { return c.path(passesFolder, name+".json") }

func (c *Cache) unwritable(err error) error {
	return fmt.Errorf("cannot write to the cache (%w): free some space, or set PIVERIFY_CACHE to a folder that you can write to", err)
}
