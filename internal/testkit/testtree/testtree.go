// Package testtree makes checkouts for tests.
package testtree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/git"
)

// Files maps slash-separated paths to their text.
type Files map[string]string

// New writes the files into a fresh folder, whose path has the characters that break careless code.
func New(t testing.TB, files Files) string {
	t.Helper()
	dir := filepath.Join(fsx.Real(t.TempDir()), "José's [new] repo")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	Write(t, dir, files)
	return dir
}

// Write adds or replaces files below dir.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, text := range files {
		if err := fsx.WriteFile(filepath.Join(dir, filepath.FromSlash(name)), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// settings make Git work whatever the user's identity and signing settings are.
var settings = []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}

// Git runs Git in dir.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	output, err := git.Run(t.Context(), dir, slices.Concat(settings, args)...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// Commit commits everything in dir, making it a repository on branch main if it is none.
func Commit(t testing.TB, dir string) {
	t.Helper()
	if err := CommitAll(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
}

// CommitAll is Commit for a caller that has no testing.TB.
func CommitAll(ctx context.Context, dir string) error {
	for _, args := range [][]string{{"init", "--initial-branch=main"}, {"add", "--all"}, {"commit", "--no-verify", "--message=change"}} {
		if _, err := git.Run(ctx, dir, slices.Concat(settings, args)...); err != nil {
			return err
		}
	}
	return nil
}
