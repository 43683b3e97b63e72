package pack_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

const demo = `{"name": "@demo/pi-demo", "version": "1.0.0"}`

func needsNPM(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs npm")
	}
}

// packDir also checks what holds for every outcome: the checkout gains and loses no tarball.
func packDir(t *testing.T, dir string, options pack.Options) (*pack.Tarball, []report.Finding, error) {
	t.Helper()
	options.Scratch = testtree.New(t, nil)
	before := archivesBelow(dir)
	tarball, findings, err := pack.Dir(t.Context(), dir, options)
	if diff := cmp.Diff(before, archivesBelow(dir)); diff != "" {
		t.Errorf("tarballs in the checkout:\n%s", diff)
	}
	return tarball, findings, err
}

func mustPack(t *testing.T, dir string, options pack.Options) *pack.Tarball {
	t.Helper()
	tarball, findings, err := packDir(t, dir, options)
	if tarball == nil {
		t.Fatalf("no tarball: %+v, %v", findings, err)
	}
	return tarball
}

func archivesBelow(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if pack.IsArchive(name) {
			names = append(names, name)
		}
		return err
	})
	return names
}

func wantFiles(t *testing.T, tarball *pack.Tarball, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, tarball.Files); diff != "" {
		t.Error(diff)
	}
}

func TestDirUnderASurroundingPublish(t *testing.T) {
	needsNPM(t)
	for name, value := range map[string]string{
		"npm_config_dry_run": "true", "npm_config_workspaces": "true", "NPM_CONFIG_WORKSPACE": "other", "npm_config_global": "true",
	} {
		t.Setenv(name, value)
	}
	dir := testtree.New(t, testtree.Files{
		"package.json": "\ufeff" + `{"name": "pi-demo", "version": "1.0.0", "files": ["*.txt"], "scripts": {"prepack": "node build.js"}}`,
		"build.js":     `console.log("[{"); require("fs").writeFileSync("nested.txt", process.env.PIVERIFY_PACKING)`,
		".npmrc":       "dry-run=true\n",
	})
	tarball := mustPack(t, dir, pack.Options{})
	wantFiles(t, tarball, "nested.txt", "package.json")

	mark, err := os.ReadFile(filepath.Join(tarball.Dir, "nested.txt"))
	if err != nil {
		t.Fatal(err)
	}
	again, _, err := pack.File(t.Context(), tarball.Path, pack.Options{Scratch: t.TempDir()})
	if err != nil || again.Integrity != tarball.Integrity || again.Size != tarball.Size {
		t.Errorf("File gave %+v, %v; want %+v", again, err, tarball)
	}
	t.Setenv("PIVERIFY_PACKING", string(mark))
	_, _, err = packDir(t, dir, pack.Options{})
	wantMachineError(t, err, "cannot pack again")
}

func withScript(script string) testtree.Files {
	return testtree.Files{
		"package.json": "{\"name\": \"pi-demo\", \"version\": \"1.0.0\",\n\"scripts\": {\"prepack\": \"node -v\",\n\"postpack\": \"node script.js\"}}",
		"script.js":    script,
	}
}

func TestFailingScriptIsThePackagesFault(t *testing.T) {
	needsNPM(t)
	_, findings, err := packDir(t, testtree.New(t, withScript(`console.error("no entry point"); process.exit(7)`)), pack.Options{})
	if err != nil || len(findings) != 1 {
		t.Fatal(findings, err)
	}
	if f := findings[0]; f.Rule != report.PackFailed || f.Line != 3 || !strings.Contains(f.Detail, "no entry point") {
		t.Errorf("finding = %+v", f)
	}
}

func TestEndlessScriptIsThePackagesFault(t *testing.T) {
	needsNPM(t)
	_, findings, err := packDir(t, testtree.New(t, withScript(`setInterval(() => {}, 1000)`)), pack.Options{Timeout: 200 * time.Millisecond})
	if err != nil || len(findings) != 1 || !strings.Contains(findings[0].Message, "did not end within 200ms") {
		t.Error(findings, err)
	}
}

