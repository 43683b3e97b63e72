package testtree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// The package managers that tests pack with, as their makers publish them to npm.
const (
	PNPM        = "pnpm@12.30.1"
	YarnClassic = "yarn@1.22.22"
	YarnBerry   = "@yarnpkg/cli-dist@4.18.1"
	Bun         = "bun@1.5.0"
)

// Packer installs a package manager into the user's cache folder, once, and returns the folder to put on PATH.
func Packer(ctx context.Context, spec string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "piverify-tests", strings.ReplaceAll(spec, "/", "+"))
	bin, ready, lock := filepath.Join(prefix, "node_modules", ".bin"), filepath.Join(prefix, "ready"), flock.New(prefix+".lock")
	if err := errors.Join(os.MkdirAll(prefix, 0o755), lock.Lock()); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	if fsx.Exists(ready) {
		return bin, nil
	}
	result, err := proc.Run(ctx, proc.Spec{Path: "npm", Args: []string{"install", "--no-audit", "--prefix", prefix, spec}})
	if err != nil || result.ExitCode != 0 {
		return "", errors.Join(err, fmt.Errorf("cannot install %s: %s", spec, result.Output()))
	}
	return bin, fsx.WriteFile(ready, nil, 0o644)
}
