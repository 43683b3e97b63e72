package installed

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
)

// copies returns the files of each item of a user's set-up, by the item's name.
func copies(t *testing.T, files map[string]string, links ...string) map[string]map[string]string {
	t.Helper()
	home := fsx.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("PI_CODING_AGENT_DIR", "~/agent")
	var err error
	for name, text := range files {
		err = errors.Join(err, fsx.WriteFile(filepath.Join(home, name), []byte(text), 0o644))
	}
	for link := range slices.Chunk(links, 2) {
		err = errors.Join(err, os.Symlink(filepath.Join(home, link[1]), filepath.Join(home, link[0])))
	}
	user, errRead := readScope(agentDir())
	if err = errors.Join(err, errRead); err != nil {
		t.Fatal(err)
	}
	u, all := &upgrade{scratch: t.TempDir()}, map[string]map[string]string{}
	for _, it := range itemsOf(t.Context(), user) {
		name := u.uniqueName(it)
		file, err := u.copy(it, name)
		if all[name] = map[string]string{}; err != nil {
			all[name]["error"] = err.Error()
			continue
		}
		tarball, _, err := pack.File(t.Context(), file, pack.Options{Scratch: t.TempDir()})
		if tarball == nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, file := range tarball.Files {
			text, _ := os.ReadFile(filepath.Join(tarball.Dir, file))
			all[name][file] = string(text)
		}
	}
	return all
}

func TestEachItemIsCopiedWithWhatItLoads(t *testing.T) {
	got := map[string]string{}
	for name, files := range copies(t, map[string]string{
		"agent/settings.json": "\ufeff" + `{"extensions": ["~/notes.ts", "!off.*"], "packages": ["../bare", "~",
			{"source": "npm:@team/tools@^1", "extensions": ["!b.ts"], "skills": []}, "https://user:word@example.com/team/repo.git@v1"]}`,
		"agent/extensions/a.ts":                               `import "./lib/shared.ts"; import "left-pad"; import "typebox";`,
		"agent/extensions/off.ts":                             "",
		"agent/extensions/lib/shared.ts":                      "",
		"agent/extensions/sub/index.ts":                       `import "../lib/shared.ts";`,
		"agent/extensions/sub/page.html":                      "",
		"agent/extensions/node_modules/left-pad/index.js":     "",
		"agent/extensions/node_modules/left-pad/package.json": `{"version": "1.1.0"}`,
		"agent/extensions/node_modules/typebox/package.json":  `{"version": "1.0.0"}`,
		"agent/themes/dark.json":                              "{}",
		"agent/npm/node_modules/left-pad/package.json":        `{"version": "1.2.0"}`,
		"agent/npm/node_modules/@team/tools/package.json":     `{"name": "@team/tools", "version": "1.0.0", "dependencies": {"left-pad": "^1"}, "scripts": {"install": "exit 1"}}`,
		"agent/npm/node_modules/@team/tools/extensions/b.ts":  "",
		"agent/npm/node_modules/@team/tools/skills/a.md":      "",
		"agent/git/example.com/team/repo/prompts/a.md":        "",
		"agent/git/example.com/team/repo/.git/config":         "",
		"bare/index.js":      "",
		"dotfiles/linked.ts": "",
		"notes.ts":           "",
		"diary.txt":          "",
	}, "agent/extensions/linked.ts", "dotfiles/linked.ts") {
		manifest := gjson.Get(files["package.json"], "{pi,dependencies,scripts}|@ugly").Raw
		if delete(files, "package.json"); files["error"] != "" {
			name, manifest = "error", strings.TrimPrefix(files["error"], os.Getenv("HOME"))
		}
		got[name] = strings.Join(slices.Sorted(maps.Keys(files)), " ") + " " + manifest
	}
	want := map[string]string{
		"@team/tools": `extensions/b.ts skills/a.md {"pi":{"extensions":["extensions","!b.ts"],"prompts":[],"skills":[],"themes":[]},"dependencies":{"left-pad":"1.2.0"}}`,
		"repo":        `prompts/a.md {"dependencies":{}}`,
		"bare":        `index.js {"pi":{"extensions":["index.js"]},"dependencies":{}}`,
		"a.ts":        `a.ts lib/shared.ts {"pi":{"extensions":["a.ts"]},"dependencies":{"left-pad":"1.1.0"}}`,
		"sub":         `lib/shared.ts sub/index.ts sub/page.html {"pi":{"extensions":["sub/index.ts"]},"dependencies":{}}`,
		"linked.ts":   `linked.ts {"pi":{"extensions":["linked.ts"]},"dependencies":{}}`,
		"notes.ts":    `notes.ts {"pi":{"extensions":["notes.ts"]},"dependencies":{}}`,
		"themes":      `themes/dark.json {"pi":{"themes":["themes"]},"dependencies":{}}`,
		"error":       "error  holds your home folder or Pi's own, which is never copied",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoSecretIsCopied(t *testing.T) {
	const secret = "q7Lm2Xv9Rb4Tn8Kd3Wp6Zs1Hc5Jf0GyAeUoi"
	got := copies(t, map[string]string{
		"agent/auth.json":                    secret,
		"agent/extensions/tool/index.ts":     `const name = { tokenVariable: "GITHUB_TOKEN", token: "GITHUB_TOKEN" }; use("ghp_` + secret + `");`,
		"agent/extensions/tool/config.json":  `{"apiKey": "` + secret + `"}`,
		"agent/extensions/tool/.env":         "KEY=" + secret,
		"agent/extensions/tool/.npmrc":       secret,
		"agent/extensions/tool/data/key.pem": secret,
	}, "agent/extensions/tool/logins.json", "agent/auth.json")["tool"]
	delete(got, "package.json")
	want := map[string]string{
		"tool/index.ts":    `const name = { tokenVariable: "GITHUB_TOKEN", token: "GITHUB_TOKEN" }; use("ghp_redacted");`,
		"tool/config.json": `{"apiKey": "redacted"}`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
