package git_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/piverify/piverify/internal/sys/git"
	"github.com/piverify/piverify/internal/testkit/testtree"
)

func TestSnapshot(t *testing.T) {
	dir := testtree.New(t, testtree.Files{".gitignore": "*.js", "new.ts": "", "built.js": "", "forced.js": "", "node_modules/tool/x": "", "sub/a.ts": ""})
	run := func(dir string, args ...string) string {
		t.Helper()
		output, err := git.Run(t.Context(), dir, args...)
		if err != nil {
			t.Fatal(err)
		}
		return output
	}
	committed := func() string {
		t.Helper()
		to := t.TempDir()
		commit, err := git.Snapshot(t.Context(), dir, to)
		if err != nil {
			t.Fatal(err)
		}
		return run(to, "--git-dir=.", "ls-tree", "-r", "--name-only", commit)
	}
	if got := committed(); got != ".gitignore\nnew.ts\nsub/a.ts" {
		t.Errorf("with no repository:\n%s", got)
	}
	run(dir, "init", "--quiet")
	run(dir, "add", "--force", "forced.js")
	before := run(dir, "status", "--porcelain")
	if got := committed(); got != ".gitignore\nforced.js\nnew.ts\nsub/a.ts" || run(dir, "status", "--porcelain") != before {
		t.Errorf("with a repository:\n%s", got)
	}
	if _, err := git.Snapshot(t.Context(), filepath.Join(dir, "sub"), t.TempDir()); !errors.Is(err, git.ErrNotTop) {
		t.Errorf("below the top: %v", err)
	}
}
