package fsx

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "report")
	if err := WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := WriteWith(path, 0o600, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrShortWrite
	})
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, io.ErrShortWrite) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %d files", err, content, len(entries))
	}
}

func TestRemoveAllOpensFoldersAndFollowsNoLink(t *testing.T) {
	tree, outside := filepath.Join(t.TempDir(), "tree"), filepath.Join(t.TempDir(), "outside")
	if err := errors.Join(
		WriteFile(filepath.Join(outside, "keep"), nil, 0o600), WriteFile(filepath.Join(tree, "a", "b", "file"), nil, 0o400),
		os.Symlink(outside, filepath.Join(tree, "a", "link")), os.Chmod(filepath.Join(tree, "a", "b"), 0), os.Chmod(filepath.Join(tree, "a"), 0o500),
	); err != nil {
		t.Fatal(err)
	}
	if err := RemoveAll(tree); err != nil || Exists(tree) || !Exists(filepath.Join(outside, "keep")) {
		t.Errorf("error %v; the tree exists: %t", err, Exists(tree))
	}
}

func TestText(t *testing.T) {
	for _, saved := range []string{"pé", "\ufeffpé", "\xff\xfep\x00\xe9\x00", "\xfe\xff\x00p\x00\xe9", "p\x00\xe9\x00", "\x00p\x00\xe9"} {
		if got := string(Text([]byte(saved))); got != "pé" {
			t.Errorf("Text(%q) = %q", saved, got)
		}
	}
}

func TestDigestFollowsTheContentAndNotThePlace(t *testing.T) {
	digest := func(files map[string]string) string {
		dir := t.TempDir()
		for name, text := range files {
			if err := WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		sum, err := Digest(dir, ".git")
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	first := digest(map[string]string{"a/b": "one"})
	if digest(map[string]string{"a/b": "one", ".git/index": "any"}) != first {
		t.Error("the place, or what is left out, changes the digest")
	}
	if digest(map[string]string{"a/b": "two"}) == first || digest(map[string]string{"a/c": "one"}) == first {
		t.Error("another content or name has the same digest")
	}
}
