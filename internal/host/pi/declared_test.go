package pi

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
)

func TestWhatAPiDeclares(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"package.json":                    `{"dependencies": {"chalk": "5"}}`,
		"dist/core/slash-commands.js":     `[{ name: "new" }, { name: "scoped-models" }]`,
		"dist/core/extensions/types.d.ts": `on(event: "turn_end", h): void; on(event: "input", h): void; on(event: "input"): void;`,
		"dist/core/extensions/loader.js":  "const modules = {\n    \"@scope/name/sub\": a,\n};\non(event: \"in_code\")",
	} {
		must(t, fsx.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if events, commands := declaredEvents(dir), declaredCommands(dir); !slices.Equal(events, []string{"input", "turn_end"}) || !slices.Equal(commands, []string{"new", "scoped-models"}) {
		t.Errorf("the events are %q and the commands %q", events, commands)
	}
	for module, always := range map[string]bool{"chalk": false, "@scope/name/sub": false, "typebox/value": true} {
		if !slices.Contains(candidateModules(dir), module) || slices.Contains(candidateModules(""), module) != always {
			t.Errorf("%s must be a candidate here, and for a Pi with no files: %t", module, always)
		}
	}
}
