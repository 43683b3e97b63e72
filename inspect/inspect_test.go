package inspect

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/sandbox"
)

func contentsOf(manifest evidence.Manifest, files ...string) *evidence.Contents {
	return &evidence.Contents{Manifest: manifest, Layout: manifest.Layout(), Files: files}
}

// inspectionOf returns the inspection of a package that is installed in the folder pi-demo of these files.
func inspectionOf(t *testing.T, manifest evidence.Manifest, store testtree.Files) *inspection {
	t.Helper()
	install := &sandbox.Install{Dir: filepath.Join(testtree.New(t, store), "pi-demo")}
	return &inspection{Inspector: &Inspector{contents: contentsOf(manifest)}, install: install}
}

func paths(tree evidence.Tree) []string { return slices.Sorted(maps.Keys(tree)) }

func TestLikelyEntries(t *testing.T) {
	files := []string{"extensions/a.ts", "extensions/b/helper.ts", "extensions/b/index.ts", "main.ts"}
	for manifest, want := range map[evidence.Manifest][]string{
		`{}`:                                  {"extensions/a.ts", "extensions/b/index.ts"},
		`{"pi": {"extensions": ["main.ts"]}}`: {"main.ts"},
		`{"pi": {"skills": ["extensions"]}}`:  nil,
	} {
		wantEqual(t, want, (&Inspector{contents: contentsOf(manifest, files...)}).likelyEntries())
	}
}

func TestImportsAreFollowedFromWhatLoadedAndWhatBroke(t *testing.T) {
	i := inspectionOf(t, "{}", testtree.Files{
		"pi-demo/package.json": "{}",
		"pi-demo/a.ts":         `export default () => import("./lazy.ts");`,
		"pi-demo/broken.ts":    `import "./gone.ts";`,
		"pi-demo/unused.ts":    `import "./never.ts";`,
	})
	i.Loaded = &evidence.Loaded{Claims: []evidence.Claim{{Kind: evidence.Extensions, Name: "a.ts", File: "a.ts"}}, Broken: []string{"broken.ts"}}
	i.walkImports(&pi.Host{})
	var files []string
	for _, fault := range i.Imports.Faults {
		files = append(files, fault.File)
	}
	wantEqual(t, []string{"a.ts", "broken.ts"}, slices.Sorted(slices.Values(files)))
}

func TestPathsBeyondTheTarballAreLookedUp(t *testing.T) {
	i := inspectionOf(t, `{"pi": {"extensions": ["../hoisted/gone.ts"], "skills": ["node_modules/dep/*.md"]}}`, testtree.Files{
		"hoisted/index.ts": "", "pi-demo/node_modules/dep/a.md": "", "pi-demo/node_modules/dep/data.json": "", "pi-demo/packed.txt": "",
	})
	i.checkout = filepath.Join(testtree.New(t, testtree.Files{"ext/package.json": "", "shared.txt": ""}), "ext")
	i.Imports.Assets = []imports.Asset{{Path: "node_modules/dep/data.json"}, {Path: "node_modules/dep/gone.json"}, {Path: "../shared.txt"}, {Path: "packed.txt"}}
	i.lookBeyondTarball()
	wantEqual(t, []string{"../hoisted", "node_modules/dep/a.md", "node_modules/dep/data.json"}, paths(i.Added))
	wantEqual(t, []string{"../shared.txt"}, paths(i.Outside))
}

func TestWhatAnInstallScriptBuiltIsListed(t *testing.T) {
	i := inspectionOf(t, `{"scripts": {"postinstall": "node build.js"}}`, testtree.Files{"pi-demo/dist/a.js": ""})
	i.lookBeyondTarball()
	wantEqual(t, []string{".", "dist", "dist/a.js"}, paths(i.Added))
}

func TestGitOfferIsTheReadmesLineForThisRepository(t *testing.T) {
	const ours, theirs = "    pi install git:github.com/acme/pi-demo\n", "    pi install git:github.com/acme/other\n"
	for readme, want := range map[string]*evidence.GitInstall{theirs + ours: {File: "README.md", Line: 2}, theirs: nil} {
		c := contentsOf(`{"name": "pi-demo", "repository": {"url": "git+https://github.com/acme/pi-demo.git"}}`, "NOTES.md", "README.md")
		c.Text = map[string]string{"NOTES.md": ours, "README.md": readme}
		wantEqual(t, want, GitOffer(c))
	}
}
