package toolchain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/npm"
)

// ownPackages are the packages that Pi supplies to extensions, which share its version.
var ownPackages = []string{agentName, "pi-ai", "pi-agent-core", "pi-tui"}

// isOwnPackage reports whether name is one of the packages, under either
// scope, on which a peer range is a range of Pi versions.
func isOwnPackage(name string) bool {
	return slices.ContainsFunc(ownPackages, func(own string) bool { return name == scope+own || name == formerScope+own })
}

// Default returns the releases to run for a package with these
// peerDependencies when no spec was given. There is always a required one.
func (c *Cache) Default(ctx context.Context, peers map[string]string) (required, advisory []Release, err error) {
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, nil, err
	}
	chosen, advised := readPeers(peers).choose(cat)
	if len(chosen) == 0 {
		c.opts.Log.Warn(fmt.Sprintf("No Pi release from %s on meets the package's peer ranges; using latest", oldestPi))
		chosen = []string{cat.latest()}
	}
	return releasesOf(chosen), releasesOf(advised), nil
}

// Claimed returns those of releases that bound what a manifest's ranges on
// Pi's own packages allow: the ones that its author is likely to have tried.
func Claimed(releases []Release, dependencies map[string]string) []string {
	var versions []string
	for _, release := range releases {
		versions = append(versions, release.Version)
	}
	return ends(keep(versions, readPeers(dependencies).inRanges))
}

// A claim is what a package's peer ranges say together about Pi.
type claim struct {
	ranges []npm.Range
	// renamed says that a peer has Pi's present scope, which older releases do not supply.
	renamed bool
}

func readPeers(peers map[string]string) claim {
	var c claim
	for name, text := range peers {
		if !isOwnPackage(name) {
			continue
		}
		c.renamed = c.renamed || strings.HasPrefix(name, scope)
		// A dist-tag or a protocol such as catalog: says nothing about versions.
		if r, err := npm.ParseRange(text); err == nil {
			c.ranges = append(c.ranges, r)
		}
	}
	return c
}

func (c claim) inRanges(version string) bool {
	return !slices.ContainsFunc(c.ranges, func(r npm.Range) bool { return !r.Contains(version) })
}

func (c claim) allows(version string) bool {
	return c.inRanges(version) && (!c.renamed || published(version).Package == agentPackage)
}

func (c claim) choose(cat *catalog) (required, advisory []string) {
	latest, hasFloor := cat.latest(), !c.inRanges("0.0.0")
	if !hasFloor && c.allows(latest) {
		return []string{latest}, nil
	}
	required = ends(keep(cat.stable(), c.allows))
	if len(required) == 0 {
		return nil, nil
	}
	if !hasFloor {
		required = required[len(required)-1:]
	}
	if !c.allows(latest) {
		advisory = []string{latest}
	}
	return required, advisory
}
