package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/report"
)

func TestStaleBuild(t *testing.T) {
	const dist, sources = "dist/index.js", "src/index.ts"
	for name, tc := range map[string]struct {
		scripts, ships, command string
		publishing, stale       bool
	}{
		"a compiler":               {scripts: `"prepublishOnly": "tsc"`, ships: dist, stale: true},
		"through other scripts":    {scripts: `"prepublishOnly": "npm test && pnpm build", "build": "./do.sh", "prepare": "husky"`, ships: dist, stale: true},
		"a script of its own":      {scripts: `"prepublishOnly": "node scripts/build.mjs"`, ships: "extensions/index.js", stale: true},
		"a copy":                   {scripts: `"prepublishOnly": "cp -r ../skills ."`, ships: "skills/a/SKILL.md", stale: true},
		"a copy beside a build":    {scripts: `"prepublishOnly": "cp a.json data.json", "prepack": "tsc"`, ships: "data.json", stale: true},
		"a named output":           {scripts: `"prepublishOnly": "bun build a.ts --outfile main.js"`, ships: "main.js", stale: true},
		"built after the gate":     {scripts: `"prepublishOnly": "piverify && tsc"`, ships: dist, publishing: true, stale: true},
		"not run from the publish": {scripts: `"prepublishOnly": "tsc && piverify"`, ships: dist, stale: true},

		"built before the gate":     {scripts: `"prepublishOnly": "tsc && npm run verify", "verify": "piverify"`, ships: dist, publishing: true},
		"built by prepack too":      {scripts: `"prepublishOnly": "npm run build", "prepack": "npm run build", "build": "tsc --outDir dist"`, ships: dist},
		"built by the pack command": {scripts: `"prepublishOnly": "npm run build", "build": "tsc"`, command: "npm run build && npm pack", ships: dist},
		"types beside a build":      {scripts: `"prepublishOnly": "tsc", "prepare": "tsup"`, ships: dist},
		"only checks":               {scripts: `"prepublishOnly": "tsc --noEmit && npm run check && eslint build >lint.log", "check": "tsc"`, ships: dist},
		"the build does not ship":   {scripts: `"prepublishOnly": "tsc"`, ships: sources},
		"only documents":            {scripts: `"prepublishOnly": "cp ../../README.md ."`, ships: "README.md"},
	} {
		t.Run(name, func(t *testing.T) {
			p := &evidence.Package{
				Authored: map[string]string{"package.json": "{\"scripts\": {\n" + tc.scripts + "}}"},
				Contents: evidence.Contents{
					Manifest: "{}", Files: []string{tc.ships}, Checkout: evidence.Tree{sources: {}}, Publishing: tc.publishing, PackCommand: tc.command,
				},
			}
			found := slices.DeleteFunc(rules.Check(&evidence.Set{Packages: []*evidence.Package{p}}), func(d rules.Diagnostic) bool { return d.Rule != report.StaleBuild })
			if (len(found) == 1) != tc.stale || tc.stale && (found[0].Line != 2 || !strings.Contains(found[0].Message, tc.ships)) {
				t.Errorf("got %+v", found)
			}
		})
	}
}
