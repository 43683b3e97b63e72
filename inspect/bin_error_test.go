package inspect

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestPrintedError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("programs are run only under the kernel's seal")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "cli.js"), []byte("config.load();\nthrow new TypeError('usage');\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for stderr, want := range map[string]string{
		"TypeError: config.load is not a function\n    at main (file://DIR/cli.js:1:8)":                            "engine  cli.js:1",
		"TypeError: usage\n    at DIR/cli.js:2:7":                                                                  "package  cli.js:2",
		"TypeError: fetch failed\n    at DIR/cli.js:1:1 {\n  [cause]: Error: refused":                              "world  cli.js:1",
		"TypeError [ERR_INVALID_ARG_TYPE]: no path\n    at join (node:path:1:1)\n    at DIR/cli.js:1:1":            "world ERR_INVALID_ARG_TYPE cli.js:1",
		"SyntaxError: Unexpected end of JSON input\n    at JSON.parse (<anonymous>)\n    at DIR/cli.js:1:1":        "package  cli.js:1",
		"file://DIR/cli.js:1\nSyntaxError: Unexpected token\n    at compile (node:internal/modules/esm:1:1)":       "engine no parse cli.js:1",
		"Error: Cannot find module 'a'\n    at load (node:internal/modules/cjs:1:1) {\n  code: 'MODULE_NOT_FOUND'": "engine no module :0",
		"TypeError: a file outside the install is not read\n    at /elsewhere/cli.js:1:1":                          "package  :0",
		"Error: unknown option --help": "",
	} {
		got := ""
		if e := printedError(strings.ReplaceAll(stderr, "DIR", dir), dir); e != nil {
			got = fmt.Sprintf("%s %s %s:%d", e.RaisedBy, e.Code, e.File, e.Line)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", stderr, got, want)
		}
	}
}
