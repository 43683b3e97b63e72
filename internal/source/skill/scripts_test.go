package skill_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/source/skill"
)

func scripts(text string) []skill.Script {
	return skill.Scripts("s/SKILL.md", map[string]string{
		"s/SKILL.md": text, "s/more.md": "Run `node scripts/a.js`. See SKILL.md.", "README.md": "node s/scripts/a.js",
		"s/scripts/a.js": "", "s/scripts/b.ts": "", "s/tool.mjs": "#!/usr/bin/env node\n",
	})
}

func TestScripts(t *testing.T) {
	a := []skill.Script{{File: "s/scripts/a.js"}}
	for text, want := range map[string][]skill.Script{
		"Run `node ./scripts/a.js 2h`, or node scripts/a.js.": a,
		`node --no-warnings "${SKILL_DIR}/scripts/a.js"`:      a,
		"node <skill dir>/scripts/a.js":                       a,
		"Read [more](more.md).":                               a,
		"{baseDir}/tool.mjs query":                            {{File: "s/tool.mjs"}},
		"npx tsx scripts/b.ts":                                {{File: "s/scripts/b.ts", Tsx: true}},
		"Copy scripts/a.js into the project.":                 nil,
		"bun run tool.mjs; node --import=tsx scripts/b.ts":    nil,
		"node server.js, as ../README.md says":                nil,
	} {
		if diff := cmp.Diff(want, scripts(text)); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestASkillThatInstalls(t *testing.T) {
	for text, want := range map[string]bool{
		"cd scripts && npm install": true, "Run `npm ci` once.": true, "npm --prefix scripts install": true, "pnpm add ms": true,
		"npm i --omit=dev": true, "Run ./setup.sh first.": true, "Run npm install.": true,
		"npm install -g other": false, "npm install --global other": false, "npm info ms": false, "Nothing to install.": false,
	} {
		if got := scripts("node scripts/a.js\n" + text)[0].Installs; got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
