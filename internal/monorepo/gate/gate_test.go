package gate_test

import (
	"crypto/sha512"
	"encoding/base64"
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
	sum := sha512.Sum512([]byte("bytes of " + name))
	return &pack.Tarball{
		Path: filepath.Join(dir, "x.tgz"), Integrity: "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		Manifest: &pack.Manifest{Name: name, Version: "1.0.0"},
	}
}

func withdrawAndClear(t *testing.T, dir string, inputs ...string) {
	t.Helper()
	if err := errors.Join(gate.Withdraw(dir), gate.Clear(dir, inputs)); err != nil {
		t.Fatal(err)
	}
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
	err := gate.Write(dir, []gate.Release{{Tarball: dependent, Verified: true, Published: true}, {Tarball: tarball(t, "@a/b")}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(filepath.Join(dir, gate.ListFile))
	const want = `[["@a/b","a-b-1.0.0.tgz",false,true],["a-b","2-a-b-1.0.0.tgz",true,false]]`
	if got := gjson.GetBytes(data, "packages.#.[name,file,verified,publish]").Raw; got != want {
		t.Errorf("list = %s", got)
	}
	kept := filepath.Join(dir, "2-a-b-1.0.0.tgz")
	if text, _ := os.ReadFile(kept); string(text) != "bytes of a-b" {
		t.Errorf("tarball = %q", text)
	}
	withdrawAndClear(t, dir, kept)
	wantFolder(t, dir, "2-a-b-1.0.0.tgz mine.tgz")
}

func TestALaterRunClearsWhatWasOnlyWithdrawn(t *testing.T) {
	dir := t.TempDir()
	releases := []gate.Release{{Tarball: tarball(t, "a")}, {Tarball: tarball(t, "b")}}
	if err := errors.Join(gate.Write(dir, releases, nil), gate.Withdraw(dir)); err != nil {
		t.Fatal(err)
	}
	wantFolder(t, dir, ".piverify-withdrawn.json a-1.0.0.tgz b-1.0.0.tgz")
	testtree.Write(t, dir, testtree.Files{"b-1.0.0.tgz": "the author's own"})
	withdrawAndClear(t, dir)
	wantFolder(t, dir, "b-1.0.0.tgz")
}

func TestWriteChangesNoInput(t *testing.T) {
	dir := testtree.New(t, testtree.Files{"b-1.0.0.tgz": "an earlier build", "c-1.0.0.tgz": "bytes of c"})
	inputs := []string{filepath.Join(dir, "b-1.0.0.tgz"), filepath.Join(dir, "c-1.0.0.tgz")}
	err := gate.Write(dir, []gate.Release{{Tarball: tarball(t, "a")}, {Tarball: tarball(t, "b")}}, inputs)
	if text, _ := os.ReadFile(inputs[0]); !errors.As(err, new(*report.InputError)) || string(text) != "an earlier build" {
		t.Errorf("got %v, and the input has %q", err, text)
	}
	wantFolder(t, dir, "b-1.0.0.tgz c-1.0.0.tgz")
	if err := gate.Write(dir, []gate.Release{{Tarball: tarball(t, "c")}}, inputs); err != nil {
		t.Errorf("with the input's own bytes: %v", err)
	}
}

func TestRepositoryWarning(t *testing.T) {
	for field, refused := range map[string]bool{
		`"Acme/kit.js"`: false, `"github:Acme/kit.js"`: false, `"git@github.com:Acme/kit.js.git"`: false,
		`{"url": "git+https://github.com/Acme/kit.js.git", "directory": "a"}`: false,
		`{"url": "git+ssh://git@github.com/Acme/kit.js.git#main"}`:            false, `"https://github.com/Acme/kit.js/"`: false,
		`null`: true, `{"type": "git"}`: true, `"acme/kit.js"`: true, `"https://github.com/Acme/old.git"`: true,
		`"https://gitlab.com/Acme/kit.js"`: true, `"gitlab:Acme/kit.js"`: true,
	} {
		release := gate.Release{Tarball: &pack.Tarball{Manifest: &pack.Manifest{Raw: []byte(`{"repository": ` + field + `}`)}}}
		if got := release.RepositoryWarning("Acme/kit.js"); strings.Contains(got, "github.com/Acme/kit.js.git.") != refused {
			t.Errorf("%s: got %q", field, got)
		}
		outsideGitHub := release.RepositoryWarning("")
		if release.Published = true; outsideGitHub+release.RepositoryWarning("Acme/kit.js") != "" {
			t.Errorf("%s: there is a warning where nothing would be published from GitHub", field)
		}
	}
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
		err := gate.Write(dir, []gate.Release{release}, nil)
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
	if err := gate.Write(dir, []gate.Release{{Tarball: tarball(t, "a")}, {Tarball: lost}}, nil); err == nil {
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
		if err := gate.Withdraw(filepath.Join(dir, name)); !errors.As(err, &input) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
	withdrawAndClear(t, filepath.Join(dir, "edited"))
	wantFolder(t, dir, "edited foreign outside.tgz")
	wantFolder(t, filepath.Join(dir, "edited"), "notes.txt")
	wantFolder(t, filepath.Join(dir, "foreign"), gate.ListFile)
}
