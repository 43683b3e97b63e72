package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/piverify/piverify/internal/sys/fsx"
)

const indexFolder = "api"

// KnownVersions returns the supported versions that are no prereleases, oldest first. It asks
// the registry only if its last answer lacks newest, as what comes before a release does not change.
func (c *Cache) KnownVersions(ctx context.Context, newest string) ([]string, error) {
	cat := readCatalog(c.catalogFile())
	if !cat.has(newest) {
		var err error
		if cat, err = c.catalog(ctx); err != nil {
			return nil, err
		}
	}
	return cat.stable(), nil
}

// APIIndex returns the index of a published version's API, which build makes from Pi's
// package folder when the cache has none of that revision. A Pi that is not in the cache
// is not installed for it: its own packages are unpacked, and removed again.
func (c *Cache) APIIndex(ctx context.Context, version, revision string, build func(packageDir string) ([]byte, error)) ([]byte, error) {
	file := c.path(indexFolder, version+"-"+digest(revision, CompilerVersion)+".json")
	return c.indexes.Get(ctx, file, func() ([]byte, error) {
		if index := readIndex(file); index != nil {
			return index, nil
		}
		unlock, err := c.lockBuild(ctx, indexFolder+"-"+version, "the index of Pi "+version)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if index := readIndex(file); index != nil {
			return index, nil // another run built it meanwhile
		}
		scratch := file + ".tmp"
		defer func() { _ = fsx.RemoveAll(scratch) }()
		dir, err := c.declarations(ctx, published(version), scratch)
		if err != nil {
			return nil, err
		}
		index, err := build(dir)
		if err == nil {
			_ = fsx.WriteFile(file, index, 0o644) // a full disk only costs time
		}
		return index, err
	})
}

// readIndex returns a sound index and marks it as used, or returns nil.
func readIndex(file string) []byte {
	index, err := os.ReadFile(file)
	if err != nil || !json.Valid(index) {
		return nil
	}
	_ = os.Chtimes(file, time.Time{}, time.Now())
	return index
}

// declarations returns the package folder of the release in the cache, or else of a copy below scratch.
func (c *Cache) declarations(ctx context.Context, release Release, scratch string) (string, error) {
	e := c.entry(kindPi, release.Version)
	if _, cached := e.record(); cached {
		e.hold(ctx)
		if r, damage := e.check(sizes); damage == nil {
			return e.path(r.Tree, "node_modules", release.Package), nil
		}
	}
	if c.opts.Offline {
		return "", fmt.Errorf("the cache lacks the index of Pi %s: run once without --offline", release.Version)
	}
	c.opts.Log.Info(fmt.Sprintf("Reading the API of Pi %s into the cache", release.Version))
	downloads := pool.New().WithErrors().WithFirstError()
	for _, name := range ownPackages {
		name = path.Dir(release.Package) + "/" + name
		downloads.Go(func() error {
			// A registry that lacks the sibling of that version gives npm the next.
			version, err := lowestVersion(ctx, c.opts.NPM, name, ">="+release.Version)
			if err != nil {
				return err
			}
			return unpackPublished(ctx, c.opts.NPM, name, version.Version, filepath.Join(scratch, "node_modules", name))
		})
	}
	if err := downloads.Wait(); err != nil {
		return "", fmt.Errorf("cannot fetch the declarations of Pi %s: %w", release.Version, err)
	}
	return filepath.Join(scratch, "node_modules", release.Package), nil
}
