package pack_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
)

func TestGitTakesTheCommittedTree(t *testing.T) {
	dir := testtree.New(t, testtree.Files{
		"package.json": `{"private": true, "files": []}`, "index.ts": "committed",
		".gitignore": "dist", "dist/built.js": "", ".gitattributes": "index.ts export-ignore",
	})
	testtree.Commit(t, dir)
	testtree.Git(t, dir, "checkout", "--detach")
	testtree.Write(t, dir, testtree.Files{"index.ts": "second"})
	testtree.Commit(t, dir)
	testtree.Write(t, dir, testtree.Files{"index.ts": "edited", "forgotten.ts": ""})
	t.Setenv("GIT_DIR", t.TempDir())

	tree, findings, err := pack.Git(t.Context(), dir, pack.Options{Scratch: t.TempDir()})
	if tree == nil {
		t.Fatal(findings, err)
	}
	wantFiles(t, tree, ".gitattributes", ".gitignore", "index.ts", "package.json")
	if text, _ := os.ReadFile(filepath.Join(tree.Dir, "index.ts")); string(text) != "second" {
		t.Errorf("index.ts = %q", text)
	}
	if head := testtree.Git(t, dir, "rev-parse", "HEAD"); tree.Commit != head || testtree.Git(t, tree.Repository, "rev-parse", "main") != head {
		t.Errorf("commit = %s, want %s", tree.Commit, head)
	}
	if tree.Manifest.Name == "" || !strings.Contains(strings.Join(tree.Notes, ""), "uncommitted changes (2)") {
		t.Errorf("name = %q, notes = %q", tree.Manifest.Name, tree.Notes)
	}
}

func TestGitInAContainerJob(t *testing.T) {
	dir := testtree.New(t, testtree.Files{"package.json": demo})
	testtree.Commit(t, dir)
	if os.Chown(dir, os.Getuid()+1, -1) != nil || os.Chown(filepath.Join(dir, ".git"), os.Getuid()+1, -1) != nil {
		t.Skip("only root can give a checkout to another user")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for workspace, trusted := range map[string]bool{dir: true, filepath.Dir(dir): true, t.TempDir(): false, "": false} {
		t.Setenv("GITHUB_WORKSPACE", workspace)
		if tree, _, err := pack.Git(t.Context(), dir, pack.Options{Scratch: t.TempDir()}); (tree != nil) != trusted {
			t.Errorf("with the workspace %q: %v", workspace, err)
		}
	}
}

func TestGitRefusals(t *testing.T) {
	dir := testtree.New(t, testtree.Files{"sub/package.json": demo})
	take := func(dir string) error {
		_, _, err := pack.Git(t.Context(), dir, pack.Options{Scratch: t.TempDir()})
		return err
	}
	wantInputError(t, take(dir), "in no Git repository")
	testtree.Git(t, dir, "init")
	wantInputError(t, take(dir), "no commit yet")
	testtree.Commit(t, dir)
	wantInputError(t, take(filepath.Join(dir, "sub")), "not the root")
}
