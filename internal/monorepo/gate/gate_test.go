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

func TestDistTags(t *testing.T) {
	for _, tc := range []struct{ version, manifest, want string }{
		{"1.0.0", `{}`, ""},
		{"1.0.0+build-7", `{}`, ""},
		{"1.0.0", `{"publishConfig": {"tag": "legacy"}}`, "legacy"},
		{"1.0.0-beta.1", `{"publishConfig": {"tag": "canary"}}`, "canary"},
		{"1.0.0-beta.1", `{}`, "beta"},
		{"1.0.0-rc2", `{}`, "rc"},
		{"1.0.0-0", `{}`, "next"},
		{"1.0.0-x.1", `{}`, "next"},
		{"1.0.0-latest.1", `{}`, "next"},
	} {
		dir, release := t.TempDir(), gate.Release{Tarball: tarball(t, "a")}
		release.Tarball.Manifest.Version, release.Tarball.Manifest.Raw = tc.version, []byte(tc.manifest)
		err := gate.Write(dir, []gate.Release{release})
		data, _ := os.ReadFile(filepath.Join(dir, gate.ListFile))
		if got := gjson.GetBytes(data, "packages.0.tag").Str; got != tc.want || err != nil {
			t.Errorf("%s with %s has the tag %q (%v), want %q", tc.version, tc.manifest, got, err, tc.want)
		}
	}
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
