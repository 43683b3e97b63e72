package workspace_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/testkit/testtree"
)

func noSettings(*workspace.Member) workspace.Settings { return workspace.Settings{} }

func TestSince(t *testing.T) {
	root := testtree.New(t, files{
		"package.json":              plainRoot,
		"packages/a/package.json":   pi("a", `"dependencies": {"mid": "1"}`),
		"packages/ab/package.json":  pi("ab"),
		"packages/ab/é.ts":          "text",
		"packages/mid/package.json": library("mid", `"devDependencies": {"kit": "1"}`),
		"packages/kit/package.json": library("kit", private),
	})
	t.Chdir(root)
	wantInputError(t, workspace.SkipUnchanged(t.Context(), discover(t, workspace.Options{}), "main", noSettings), "in no repository")
	testtree.Commit(t, root)
	testtree.Git(t, root, "tag", "start")
	testtree.Write(t, root, files{"packages/ab/later.ts": "others' work on main"})
	testtree.Commit(t, root)
	wantInputError(t, workspace.SkipUnchanged(t.Context(), discover(t, workspace.Options{}), "--output=x", noSettings), "no such commit")

	for name, tc := range map[string]struct {
		change func()
		want   string
	}{
		"nothing":           {func() {}, ""},
		"the root's readme": {func() { testtree.Write(t, root, files{"README.md": "", "package-lock.json": ""}) }, ""},
		"the root's config": {func() { testtree.Write(t, root, files{"piverify.yaml": ""}) }, "packages/a packages/ab"},
		"an edit":           {func() { testtree.Write(t, root, files{"packages/ab/é.ts": "new"}) }, "packages/ab"},
		"a move":            {func() { testtree.Git(t, root, "mv", "packages/ab/é.ts", "packages/a") }, "packages/a packages/ab"},
		"a commit two siblings away": {func() {
			testtree.Write(t, root, files{"packages/kit/new.js": ""})
			testtree.Commit(t, root)
		}, "packages/a"},
	} {
		testtree.Git(t, root, "checkout", "--force", "--detach", "start")
		testtree.Git(t, root, "clean", "--force")
		tc.change()
		members := discover(t, workspace.Options{})
		err := workspace.SkipUnchanged(t.Context(), members, "main", noSettings)
		if got := plan(workspace.Selected(members)); got != tc.want || err != nil {
			t.Errorf("%s selects %q (%v), want %q", name, got, err, tc.want)
		}
	}
}

func prepack(script string) string {
	return `"scripts": {"prepack": "npm run make", "make": "` + script + `"}`
}

func TestSinceSkipsOnlyWhatAChangeCannotReach(t *testing.T) {
	const deleted, everything = "(deleted)", "command companion copies given imports linked plain script spans"
	top := testtree.New(t, files{
		"js/package.json":           `{"workspaces": ["*"]}`,
		"js/plain/package.json":     pi("plain", `"dependencies": {"gone": "1"}`, `"scripts": {"test": "cd .. && vitest"}`),
		"js/command/package.json":   pi("command"),
		"js/companion/package.json": pi("companion"),
		"js/given/package.json":     pi("given"),
		"js/linked/package.json":    pi("linked"),
		"js/spans/package.json":     pi("spans", prepack("pnpm -r build")),
		"js/copies/package.json":    pi("copies", prepack("cp ../README.md .")),
		"js/script/package.json":    pi("script", prepack("node ../scripts/build.mjs")),
		"js/scripts/build.mjs":      `import "./more.mjs"; const root = resolve(dirname, "..");`,
		"js/scripts/more.mjs":       `copy(join(root, "assets", "logo.svg"))`,
		"js/imports/package.json":   pi("imports"),
		"js/imports/src/a.ts":       `import "../../inlined/dist/index.js"; import "@x/hoisted/sub"`,
		"js/gone/package.json":      library("gone"),
		"js/assets/package.json":    library("assets"),
		"js/data/package.json":      library("data"),
		"js/inlined/package.json":   library("inlined"),
		"js/hoisted/package.json":   library("@x/hoisted"),
		"js/friend/package.json":    pi("friend", private, `"dependencies": {"base": "1"}`),
		"js/base/package.json":      library("base"),
	})
	root := filepath.Join(top, "js")
	if err := os.Symlink("../data/skills", filepath.Join(root, "linked", "skills")); err != nil {
		t.Skip(err)
	}
	t.Chdir(root)
	testtree.Commit(t, top)
	settings := func(m *workspace.Member) workspace.Settings {
		return map[string]workspace.Settings{
			"command":   {PackCommand: "make -C ../data"},
			"companion": {Paths: []string{filepath.Join(root, "friend")}},
			"given":     {Paths: []string{filepath.Join(root, "data", "project"), filepath.Join(root, "docs", "sample")}},
		}[m.Name]
	}
	for _, tc := range []struct{ file, text, want string }{
		{"gone/package.json", deleted, everything},
		{"gone/package.json", library("renamed"), everything},
		{"gone/package.json", library("gone", `"main": "x"`), "plain spans"},
		{"scripts/build.mjs", "broken", everything},
		{"unheard-of.cfg", "", everything},
		{"README.md", "", "copies spans"},
		{"docs/page.md", "", "spans"},
		{"docs/sample/a.md", "", "given spans"},
		{"package-lock.json", "", "command copies script spans"},
		{"data/project/a.txt", "", "command given linked spans"},
		{"base/index.js", "", "companion spans"},
		{"assets/logo.svg", "", "script spans"},
		{"inlined/src/index.ts", "", "imports spans"},
		{"hoisted/index.js", "", "imports spans"},
		{"../server/main.go", "", "command copies script spans"},
		{"../.github/workflows/ci.yml", "", ""},
	} {
		testtree.Git(t, top, "checkout", "--force", "main")
		testtree.Git(t, top, "clean", "--force", "-d")
		if tc.text == deleted {
			testtree.Git(t, root, "rm", tc.file)
		} else {
			testtree.Write(t, root, files{tc.file: tc.text})
		}
		members := discover(t, workspace.Options{})
		err := workspace.SkipUnchanged(t.Context(), members, "main", settings)
		if got := plan(workspace.Selected(members)); got != tc.want || err != nil {
			t.Errorf("%s as %q selects %q (%v), want %q", tc.file, tc.text, got, err, tc.want)
		}
	}
}
