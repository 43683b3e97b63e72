package pi

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
)

const declarations = `export interface Verdict {
    block?: boolean;
    why: {
        nested: string;
    };
}
export type InputResult = {
    action: "continue";
} | {
    action: "transform";
    text: string;
};
export type Alias = Verdict;
    on(event: "turn_end", handler: ExtensionHandler<TurnEnd>): void;
    on(event: "input", handler: ExtensionHandler<Input, InputResult>): void;
    on(event: "input"): void;
    on(event: "tool_call", handler: ExtensionHandler<Call, Alias>): void;
    on(event: "user_bash", handler: ExtensionHandler<Bash, Imported>): void;
`

func TestWhatAPiDeclares(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"package.json":                    `{"dependencies": {"chalk": "5"}}`,
		"dist/core/slash-commands.js":     `[{ name: "new" }, { name: "scoped-models" }]`,
		"dist/cli/args.js":                `if (arg === "--") {} else if (arg === "--no-tools" || arg === "-nt") {}`,
		"dist/core/extensions/types.d.ts": declarations,
		"dist/core/extensions/loader.js":  "const modules = {\n    \"@scope/name/sub\": a,\n};\non(event: \"in_code\")",
	} {
		must(t, fsx.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	got := fmt.Sprint(declaredEvents(dir), declaredCommands(dir), declaredFlags(dir), declaredResults(dir))
	if want := "[input tool_call turn_end user_bash] [new scoped-models] [no-tools] map[input:[action action text] tool_call:[block why] turn_end:[]]"; got != want {
		t.Errorf("Pi declares %s, want %s", got, want)
	}
	for module, always := range map[string]bool{"chalk": false, "@scope/name/sub": false, "typebox/value": true} {
		if !slices.Contains(candidateModules(dir), module) || slices.Contains(candidateModules(""), module) != always {
			t.Errorf("%s must be a candidate here, and for a Pi with no files: %t", module, always)
		}
	}
}
