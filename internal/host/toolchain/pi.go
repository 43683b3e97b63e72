package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// A Pi is an installed Pi with the Node that runs it. Its paths are absolute.
type Pi struct {
	Version string
	// Root is the tree that must be readable for Pi to run.
	Root string
	// SourceRoot is the tree from which a binary was compiled, if it was here.
	SourceRoot string
	// PackageDir holds Pi's package.json, or else its executable.
	PackageDir string
	// Entry is a JavaScript file for Node, or an executable.
	Entry string
	// Node is the executable that runs Entry, or "" when Entry runs by itself.
	Node string
	// NodeVersion and NodeRoot describe Node, or the Node for npm when Node is "".
	NodeVersion, NodeRoot string
	// NodeBin is the folder to put on PATH for that Node.
	NodeBin string
	// NPM is the npm command that goes with that Node, and NPMRoot the tree that it needs.
	NPM, NPMRoot string
	NPMVersion   string
	// Resolved has the versions of the sibling packages and of jiti that Pi was installed with.
	Resolved map[string]string
	// DataDir is for caches about this Pi under this Node. It goes when the Pi does.
	DataDir string
}

// Get returns a release ready to run, after installing it and a Node for it
// where the cache lacks them or they are damaged.
func (c *Cache) Get(ctx context.Context, release Release) (*Pi, error) {
	return c.pis.Get(ctx, release, func() (*Pi, error) {
		if release.Path != "" {
			return c.localPi(ctx, release)
		}
		if release.Bun != "" {
			return c.bunPi(ctx, release, sizes)
		}
		r, err := c.ensurePi(ctx, release, sizes)
		if err != nil {
			return nil, err
		}
		e := c.entry(kindPi, release.Version)
		pi := &Pi{Version: release.Version, Root: e.path(r.Tree)}
		pi.PackageDir = filepath.Join(pi.Root, "node_modules", release.Package)
		if pi.Entry, err = entryOf(pi.PackageDir); err != nil {
			return nil, err
		}
		return c.equip(ctx, pi, r.Engines, e)
	})
}

// Repair compares every byte of a release and its Node with what was
// installed, and rebuilds what differs. After a rebuild the paths have
// changed, so call Get again.
func (c *Cache) Repair(ctx context.Context, release Release) (rebuilt bool, err error) {
	return c.repairs.Get(ctx, release, func() (bool, error) {
		before, _ := c.Get(ctx, release) // a Node that is too damaged to run fails here
		if err := c.discardDamagedNodes(ctx); err != nil {
			return false, err
		}
		c.nodes.Clear()
		if release.Path == "" {
			if _, err := c.ensurePi(ctx, release.onNode(), contents); err != nil {
				return false, err
			}
		}
		if c.pis.Clear(); release.Bun != "" {
			if _, err := c.bunPi(ctx, release, contents); err != nil {
				return false, err
			}
		}
		after, err := c.Get(ctx, release)
		if err != nil {
			return false, err
		}
		return before == nil || after.Root != before.Root || after.NodeRoot != before.NodeRoot, nil
	})
}

// ensurePi returns the record of a sound install of a published release.
func (c *Cache) ensurePi(ctx context.Context, release Release, depth depth) (record, error) {
	if !isVersion(release.Version) {
		return record{}, fmt.Errorf("%q is not a version of Pi", release.Version)
	}
	e := c.entry(kindPi, release.Version)
	absent := func() error { return c.notCached(release.Version) }
	return c.ensureWith(ctx, e, depth, "Pi "+release.Version, absent, func() (record, error) { return c.installPi(ctx, e, release) })
}

// equip completes a Pi with its Node and its data folder.
func (c *Cache) equip(ctx context.Context, pi *Pi, engines string, e entry) (*Pi, error) {
	n, err := c.node(ctx, engines, pi.Version)
	if err != nil {
		return nil, err
	}
	if pi.NPM, pi.NPMRoot, err = n.npm(); err != nil {
		return nil, err
	}
	pi.NPMVersion = npmVersion(ctx, pi.NPM, pi.NPMRoot)
	pi.Node, pi.NodeVersion, pi.NodeRoot, pi.NodeBin = n.Path, n.Version, n.root(), filepath.Dir(n.Path)
	pi.Resolved = resolvedFrom(pi.PackageDir)
	pi.DataDir = e.path("data-node-" + n.Version)
	_ = os.MkdirAll(pi.DataDir, 0o755) // a read-only cache only costs time
	return pi, nil
}

// npmVersion runs npm only if it is a version manager's shim. It returns "" if that gives no answer.
func npmVersion(ctx context.Context, command, root string) string {
	if version := readManifest(root).Get("version").Str; version != "" {
		return version
	}
	return askVersion(ctx, command)
}

func readManifest(dir string) gjson.Result {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json")) // no file, no fields
	return gjson.ParseBytes(data)
}

// entryOf returns the file behind a Pi package's command.
func entryOf(packageDir string) (string, error) {
	bin := readManifest(packageDir).Get("bin")
	entry := filepath.Join(packageDir, cmp.Or(bin.Get("pi").Str, bin.Str))
	if !fsx.IsFile(entry) {
		return "", fmt.Errorf("the package in %s has no pi command: choose another Pi version", packageDir)
	}
	return entry, nil
}

// resolvedFrom returns the versions that a Pi's floating dependencies have.
func resolvedFrom(packageDir string) map[string]string {
	resolved := map[string]string{}
	for name := range readManifest(packageDir).Get("dependencies").Map() {
		if !isOwnPackage(name) && filepath.Base(name) != "jiti" {
			continue
		}
		for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if found := filepath.Join(dir, "node_modules", name); fsx.Exists(found) {
				resolved[name] = readManifest(found).Get("version").Str
				break
			}
		}
	}
	return resolved
}
