package workspace_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/report"
)

type files = testtree.Files

func library(name string, more ...string) string {
	return "{" + strings.Join(append([]string{fmt.Sprintf(`"name": %q, "version": "1.0.0"`, name)}, more...), ", ") + "}"
}

func pi(name string, more ...string) string { return library(name, append(more, `"pi": {}`)...) }

const (
	private   = `"private": true`
	packages  = `"workspaces": ["packages/*"]`
	plainRoot = `{` + packages + `}`
)

func discover(t *testing.T, options workspace.Options, targets ...string) []*workspace.Member {
	t.Helper()
	members, err := workspace.Discover(targets, options)
	if err != nil {
		t.Fatal(err)
	}
	return members
}

// plan gives each member's target, and the first words of its reason if it is skipped.
func plan(members []*workspace.Member) string {
	var parts []string
	for _, m := range members {
		if words := strings.Fields(m.Skip); len(words) > 0 {
			parts = append(parts, fmt.Sprintf("%s(%s)", m.Target, strings.Trim(strings.Join(words[:min(2, len(words))], " "), ":")))
		} else {
			parts = append(parts, m.Target)
		}
	}
	return strings.Join(parts, " ")
}

func TestDiscover(t *testing.T) {
	for name, tc := range map[string]struct {
		files            files
		targets, exclude []string
		want             string
	}{
		"npm workspaces": {
			files: files{
				"package.json":            `{"workspaces": ["./packages/**/", "!packages/off"]}`,
				"packages/a/package.json": pi("a"), "packages/a/test/x/package.json": pi("x"),
				"packages/a/node_modules/d/package.json": pi("d"), "packages/.cache/package.json": pi("c"),
				"packages/lib/package.json": library("lib"), "packages/off/package.json": pi("off"),
				"packages/old/v1/package.json": pi("v1"), "packages/p/package.json": pi("p", private),
				"packages/s/package.json": library("s"), "packages/s/skills/x/SKILL.md": "",
				"packages/test/package.json": pi("test"), "packages/z/package.json": pi("@x/z"),
			},
			exclude: []string{"packages/old", "@x/*"},
			want: "packages/a packages/a/test/x(a fixture) packages/lib(a library) " +
				"packages/old/v1(excluded by) packages/p(private) packages/s packages/test packages/z(excluded by) packages/off(in no)",
		},
		"pnpm, saved on Windows": {
			files: files{
				"pnpm-workspace.yaml": "\ufeffpackages:\r\n  - '!x/b'\r\n  - x/{a,b}\r\n",
				"x/a/package.json":    pi("a"), "x/b/package.json": pi("b"), "x/c/package.json": pi("c"),
			},
			want: "x/a x/b(in no) x/c(in no)",
		},
		"pnpm settings alone": {files: files{"pnpm-workspace.yaml": "catalog: {}", "package.json": pi("r", private)}, want: "."},
		"yarn's object form":  {files: files{"package.json": `{"workspaces": {"packages": ["a"]}}`, "a/package.json": pi("a")}, want: "a"},
		"a published root":    {files: files{"package.json": pi("r", packages), "packages/a/package.json": pi("a")}, want: ". packages/a"},
		"a private root":      {files: files{"package.json": pi("r", packages, private), "packages/a/package.json": pi("a")}, want: ".(private) packages/a"},
		"the root alone":      {files: files{"package.json": pi("r", packages, private), "packages/a/package.json": pi("a")}, targets: []string{"package.json"}, want: "."},
		"no members":          {files: files{"package.json": library("r", packages, private)}, want: "."},
		"a broken member":     {files: files{"package.json": plainRoot, "packages/a/package.json": "{"}, want: "packages/a"},
		"a broken root":       {files: files{"package.json": "{", "packages/a/package.json": pi("a")}, want: "."},
		"a scan": {
			files: files{
				"a/package.json": pi("a"), "a/inner/package.json": pi("inner"), "dist/package.json": pi("a"),
				"examples/e/package.json": pi("e"), "p/@s/b/package.json": pi("b"), "1/2/3/4/package.json": pi("deep"),
			},
			want: "a examples/e(a fixture) p/@s/b",
		},
		"packages under a root package": {
			files: files{"package.json": pi("r"), "a/package.json": pi("a"), "lib/package.json": library("lib"), "test/f/package.json": pi("f")},
			want:  ". a(in no)",
		},
		"one of them named": {files: files{"package.json": pi("r"), "a/package.json": pi("a")}, targets: []string{".", "a"}, want: ". a"},
		"a lost key": {
			files: files{
				"package.json": library("r", packages), "piverify.yaml": "",
				"packages/a/package.json": library("a"), "packages/a/piverify.yaml": "", "packages/b/package.json": library("b"),
			},
			want: ".(a library) packages/a packages/b(a library)",
		},
		"code under extensions": {
			files: files{
				"a/package.json": library("a"), "a/extensions/lib/x.ts": "", "a/extensions/test/x.test.ts": "", "a/extensions/package.json": "{}",
				"b/package.json": library("b", `"main": "extensions/lib/index.ts"`), "b/extensions/lib/index.ts": "",
				"c/package.json": library("c"), "c/extensions/lib/index.ts": "",
				"d/package.json": library("d"), "d/extensions/lib/x.ts": "", "d/extensions/entry.mjs": "",
				"e/package.json": library("e"), "e/extensions/lib/x.ts": "", "e/extensions/tool/main.ts": "",
			},
			want: "a(a library) b(a library) c d e",
		},
		"fixtures make no monorepo":  {files: files{"package.json": library("r"), "test/a/package.json": pi("a")}, want: "."},
		"a named package is checked": {files: files{"package.json": plainRoot, "packages/p/package.json": library("p", private)}, targets: []string{"packages/p/package.json"}, want: "packages/p"},
		"each package once": {
			files:   files{"package.json": plainRoot, "packages/p/package.json": pi("p", private), "x.tgz": ""},
			targets: []string{".", "./packages/p/", "x.tgz", "npm:@a/b@1", "x.tgz"},
			want:    "packages/p x.tgz npm:@a/b@1",
		},
		"dependency order": {
			files: files{
				"package.json":            plainRoot,
				"packages/a/package.json": pi("a", `"dependencies": {"alias": "npm:b@^1"}`),
				"packages/b/package.json": pi("b", `"peerDependencies": {"c": "*"}, "devDependencies": {"x": "file:../d"}`),
				"packages/c/package.json": pi("c", `"devDependencies": {"a": "workspace:*"}`),
				"packages/d/package.json": pi("d"),
			},
			targets: []string{"packages/c", "packages/a", "packages/b", "packages/d"},
			want:    "packages/c packages/d packages/b packages/a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(testtree.New(t, tc.files))
			options := workspace.Options{
				Exclude:    func(string) ([]string, error) { return tc.exclude, nil },
				Configured: func(m *workspace.Member) bool { return fsx.Exists(filepath.Join(m.Dir, "piverify.yaml")) },
			}
			if diff := cmp.Diff(tc.want, plan(discover(t, options, tc.targets...))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestANamedPackageKnowsItsSiblings(t *testing.T) {
	for name, tc := range map[string]struct {
		files files
		want  bool
	}{
		"declared":              {files{"package.json": plainRoot}, true},
		"a repository":          {files{".git/HEAD": ""}, true},
		"unrelated projects":    {files{}, false},
		"its own repository":    {files{"package.json": "{}", "packages/a/.git/HEAD": ""}, false},
		"not among the members": {files{"package.json": `{"workspaces": ["packages/kit"]}`}, false},
	} {
		t.Run(name, func(t *testing.T) {
			root := testtree.New(t, tc.files)
			testtree.Write(t, root, files{"packages/a/package.json": pi("a", `"dependencies": {"kit": "1"}`), "packages/kit/package.json": library("kit")})
			link := filepath.Join(t.TempDir(), "link")
			if err := os.Symlink(filepath.Join(root, "packages", "a"), link); err != nil {
				t.Skip(err)
			}
			m := discover(t, workspace.Options{}, link)[0]
			if got := m.Root() == root && len(m.Installs()) == 1; got != tc.want {
				t.Errorf("root = %q, siblings = %v", m.Root(), m.Installs())
			}
		})
	}
}

func TestAScannedFixtureIsNoSibling(t *testing.T) {
	t.Chdir(testtree.New(t, files{"a/package.json": pi("a", `"dependencies": {"yaml": "1"}`), "fixtures/yaml/package.json": library("yaml")}))
	if m := discover(t, workspace.Options{})[0]; m.Name != "a" || len(m.Needs()) > 0 {
		t.Errorf("%s needs %v", m.Name, m.Needs())
	}
}

func TestGitRouteVerifiesTheRootAlone(t *testing.T) {
	t.Chdir(testtree.New(t, files{"package.json": pi("r", packages, private), "packages/a/package.json": pi("a")}))
	options := workspace.Options{ShipsByGit: func(*workspace.Member) bool { return true }}
	if got := plan(discover(t, options)); got != ". packages/a(its route)" {
		t.Error(got)
	}
}

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	var input *report.InputError
	if !errors.As(err, &input) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want an InputError with %q", err, text)
	}
}

func TestDiscoverRefusals(t *testing.T) {
	t.Chdir(testtree.New(t, files{
		"empty/README.md": "", "yaml/pnpm-workspace.yaml": "a: 1\npackages: {x: 1}", "glob/package.json": `{"workspaces": ["[a"]}`,
	}))
	for target, want := range map[string]string{
		"absent": "no file or folder", "empty": "no package.json", "yaml": "pnpm-workspace.yaml:2:", "glob": "[a is malformed",
	} {
		_, err := workspace.Discover([]string{target}, workspace.Options{})
		wantInputError(t, err, want)
	}
}

func TestShardsSplitEvenlyInAnyOrder(t *testing.T) {
	for count := 1; count <= 8; count++ {
		var all []string
		for index := 1; index <= count; index++ {
			members := []*workspace.Member{{Name: "lib", Skip: "a library"}}
			for i := range 7 {
				members = append(members, &workspace.Member{Name: fmt.Sprint((i + index) % 7)})
			}
			workspace.Shard{Index: index, Count: count}.Apply(members)
			part := workspace.Selected(members)
			if len(part) < 7/count || len(part) > 7/count+1 {
				t.Errorf("shard %d/%d has %d packages", index, count, len(part))
			}
			for _, m := range part {
				all = append(all, m.Name)
			}
		}
		if slices.Sort(all); strings.Join(all, "") != "0123456" {
			t.Errorf("%d shards cover %v", count, all)
		}
	}
	for _, text := range []string{"0/2", "3/2", "2", "a/b", "1/2/3"} {
		_, err := workspace.ParseShard(text)
		wantInputError(t, err, "I/N")
	}
}
