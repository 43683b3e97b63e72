package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// lenders are the names that Node, Pi or Git would pick up from an ancestor of the sandbox.
var lenders = []string{"node_modules", "package.json", "AGENTS.md", "CLAUDE.md", ".agents", ".git"}

// Root returns the private folder that holds this user's slots, and makes it if need be.
func Root() (string, error) {
	return findRoot(nil)
}

func findRoot(hidden []string) (string, error) {
	var reasons error
	for _, temp := range tempFolders() {
		temp = fsx.Real(temp)
		root := filepath.Join(temp, rootName())
		err := checkAncestors(temp, hidden)
		if err == nil {
			err = makePrivate(root)
		}
		if err == nil {
			return root, nil
		}
		reasons = errors.Join(reasons, err)
	}
	return "", fmt.Errorf("no temp folder is fit for a sandbox:\n%w\n  fix: set TMPDIR to a folder outside any project", reasons)
}

func checkAncestors(dir string, hidden []string) error {
	for _, checkout := range hidden {
		if fsx.Within(checkout, dir) && filepath.Dir(checkout) != checkout {
			return fmt.Errorf("%s is inside %s", dir, checkout)
		}
	}
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range lenders {
			if path := filepath.Join(dir, name); fsx.Exists(path) {
				return fmt.Errorf("%s would be visible to the package", path)
			}
		}
		if filepath.Dir(dir) == dir {
			return nil
		}
	}
}

func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || !ownedByUser(info) {
		return fmt.Errorf("%s is not a folder of this user's", dir)
	}
	return os.Chmod(dir, 0o700)
}

// lockRoot keeps other runs from claiming or removing slots until unlock is called.
func lockRoot(ctx context.Context, hidden []string) (root string, unlock func(), err error) {
	if root, err = findRoot(hidden); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(root, lockName))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return "", nil, fmt.Errorf("cannot lock %s: %w", root, err)
	}
	return root, func() { _ = lock.Unlock() }, nil
}
