package testtree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/fsx"
	"github.com/piverify/piverify/internal/proc"
)

// The package managers that tests pack with, as their makers publish them to npm.
const (
	PNPM        = "pnpm@12.30.1"
	YarnClassic = "yarn@1.22.22"
	YarnBerry   = "@yarnpkg/cli-dist@4.18.1"
	Bun         = "bun@1.5.0"
)

// Packer installs a package manager into the user's cache folder, once, and returns the folder to put on PATH.
func Packer(t testing.TB, spec string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	prefix := filepath.Join(cache, "piverify-tests", strings.ReplaceAll(spec, "/", "+"))
	if err := os.MkdirAll(prefix, 0o755); err != nil {
		t.Fatal(err)
	}
	lock := flock.New(prefix + ".lock")
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Unlock() }()
	if !fsx.Exists(filepath.Join(prefix, "ready")) {
		result, err := proc.Run(t.Context(), proc.Spec{Path: "npm", Args: []string{"install", "--no-audit", "--prefix", prefix, spec}})
		if err != nil || result.ExitCode != 0 {
			t.Fatalf("cannot install %s: %v\n%s", spec, err, result.Output())
		}
		Write(t, prefix, Files{"ready": ""})
	}
	return filepath.Join(prefix, "node_modules", ".bin")
}
