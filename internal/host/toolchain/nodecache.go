package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// nodeIn returns the executable in a tree that holds Node.
func nodeIn(tree string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(tree, "node.exe")
	}
	return filepath.Join(tree, "bin", "node")
}

// cachedNode returns the newest sound Node in the cache that meets the need, or nil.
func (c *Cache) cachedNode(ctx context.Context, need need) *node {
	entries := c.entries(kindNode)
	slices.SortFunc(entries, func(a, b entry) int { return compareVersions(b.name, a.name) })
	for _, e := range entries {
		if !need.metBy(e.name) {
			continue
		}
		e.hold(ctx)
		r, damage := e.check(sizes)
		if damage == nil {
			return &node{Path: nodeIn(e.path(r.Tree)), Version: e.name}
		}
		c.opts.Log.Debug(fmt.Sprintf("Passing over the cached Node %s: %v", e.name, damage))
	}
	return nil
}

// discardDamagedNodes checks every byte of the cached Nodes, and leaves those that differ to be built again.
func (c *Cache) discardDamagedNodes(ctx context.Context) error {
	if len(c.entries(kindNode)) == 0 {
		return nil
	}
	unlock, err := c.lockBuild(ctx, kindNode, "Node")
	if err != nil {
		return err
	}
	defer unlock()
	for _, e := range c.entries(kindNode) {
		if _, damage := e.check(contents); damage != nil && !errors.Is(damage, errAbsent) {
			c.opts.Log.Warn(fmt.Sprintf("The cached Node %s is damaged: %v", e.name, damage))
			if err := os.Remove(e.path(recordName)); err != nil {
				return c.unwritable(err)
			}
		}
	}
	return nil
}

// fetchNode puts a Node into the cache: conda-forge's where a conda is
// installed, and else, or if that fails, the official build.
func (c *Cache) fetchNode(ctx context.Context, need need) (*node, error) {
	// One lock for all versions, as the version is not known until a source has been asked.
	unlock, err := c.lockBuild(ctx, kindNode, "Node")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if cached := c.cachedNode(ctx, need); cached != nil {
		return cached, nil
	}
	if conda := findConda(); conda != "" && !usesMusl() { // conda-forge builds for glibc
		n, err := c.condaNode(ctx, conda, need)
		if err == nil || ctx.Err() != nil {
			return n, err
		}
		c.opts.Log.Warn(fmt.Sprintf("Cannot get Node from conda-forge: %v", err))
	}
	n, err := c.officialNode(ctx, need)
	if err != nil {
		return nil, fmt.Errorf("%s, and none could be fetched: %w\n  fix: install such a Node and put it on PATH or pass --node, or set NODEJS_ORG_MIRROR", need, err)
	}
	return n, nil
}

// buildNode builds the entry of a Node version, which counts only if it runs here.
func (c *Cache) buildNode(ctx context.Context, version string, fill func(tree string, r *record) error) (*node, error) {
	e := c.entry(kindNode, version)
	e.hold(ctx)
	r, err := e.build(func(tree string, r *record) error {
		if err := fill(tree, r); err != nil {
			return err
		}
		if _, err := askNode(ctx, nodeIn(tree)); err != nil {
			return fmt.Errorf("the fetched Node %s does not run on this machine: %w", version, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &node{Path: nodeIn(e.path(r.Tree)), Version: version}, nil
}

// An offer is a Node version that a source has.
type offer struct {
	version string
	lts     bool
}

// maxAttempts bounds the release lines to try, as the newest may not run on an old system.
const maxAttempts = 2

// firstThatInstalls tries the newest version of each release line that meets
// the need: long-term support first, then newest first.
func firstThatInstalls(ctx context.Context, offers []offer, need need, install func(version string) (*node, error)) (*node, error) {
	offers = slices.DeleteFunc(offers, func(o offer) bool { return !need.allowed.Contains(o.version) })
	slices.SortFunc(offers, func(a, b offer) int {
		switch {
		case a.lts == b.lts:
			return compareVersions(b.version, a.version)
		case a.lts:
			return -1
		}
		return 1
	})
	offers = slices.CompactFunc(offers, func(a, b offer) bool { return parseVersion(a.version).Major() == parseVersion(b.version).Major() })
	if len(offers) == 0 {
		return nil, fmt.Errorf("no Node %s is offered for %s", need.engines, platform)
	}
	var failures error
	for _, o := range offers[:min(len(offers), maxAttempts)] {
		n, err := install(o.version)
		if err == nil || ctx.Err() != nil || errors.Is(err, errChecksum) {
			return n, err
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}
