package toolchain

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/piverify/piverify/internal/host/npm"
)

// A catalog is what the registry has of Pi under both names, from oldestPi on.
type catalog struct {
	// Engines maps each version to the range of Node versions that it needs.
	Engines map[string]string `json:"engines"`
	Tags    map[string]string `json:"tags"`

	// stale is why the registry gave no answer, when this is an earlier one.
	stale error
}

// stable returns the versions that are no prereleases, oldest first.
func (cat *catalog) stable() []string {
	return slices.DeleteFunc(cat.versions(), func(v string) bool { return parseVersion(v).Prerelease() != "" })
}

func (cat *catalog) versions() []string {
	return slices.SortedFunc(maps.Keys(cat.Engines), compareVersions)
}

func (cat *catalog) has(version string) bool {
	_, ok := cat.Engines[version]
	return ok
}

// latest returns the version with that tag, or the newest where a mirror has lost the tag.
func (cat *catalog) latest() string {
	if tagged := cat.Tags["latest"]; cat.has(tagged) {
		return tagged
	}
	versions := cat.stable()
	if len(versions) == 0 {
		versions = cat.versions()
	}
	return versions[len(versions)-1]
}

// Releases returns every supported release that is no prerelease, oldest
// first. Offline, it returns those in the cache.
func (c *Cache) Releases(ctx context.Context) ([]Release, error) {
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, err
	}
	if c.opts.Offline {
		cat = c.installed()
	}
	return releasesOf(cat.stable()), nil
}

// catalog returns a catalog that is not empty. Offline, or when the registry
// fails, it is that registry's last answer, so a spec means what it meant then.
func (c *Cache) catalog(ctx context.Context) (*catalog, error) {
	return c.catalogs.Get(ctx, struct{}{}, func() (*catalog, error) {
		file := c.catalogFile()
		if c.opts.Offline {
			return c.offlineCatalog(file)
		}
		cat, err := fetchCatalog(ctx, c.opts.NPM)
		if err == nil {
			_ = writeJSON(file, cat) // only a later fallback needs it
			return cat, nil
		}
		if cat = readCatalog(file); len(cat.Engines) == 0 || ctx.Err() != nil {
			return nil, fmt.Errorf("cannot list Pi's releases: %w", err)
		}
		c.opts.Log.Warn(fmt.Sprintf("Using an earlier list of Pi's releases, in which latest is %s: %v", cat.latest(), err))
		cat.stale = err
		return cat, nil
	})
}

func (c *Cache) catalogFile() string {
	return c.path("releases", digest(c.opts.NPM.RegistryFor(agentPackage), c.opts.NPM.RegistryFor(formerPackage))+".json")
}

func (c *Cache) offlineCatalog(file string) (*catalog, error) {
	cat := readCatalog(file)
	maps.Copy(cat.Engines, c.installed().Engines)
	if len(cat.Engines) == 0 {
		return nil, fmt.Errorf("no Pi is in the cache at %s: run once without --offline", c.opts.Dir)
	}
	return cat, nil
}

// installed returns the catalog of the versions in the cache.
func (c *Cache) installed() *catalog {
	cat := newCatalog()
	for _, e := range c.entries(kindPi) {
		if r, ok := e.record(); ok && isVersion(e.name) {
			cat.Engines[e.name] = r.Engines
		}
	}
	return cat
}

func newCatalog() *catalog { return &catalog{Engines: map[string]string{}, Tags: map[string]string{}} }

func readCatalog(file string) *catalog {
	var cat catalog
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &cat) != nil || cat.Engines == nil {
		return newCatalog()
	}
	return &cat
}

func fetchCatalog(ctx context.Context, settings *npm.Settings) (*catalog, error) {
	names := []string{formerPackage, agentPackage} // the later one's tags win
	failures := make([]error, len(names))
	packuments := make([]*npm.Packument, len(names))
	iter.Iterator[string]{MaxGoroutines: len(names)}.ForEachIdx(names, func(i int, name *string) {
		packuments[i], failures[i] = settings.Packument(ctx, *name)
	})
	for _, err := range slices.Backward(failures) {
		if err != nil && !errors.Is(err, npm.ErrNotFound) {
			return nil, err
		}
	}
	cat := newCatalog()
	for _, packument := range packuments {
		if packument != nil {
			cat.add(packument)
		}
	}
	if len(cat.Engines) == 0 {
		return nil, fmt.Errorf("the registry has no %s: check npm's registry setting", agentPackage)
	}
	return cat, nil
}

func (cat *catalog) add(p *npm.Packument) {
	for version, manifest := range p.Versions {
		if isVersion(version) && compareVersions(version, oldestPi) >= 0 && published(version).Package == p.Name {
			cat.Engines[version] = manifest.Node
		}
	}
	delete(cat.Tags, "latest") // the former name's says nothing once the new name has releases
	for tag, version := range p.DistTags {
		if cat.has(version) {
			cat.Tags[tag] = version
		}
	}
}

// digest returns a short file name that stands for parts.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
