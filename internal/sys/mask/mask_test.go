package mask

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	var set Set
	set.Add("true", "made-up", "made-up-longer", `a "b" & c`, "first line\nsecond line")
	for text, want := range map[string]string{
		"true made-up-longer made-up":          "true *** ***",
		`"a \"b\" & c" "a \"b\" \u0026 c"`:     `"***" "***"`,
		"?key=a+%22b%22+%26+c":                 "?key=***",
		"Basic bWFkZS11cA==":                   "Basic ***==",
		"only the second line of it was shown": "only the *** of it was shown",
	} {
		if got := set.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTree(t *testing.T) {
	root, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	small, large := filepath.Join(root, "small"), filepath.Join(root, "large")
	var set Set
	set.Add("made-up")
	if err := errors.Join(
		os.WriteFile(small, []byte("is made-up"), 0o400), os.WriteFile(outside, []byte("made-up"), 0o600),
		os.WriteFile(large, []byte(strings.Repeat(".", maxRewrittenFile-3)+"made-up"), 0o600), os.Symlink(outside, filepath.Join(root, "link")),
		set.Tree(root),
	); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{small: "is ***", outside: "made-up", large: ""} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %.20q, want %q", path, got, want)
		}
	}
}
