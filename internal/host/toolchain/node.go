package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

const probeTimeout = 30 * time.Second

// A node is a Node executable, never a version manager's shim: a shim does not work in a fresh home.
type node struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

// root returns the tree that Node was installed into.
func (n *node) root() string {
	dir := filepath.Dir(n.Path)
	if filepath.Base(dir) == "bin" && !holdsHome(filepath.Dir(dir)) {
		return filepath.Dir(dir)
	}
	if holdsHome(dir) {
		return n.Path
	}
	return dir
}

// npm returns the npm that came with this Node, or else the one on PATH, and the tree that holds it.
func (n *node) npm() (command, root string, err error) {
	if command, err = exec.LookPath(filepath.Join(filepath.Dir(n.Path), "npm")); err != nil {
		if command, err = npm.Find(); err != nil {
			return "", "", err
		}
	}
	if script := npm.Script(command); script != "" {
		return command, filepath.Dir(filepath.Dir(script)), nil
	}
	return command, fsx.Real(command), nil
}

// node returns a Node in the range that Pi needs: the one that was given, the
// one on PATH, one in the cache, or a new one, in that order.
func (c *Cache) node(ctx context.Context, engines, piVersion string) (*node, error) {
	return c.nodes.Get(ctx, engines, func() (*node, error) {
		need := newNeed(engines, piVersion)
		if c.opts.Node != "" {
			return c.givenNode(ctx, need)
		}
		own, err := c.probe(ctx, "node")
		if err == nil && need.metBy(own.Version) {
			return own, nil
		}
		if need.instead = "there is no working node on PATH"; err == nil {
			need.instead = "the node on PATH is " + own.Version
		}
		if cached := c.cachedNode(ctx, need); cached != nil {
			c.opts.Log.Debug(fmt.Sprintf("%s; using Node %s from the cache", need, cached.Version))
			return cached, nil
		}
		if c.opts.Offline {
			return nil, fmt.Errorf("%s, and the cache has no such Node: run once without --offline, or pass --node", need)
		}
		return c.fetchNode(ctx, need)
	})
}

// A need is a Pi's demand on Node.
type need struct {
	allowed            npm.Range
	engines, piVersion string
	instead            string // what the machine has
}

func newNeed(engines, piVersion string) need {
	r, err := npm.ParseRange(engines)
	if err != nil || engines == "" {
		engines = "*"
		r, _ = npm.ParseRange(engines)
	}
	return need{allowed: r, engines: engines, piVersion: piVersion}
}

// metBy takes a prerelease of Node as its release, since npm does not exclude those from engines.
func (n need) metBy(version string) bool {
	release, _, _ := strings.Cut(version, "-")
	return n.allowed.Contains(release)
}

func (n need) String() string {
	return fmt.Sprintf("Pi %s needs Node %s, but %s", n.piVersion, n.engines, n.instead)
}

func (c *Cache) givenNode(ctx context.Context, need need) (*node, error) {
	const fix = "pass another Node, or leave out --node and piverify will find or fetch one"
	given, err := c.probe(ctx, expandHome(c.opts.Node))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, &report.InputError{Message: fmt.Sprintf("--node %s is not a working Node: %v", c.opts.Node, err), Fix: fix}
	case !need.metBy(given.Version):
		need.instead = fmt.Sprintf("--node %s is %s", c.opts.Node, given.Version)
		return nil, &report.InputError{Message: need.String(), Fix: fix}
	}
	return given, nil
}

// probe identifies the Node behind a command. The answer is kept for as long
// as the file stays the same, unless it is a shim, whose answer can change.
func (c *Cache) probe(ctx context.Context, command string) (*node, error) {
	return c.probes.Get(ctx, command, func() (*node, error) {
		path, err := exec.LookPath(command)
		if err != nil {
			return nil, err
		}
		var known node
		target := fsx.Real(path)
		file := c.path("probes", identity(target)+".json")
		if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &known) == nil && known.Path == target && isVersion(known.Version) {
			return &known, nil
		}
		n, err := askNode(ctx, path)
		if err == nil && n.Path == target {
			_ = writeJSON(file, n) // the next run can ask again
		}
		return n, err
	})
}

func askNode(ctx context.Context, path string) (*node, error) {
	result, err := proc.Run(ctx, proc.Spec{
		Name: "Node to give its version", Path: path, Env: neutralEnv(), Timeout: probeTimeout,
		Args: []string{"-p", "JSON.stringify({version: process.versions.node, path: process.execPath})"},
	})
	if err != nil {
		return nil, err
	}
	var n node
	if json.Unmarshal([]byte(result.Stdout), &n) != nil || !isVersion(n.Version) {
		return nil, fmt.Errorf("it gave no version (%s)", strings.TrimSpace(fmt.Sprintf("exit code %d %s", result.ExitCode, excerpt.Of(result.Stderr, 4))))
	}
	n.Path = fsx.Real(n.Path)
	return &n, nil
}
