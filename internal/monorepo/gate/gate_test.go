package gate_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/monorepo/gate"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

func tarball(t *testing.T, name string) *pack.Tarball {
	t.Helper()
	dir := testtree.New(t, testtree.Files{"x.tgz": "bytes of " + name})
	return &pack.Tarball{Path: filepath.Join(dir, "x.tgz"), Integrity: "sha512-" + name, Manifest: &pack.Manifest{Name: name, Version: "1.0.0"}}
}

func wantFolder(t *testing.T, dir, want string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func TestWriteThenClear(t *testing.T) {
	dir := testtree.New(t, testtree.Files{"mine.tgz": ""})
	dependent := tarball(t, "a-b")
	dependent.Manifest.Dependencies = map[string]string{"@a/b": "1"}
	err := gate.Write(dir, []gate.Release{{Tarball: dependent, Verified: true, Published: true}, {Tarball: tarball(t, "@a/b")}})
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(filepath.Join(dir, gate.ListFile))
	const want = `[["@a/b","a-b-1.0.0.tgz","sha512-@a/b",false,true],["a-b","2-a-b-1.0.0.tgz","sha512-a-b",true,false]]`
	if got := gjson.GetBytes(data, "packages.#.[name,file,integrity,verified,publish]").Raw; got != want {
		t.Errorf("list = %s", got)
	}
	kept := filepath.Join(dir, "2-a-b-1.0.0.tgz")
	if text, _ := os.ReadFile(kept); string(text) != "bytes of a-b" {
		t.Errorf("tarball = %q", text)
	}
	if err := gate.Clear(dir, []string{kept}); err != nil {
		t.Fatal(err)
	}
	wantFolder(t, dir, "2-a-b-1.0.0.tgz mine.tgz")
}

func TestAFailedWriteLeavesNothingToPublish(t *testing.T) {
	dir := t.TempDir()
	lost := tarball(t, "b")
	lost.Path += ".gone"
	if err := gate.Write(dir, []gate.Release{{Tarball: tarball(t, "a")}, {Tarball: lost}}); err == nil {
		t.Error("no error")
	}
	wantFolder(t, dir, "")
}

func TestClearSparesWhatIsNotOurs(t *testing.T) {
	dir := testtree.New(t, testtree.Files{
		"foreign/" + gate.ListFile: `["mine"]`, "outside.tgz": "", "edited/notes.txt": "",
		"edited/" + gate.ListFile: `{"schemaVersion": 1, "packages": [{"file": "../outside.tgz"}, {"file": "notes.txt"}]}`,
	})
	for _, name := range []string{"foreign", "outside.tgz"} {
		var input *report.InputError
		if err := gate.Clear(filepath.Join(dir, name), nil); !errors.As(err, &input) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
	if err := gate.Clear(filepath.Join(dir, "edited"), nil); err != nil {
		t.Fatal(err)
	}
	wantFolder(t, dir, "edited foreign outside.tgz")
	wantFolder(t, filepath.Join(dir, "edited"), "notes.txt")
	wantFolder(t, filepath.Join(dir, "foreign"), gate.ListFile)
}
