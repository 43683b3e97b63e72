package inspect

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
)

func unpacked(t *testing.T, files testtree.Files) *pack.Tarball {
	t.Helper()
	return &pack.Tarball{Dir: testtree.New(t, files), Files: slices.Sorted(maps.Keys(files)), Manifest: &pack.Manifest{Raw: []byte("{}")}}
}

func wantEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTextIsReadAsUTF8(t *testing.T) {
	tarball := unpacked(t, testtree.Files{"a.ts": "é", "marked.md": "\ufeffé", "little.json": "\xff\xfe\xe9\x00", "big.yaml": "\xfe\xff\x00\xe9", "logo.png": "\x89PNG"})
	c := Contents(tarball, "")
	wantEqual(t, map[string]string{"a.ts": "é", "marked.md": "é", "little.json": "é"}, c.Text)
	wantEqual(t, map[string]evidence.Encoding{"marked.md": evidence.MarkedUTF8, "little.json": evidence.UTF16}, c.Encodings)
	wantEqual(t, evidence.Tree(nil), c.Checkout)
	wantEqual(t, map[string]string{"big.yaml": "é", "little.json": "é"}, Authored(tarball.Dir, "big.yaml", "little.json", "absent.yaml", ""))
}

func TestTextIsBoundedAndPrefersThePackagesOwnSmallFiles(t *testing.T) {
	files := testtree.Files{"z.ts": "small", "huge.js": strings.Repeat(" ", maxFileText+1), "node_modules/dep/index.js": "small"}
	want := []string{"z.ts"}
	for i := range maxPackageText / maxFileText {
		name := string(rune('a'+i)) + ".js"
		if files[name] = strings.Repeat(" ", maxFileText); i+1 < maxPackageText/maxFileText {
			want = append(want, name)
		}
	}
	slices.Sort(want)
	wantEqual(t, want, slices.Sorted(slices.Values(textFiles(unpacked(t, files)))))
}

func TestSecretsAreThoseOfThePackagesOwnFiles(t *testing.T) {
	const env = "# settings\nSERVICE_TOKEN=made-up-value-4471\n"
	c := Contents(unpacked(t, testtree.Files{".env": env, "node_modules/dep/.env": env}), "")
	want := evidence.Secret{File: ".env", Line: 2, What: "a value for SERVICE_TOKEN", Masked: "SERVICE_TOKEN=…", Values: []string{"made-up-value-4471"}}
	wantEqual(t, []evidence.Secret{want}, c.Secrets)
}

func TestListTree(t *testing.T) {
	dir := testtree.New(t, testtree.Files{"src/a.ts": "", ".git/HEAD": "", "node_modules/dep/index.js": ""})
	if err := os.Mkdir(filepath.Join(dir, "empty"), 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"src/loop": "..", "dangling": "absent", "b.ts": "src/a.ts", "shared": testtree.New(t, testtree.Files{"c.md": ""})} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	wantEqual(t, evidence.Tree{
		".": {Folder: true}, ".git": {Folder: true}, "node_modules": {Folder: true}, "empty": {Folder: true, Empty: true},
		"src": {Folder: true}, "src/a.ts": {}, "src/loop": {Folder: true, Link: true},
		"b.ts": {Link: true}, "shared": {Folder: true, Link: true}, "shared/c.md": {},
	}, listTree(dir))
}
