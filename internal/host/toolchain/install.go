package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/proc"
)

// installTimeout bounds a download that keeps making progress; a silent server ends it far sooner.
const installTimeout = 10 * time.Minute

// installPi builds a release's entry. It installs with the Node that will run
// Pi, because npm picks versions and optional dependencies by their engines.
func (c *Cache) installPi(ctx context.Context, e entry, release Release) (record, error) {
	cat, err := c.catalog(ctx)
	switch {
	case err != nil:
		return record{}, err
	case cat.stale != nil:
		return record{}, fmt.Errorf("cannot install Pi %s: %w", release.Version, cat.stale)
	}
	engines := cat.Engines[release.Version]
	n, err := c.node(ctx, engines, release.Version)
	if err != nil {
		return record{}, err
	}
	pins, err := siblingPins(ctx, c.opts.NPM, release)
	if err != nil {
		return record{}, fmt.Errorf("cannot install Pi %s: %w", release.Version, err)
	}
	c.opts.Log.Info(fmt.Sprintf("Installing Pi %s into the cache", release.Version))
	return e.build(func(tree string, r *record) error {
		r.Engines = engines
		if err := writeJSON(filepath.Join(tree, "package.json"), map[string]any{"private": true, "overrides": pins}); err != nil {
			return c.unwritable(err)
		}
		if err := c.npmInstall(ctx, n, tree, release); err != nil {
			return fmt.Errorf("cannot install Pi %s: %w", release.Version, err)
		}
		dropSourceMaps(tree)
		_, err := entryOf(filepath.Join(tree, "node_modules", release.Package))
		return err
	})
}

var sourceMap = regexp.MustCompile(`\.[cm]?[jt]s\.map$`)

// dropSourceMaps frees a quarter of a Pi's tree. Only a debugger reads those files.
func dropSourceMaps(tree string) {
	_ = filepath.WalkDir(tree, func(path string, file fs.DirEntry, err error) error {
		if err == nil && sourceMap.MatchString(file.Name()) {
			_ = os.Remove(path) // One that stays only costs space.
		}
		return nil
	})
}

func (c *Cache) npmInstall(ctx context.Context, n *node, tree string, release Release) error {
	command, _, err := n.npm()
	if err != nil {
		return err
	}
	npmrc, secrets := c.opts.NPM.SplitNpmrc()
	config := tree + ".npmrc"
	if err := os.WriteFile(config, npmrc, 0o600); err != nil {
		return c.unwritable(err)
	}
	defer os.Remove(config)
	args := []string{
		"install", release.Package + "@" + release.Version, "--prefix", tree, "--ignore-scripts",
		"--cache", c.opts.NPM.CacheDir, "--logs-max=0",
		"--prefer-online", // the release may be newer than npm's cached list
		"--userconfig", config, "--globalconfig", config + ".absent",
	}
	if script := npm.Script(command); script != "" {
		command, args = n.Path, append([]string{script}, args...)
	}
	path := "PATH=" + filepath.Dir(n.Path) + string(filepath.ListSeparator) + os.Getenv("PATH")
	result, err := proc.Run(ctx, proc.Spec{
		Name: "npm to install Pi", Path: command, Args: args, Dir: tree, Timeout: installTimeout,
		Env: slices.Concat(neutralEnv(), c.opts.NPM.Env(), secrets, []string{path}),
	})
	if err != nil {
		return err
	}
	if err := npm.Blame(result.Output()); err != nil {
		return err
	}
	if result.ExitCode != 0 {
		return fmt.Errorf("npm failed; check that the registry has Pi's dependencies, or choose another version\n%s", excerpt.Of(result.Output(), 12))
	}
	return nil
}

// neutralEnv returns the environment without the variables that steer npm or Node.
func neutralEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "NPM_") || name == "NODE_OPTIONS" || name == "NODE_ENV" || name == "NODE_PATH"
	})
}