func TestFullDiskIsNoFaultOfThePackage(t *testing.T) {
	needsNPM(t)
	if !fsx.Exists("/dev/full") {
		t.Skip("this system has no device that is always full")
	}
	_, _, err := packDir(t, testtree.New(t, withScript(`require("fs").writeFileSync("/dev/full", "x")`)), pack.Options{})
	wantMachineError(t, err, "disk filled up")
}

func TestMissingPackerIsNoFaultOfThePackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, _, err := packDir(t, testtree.New(t, testtree.Files{"package.json": demo}), pack.Options{})
	wantMachineError(t, err, "npm is not on PATH")

	_, _, err = packDir(t, testtree.New(t, testtree.Files{
		"package.json":   `{"name": "a", "version": "1.0.0", "dependencies": {"b": "catalog:"}}`,
		"pnpm-lock.yaml": "",
	}), pack.Options{})
	wantMachineError(t, err, "pnpm is not on PATH")
}

func TestUnpublishableIdentity(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "a"}`:                        `no "version"`,
		`{"name": "a", "version": "1.0"}`:      `"1.0" is not a version`,
		`{"name": "../a", "version": "1.0.0"}`: `"../a" is not a name`,
	} {
		_, findings, err := packDir(t, testtree.New(t, testtree.Files{"package.json": text}), pack.Options{})
		if err != nil || len(findings) != 1 || findings[0].Rule != report.ManifestInvalid || !strings.Contains(findings[0].Message, want) {
			t.Errorf("%s gave %+v, %v", text, findings, err)
		}
	}
}

func TestCustomPacking(t *testing.T) {
	needsNPM(t)
	files := testtree.Files{
		"package.json": demo, "source.ts": "", "fixtures/keep.tgz": "", ".npmignore": "dist\nfixtures",
		"dist/package.json": demo, "dist/built.js": "",
	}
	for name, tc := range map[string]struct {
		options pack.Options
		want    []string
	}{
		"a folder":                 {pack.Options{Folder: "dist"}, []string{"built.js", "package.json"}},
		"a build, then its folder": {pack.Options{Command: "echo > dist/more.js", Folder: "dist"}, []string{"built.js", "more.js", "package.json"}},
		"a command that is npm":    {pack.Options{Command: "npm pack ./dist"}, []string{"built.js", "package.json"}},
		"a tarball in the checkout": {
			pack.Options{Command: "npm pack --pack-destination fixtures"}, []string{"package.json", "source.ts"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantFiles(t, mustPack(t, testtree.New(t, files), tc.options), tc.want...)
		})
	}
}

func TestCustomPackingThatGivesNoTarball(t *testing.T) {
	dir := testtree.New(t, testtree.Files{"package.json": demo})
	_, _, err := packDir(t, dir, pack.Options{Command: "echo built"})
	wantInputError(t, err, "wrote 0 tarballs")
	_, _, err = packDir(t, dir, pack.Options{Folder: "dist"})
	wantInputError(t, err, "neither a package.json")
	for _, command := range []string{"echo text > out.tgz", "echo text > out.tgz && exit 3"} {
		if _, findings, err := packDir(t, dir, pack.Options{Command: command}); len(findings) != 1 || findings[0].Rule != report.PackFailed {
			t.Errorf("%s gave %+v, %v", command, findings, err)
		}
	}
}

func TestFileRefusals(t *testing.T) {
	dir := testtree.New(t, testtree.Files{"page.tgz": "<html>", "empty.tgz": "", "huge.tgz": ""})
	if err := os.Truncate(filepath.Join(dir, "huge.tgz"), pack.MaxTarballSize+1); err != nil {
		t.Fatal(err)
	}
	read := func(name string) error {
		_, _, err := pack.File(t.Context(), filepath.Join(dir, name), pack.Options{Scratch: t.TempDir()})
		return err
	}
	wantInputError(t, read("absent.tgz"), "there is no file")
	wantInputError(t, read("page.tgz"), "damaged or in another format")
	wantInputError(t, read("empty.tgz"), "no package.json")
	wantMachineError(t, read("huge.tgz"), "512 MiB")
}
