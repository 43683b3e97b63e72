package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit"
)

const (
	waiting = "Waiting for a save."
	healthy = "export default (pi) => pi.on('session_start', () => {});\n"
)

// save writes a file as editors do that save by renaming.
func save(t *testing.T, dir, name, text string) {
	t.Helper()
	check(t, fsx.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func (term *terminal) expect(shown string, has, lacks []string) {
	term.t.Helper()
	for _, text := range has {
		if !strings.Contains(shown, text) {
			term.t.Fatalf("%q is not in:\n%s", text, shown)
		}
	}
	for _, text := range lacks {
		if strings.Contains(shown, text) {
			term.t.Fatalf("%q is in:\n%s", text, shown)
		}
	}
}

func TestWatch(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	t.Parallel()
	dir := filesIn(t, `
-- package.json --
{"name": "pi-demo", "version": "1.0.0", "files": ["extensions"], "scripts": {"prepack": "node build.cjs"}}
-- build.cjs --
require("fs").writeFileSync("extensions/stamp.txt", String(Math.random()));
require("fs").appendFileSync("builds.txt", "built\n");
-- extensions/a.ts --
`+healthy)
	term := inTerminal(t, dir, "exec piverify --watch --no-tour --pi 0.85.1,1.10.0 --timeout 1h --report json=report.json")
	term.expect(term.await(waiting), []string{"the life cycle on Pi 1.10.0 has passed", "✓ verified"}, nil)

	// The fault shows before any other Pi has begun. Neither the build nor the report has counted as a save.
	save(t, dir, "extensions/a.ts", "export default (pi) => pi.on('session_start', () => missing());\n")
	term.expect(term.await("error[handler-error]"), []string{"── saved extensions/a.ts\r"}, []string{"inspect on Pi 0.85.1"})
	term.expect(term.await(waiting), []string{"Pi 0.85.1, 1.10.0"}, []string{"verified", "── saved"})

	// A run that would never end gives way to the next save.
	save(t, dir, "extensions/a.ts", "export default () => new Promise(() => setInterval(() => {}, 1000));\n")
	term.await("inspect on Pi 1.10.0")
	check(t, os.Remove(filepath.Join(dir, "extensions/a.ts")))
	save(t, dir, "extensions/b.ts", healthy)
	term.expect(term.await(waiting), []string{"the life cycle on Pi 1.10.0 has passed", "1 extension", "✓ verified"}, []string{"error["})

	save(t, dir, "piverify.yaml", "timeot: 1s\n")
	term.expect(term.await(waiting), []string{"piverify.yaml:1"}, []string{"verified"})
	if fsx.Exists(filepath.Join(dir, "report.json")) {
		t.Error("the report of an earlier run is left")
	}
	term.press("\x03", "")
	if code := term.Result().ExitCode; code != 130 {
		t.Errorf("exit code %d", code)
	}
}

func TestWatchKeepsTheInstallAndWhatIsUnaffected(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	t.Parallel()
	dir := filesIn(t, `
-- package.json --
{"private": true, "workspaces": ["*"]}
-- a/package.json --
{"name": "pi-a", "version": "1.0.0", "files": ["extensions"], "dependencies": {"lib": "1.0.0"}}
-- a/notes.txt --
-- a/extensions/a.ts --
`+healthy+`-- b/package.json --
{"name": "pi-b", "version": "1.0.0"}
-- b/extensions/b.ts --
export default (pi) => pi.on('session_start', () => missing());
-- lib/package.json --
{"name": "lib", "version": "1.0.0"}
-- lib/index.js --
exports.word = "one";
`)
	registry := testkit.Registry(t)
	term := inTerminal(t, dir, "exec piverify --watch --no-tour --pi 1.10.0", "npm_config_registry="+registry.URL)
	term.await(waiting)
	installs := func() int { return strings.Count(strings.Join(registry.Requests(), " "), "pi-a") }
	before := installs()

	// The other package is not run again, and its failure still keeps the verdict from a pass.
	save(t, dir, "a/notes.txt", "This is not packed.")
	save(t, dir, "a/extensions/a.ts", "import { word } from 'lib';\nexport default (pi) => pi.registerCommand(word, { handler() {} });\n")
	term.expect(term.await(waiting), []string{"── saved a/extensions/a.ts\r", "1 command", "missing is not defined", "loaded together"}, []string{"pi-b: pack", "verified"})
	if before == 0 || installs() != before {
		t.Errorf("npm asked for the package %d times at first, and then %d", before, installs()-before)
	}

	save(t, dir, "lib/index.js", "throw new Error('a broken sibling');\n")
	term.expect(term.await(waiting), []string{"a broken sibling"}, []string{"pi-b: pack"})
}
