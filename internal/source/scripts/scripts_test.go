package scripts_test

import (
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/source/scripts"
)

func TestCommands(t *testing.T) {
	table := map[string]string{
		"prebuild": "rm -rf dist", "build": "tsc", "test": "vitest", "gen:a": "a", "gen:b": "b", "loop": "npm run loop; once",
	}
	for line, want := range map[string]string{
		`A=1 cp 'a b' "c" && (x | y) > /dev/null`:  "cp a b c; x; y",
		"echo $(version) >out.txt 2>&1":            "echo $(version) > out.txt; version",
		"npm run --silent build && npm test":       "rm -rf dist; tsc; vitest",
		"pnpm build":                               "rm -rf dist; tsc",
		"node --run test":                          "vitest",
		"bun build index.ts":                       "bun build index.ts",
		"cross-env A=1 npx --yes run-s gen:* test": "a; b; vitest",
		"pnpm exec tsup":                           "tsup",
		"pnpm --filter kit build":                  "pnpm --filter kit build",
		"npm run absent":                           "npm run absent",
		"npm run loop":                             "once",
		"if exist dist (del dist":                  "if exist dist (del dist",
		"npx":                                      "",
	} {
		var got []string
		for _, command := range scripts.Commands(table, line) {
			got = append(got, command.String())
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s runs %q, want %s", line, got, want)
		}
	}
}
