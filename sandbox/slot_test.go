//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func claim(t *testing.T, key string, options Options) *Slot {
	t.Helper()
	slot, err := Claim(t.Context(), key, options)
	must(t, err)
	return slot
}

func TestSlots(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	first, second := claim(t, "a", Options{}), claim(t, "a", Options{Keep: true})
	if first.dir == second.dir {
		t.Fatal("two runs at once share a slot")
	}
	must(t, first.Close())
	must(t, second.Close())
	again, third := claim(t, "a", Options{}), claim(t, "a", Options{})
	if again.dir != first.dir || third.dir == second.dir || !fsx.Exists(second.run()) {
		t.Errorf("after %s and the kept %s came %s and %s", first.dir, second.dir, again.dir, third.dir)
	}
	must(t, third.Close())
	if fsx.Exists(third.run()) || !fsx.Exists(third.cache()) {
		t.Error("closing must remove the run and keep the cache")
	}

	old := time.Now().Add(-2 * maxAge)
	for _, slot := range []*Slot{again, second} {
		must(t, os.Chtimes(slot.dir, old, old))
	}
	must(t, claim(t, "b", Options{}).Close())
	if !fsx.Exists(again.dir) || fsx.Exists(second.dir) || !fsx.Exists(third.dir) {
		t.Error("only the old slot that is not in use may be pruned")
	}
	must(t, again.Close())

	foreign := filepath.Join(filepath.Dir(again.dir), "notes", runName)
	must(t, os.MkdirAll(foreign, 0o700))
	must(t, Clean(t.Context()))
	if fsx.Exists(again.dir) || !fsx.Exists(foreign) {
		t.Error("cleaning must remove the slots, and nothing else")
	}
}

func TestRootHasNoAncestorThatLends(t *testing.T) {
	for _, name := range lenders {
		temp := fsx.Real(t.TempDir())
		must(t, makeDirs(filepath.Join(temp, name), filepath.Join(temp, "tmp")))
		t.Setenv("TMPDIR", filepath.Join(temp, "tmp"))
		if root, _ := Root(); fsx.Within(temp, root) {
			t.Errorf("the root %s is below %s", root, name)
		}
	}
}

func TestRootIsNoLink(t *testing.T) {
	temp := fsx.Real(t.TempDir())
	must(t, os.Symlink(t.TempDir(), filepath.Join(temp, rootName())))
	t.Setenv("TMPDIR", temp)
	if root, _ := Root(); fsx.Within(temp, root) {
		t.Errorf("the root is the link %s", root)
	}
}

func TestCarve(t *testing.T) {
	tree := t.TempDir()
	must(t, makeDirs(tree+"/lib", tree+"/src/app", tree+"/src/other"))
	must(t, os.Symlink(tree+"/src/app", tree+"/link"))
	if got, want := carve(tree, []string{tree + "/src/app"}), []string{tree + "/lib", tree + "/src/other"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProgramTreesLeaveOutTheUsersData(t *testing.T) {
	home := fsx.Real(t.TempDir())
	for _, file := range []string{".cargo/bin/rg", ".nvm/lib/node_modules/npm/cli.js", "bin/x", ".local/bin/y"} {
		must(t, fsx.WriteFile(filepath.Join(home, file), nil, 0o700))
	}
	must(t, os.Symlink(home+"/.nvm/lib/node_modules/npm/cli.js", home+"/bin/npm"))
	trees := slices.Concat(programTrees(home+"/.cargo/bin", home), programTrees(home+"/bin", home), programTrees(home+"/.local/bin", home))
	for path, want := range map[string]bool{
		".cargo/bin/rg": true, ".nvm/lib/node_modules/npm/lib/x.js": true, ".local/lib/python/x.py": true,
		".cargo/credentials.toml": false, ".local/share/keyrings": false, "lib/notes": false, ".npmrc": false,
	} {
		if got := slices.ContainsFunc(trees, func(tree string) bool { return fsx.Within(tree, filepath.Join(home, path)) }); got != want {
			t.Errorf("%s is readable: %t", path, got)
		}
	}
}

func TestLocalizer(t *testing.T) {
	slot := &Slot{dir: "/tmp/p (1)/abc-0"}
	localize := slot.Localizer("@me/ext", "packages/$x")
	for path, want := range map[string]string{
		"at RUN/i-12ab/home/.pi/agent/npm/node_modules/@me/ext/src/a.ts:3": "at packages/$x/src/a.ts:3",
		"file://RUN/h2/home/.npm-global/lib/node_modules/@me/ext/a.ts":     "packages/$x/a.ts",
		"'RUN/h2/i-ff/home/.pi/agent/npm/node_modules/@me/ext'":            "'packages/$x'",
		"RUN/i-12ab/home/.pi/agent/npm/node_modules/@me/ext-kit/a.js":      "node_modules/@me/ext-kit/a.js",
		`"RUN/h2/home/.pi/agent/npm/node_modules/@me/ext\n"`:               `"packages/$x\n"`,
		"RUN/h7/home/.config RUN/h7/project/a RUN/h7/tmp/b":                "~/.config ${project}/a $TMPDIR/b",
	} {
		if got := localize(strings.ReplaceAll(path, "RUN", slot.run())); got != want {
			t.Errorf("%s became %q, want %q", path, got, want)
		}
	}
}
