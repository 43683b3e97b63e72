package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// scratchName is the folder for conda's downloads, which belongs to the holder of Node's build lock.
const scratchName = "scratch"

func findConda() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func (c *Cache) condaNode(ctx context.Context, conda string, need need) (*node, error) {
	// With the user's package cache, Node's files would be hard links into it and share its fate.
	scratch := c.path(scratchName)
	_ = fsx.RemoveAll(scratch)
	defer func() { _ = fsx.RemoveAll(scratch) }()
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return nil, c.unwritable(err)
	}
	c.opts.Log.Info(fmt.Sprintf("%s; getting one from conda-forge with %s", need, filepath.Base(conda)))
	// The answer is longer than what proc would capture.
	var found strings.Builder
	if err := runConda(ctx, conda, scratch, &found, "search", "--json", "nodejs"); err != nil {
		return nil, err
	}
	return firstThatInstalls(ctx, condaOffers(found.String(), time.Now()), need, func(version string) (*node, error) {
		c.opts.Log.Info(fmt.Sprintf("Installing Node %s into the cache", version))
		return c.buildNode(ctx, version, func(tree string, r *record) error {
			r.Prefix = tree
			if err := os.Remove(tree); err != nil { // conda wants to create it
				return err
			}
			return runConda(ctx, conda, scratch, nil, "create", "--yes", "--quiet", "--prefix", tree, "nodejs=="+version)
		})
	})
}

func runConda(ctx context.Context, conda, scratch string, stdout io.Writer, args ...string) error {
	name := filepath.Base(conda) + " " + args[0]
	result, err := proc.Run(ctx, proc.Spec{
		Name: name, Path: conda, Args: append(args, "--override-channels", "-c", "conda-forge"),
		Dir: scratch, Stdout: stdout, Timeout: installTimeout,
		Env: append(neutralEnv(), "CONDA_PKGS_DIRS="+scratch, "CONDA_REGISTER_ENVS=false"),
	})
	if err == nil && result.ExitCode != 0 {
		return fmt.Errorf("%s failed:\n%s", name, excerpt.Of(result.Output(), 8))
	}
	return err
}

// condaOffers reads the answer to a search, in mamba's shape or conda's.
func condaOffers(answer string, now time.Time) []offer {
	var offers []offer
	for _, path := range []string{"result.pkgs.#.version", "nodejs.#.version"} {
		for _, version := range gjson.Get(answer, path).Array() {
			offers = append(offers, offer{version: version.Str, lts: isLTS(parseVersion(version.Str).Major(), now)})
		}
	}
	return offers
}

// isLTS goes by Node's schedule, as conda-forge does not say. Long-term support
// starts late in October: for each even line up to 26 (in 2026), then for one line a year.
func isLTS(major uint64, now time.Time) bool {
	year := 2000 + major
	if major <= 26 {
		if major%2 == 1 {
			return false
		}
		year = 2013 + major/2
	}
	return now.After(time.Date(int(min(year, 9999)), time.November, 1, 0, 0, 0, 0, time.UTC))
}
