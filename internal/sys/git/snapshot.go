package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// ErrNotTop says that a folder lies below the top of its repository.
var ErrNotTop = errors.New("the folder is not the top of its repository")

// Snapshot commits dir, as `git commit` would after `git add -A`, to a new repository
// in the empty folder to. It writes nothing to dir, which need not be a repository.
func Snapshot(ctx context.Context, dir, to string) (commit string, err error) {
	if prefix, _ := Run(ctx, dir, "rev-parse", "--show-prefix"); prefix != "" {
		return "", ErrNotTop
	}
	// A file that is tracked stays so, whatever .gitignore says. With no repository there is none.
	forced, _ := List(ctx, dir, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	forced = slices.DeleteFunc(forced, func(name string) bool { return !fsx.Exists(filepath.Join(dir, name)) })
	list := filepath.Join(to, "info", "forced")
	if err := errors.Join(
		fsx.WriteFile(list, []byte(strings.Join(forced, "\x00")), 0o600),
		fsx.WriteFile(filepath.Join(to, "info", "exclude"), []byte("node_modules\n"), 0o600),
	); err != nil {
		return "", err
	}
	if _, err := Run(ctx, to, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	there := []string{
		"--git-dir=" + to, "--work-tree=" + dir, "--literal-pathspecs",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "user.name=piverify", "-c", "user.email=piverify@piverify.invalid",
	}
	for _, args := range [][]string{
		{"add", "--all"},
		{"add", "--force", "--pathspec-file-nul", "--pathspec-from-file=" + list},
		{"commit", "--quiet", "--no-gpg-sign", "--message=snapshot"},
		{"rev-parse", "HEAD"},
	} {
		if commit, err = Run(ctx, dir, slices.Concat(there, args)...); err != nil {
			return "", err
		}
	}
	return commit, nil
}
