package pack_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

func needsShell(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a Unix shell")
	}
}

func wantPackFailed(t *testing.T, findings []report.Finding, err error) {
	t.Helper()
	if err != nil || len(findings) != 1 || findings[0].Rule != report.PackFailed {
		t.Errorf("got %+v, %v; want pack-failed", findings, err)
	}
}

func TestWhoseFaultAFailedBuildIs(t *testing.T) {
	needsShell(t)
	const install = ", and the development dependencies are not installed; run `pnpm install` first"
	for output, trouble := range map[string]string{
		"Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'bundler' imported from /a/build.mjs": "needs bundler" + install,
		"Error: Cannot find module '/a/node_modules/bundler/bin/cli.js'":                         "needs bundler" + install,
		`[ERROR] Could not resolve "runtime/sub"`:                                                "needs runtime" + install,
		"error TS2688: Cannot find type definition file for 'node'.":                             "needs @types/node" + install,
		"sh: 1: tsc: not found":                                                          "needs tsc" + install,
		"zsh: command not found: tsc":                                                    "needs tsc" + install,
		"sh: 1: ./node_modules/.bin/tsc: not found":                                      "needs tsc" + install,
		"'tsc' is not recognized as an internal or external command":                     "needs tsc" + install,
		"sh: 1: bun: not found":                                                          "needs bun, which is not on PATH",
		"Refusing to run pnpm@10.30.1: its npm registry signature could not be verified": "cannot run on this machine",

		"Error: Cannot find module 'undeclared'":       "",
		"Error: Cannot find module 'bundler-plugin'":   "",
		"Error: Cannot find module 'installed/absent'": "",
		"sh: 1: ./build.sh: not found":                 "",
		"SyntaxError: near 'bundler'":                  "",
	} {
		t.Run(output, func(t *testing.T) {
			root := testtree.New(t, testtree.Files{
				"package.json": `{"devDependencies": {"@types/node": "1"}}`, "pnpm-lock.yaml": "", "node_modules/installed/index.js": "",
				"a/package.json": `{"name": "a", "version": "1.0.0", "dependencies": {"runtime": "1"}, "devDependencies": {"bundler": "1", "installed": "1"}}`,
				"a/output":       output,
			})
			_, findings, err := packDir(t, filepath.Join(root, "a"), pack.Options{Root: root, Command: "cat output; exit 1"})
			if trouble == "" {
				wantPackFailed(t, findings, err)
			} else {
				wantMachineError(t, err, trouble)
			}
		})
	}
}

func TestAProgramThatNoInstallWouldBringIsThePackagesFault(t *testing.T) {
	needsShell(t)
	dir := testtree.New(t, testtree.Files{
		"package.json": `{"name": "a", "version": "1.0.0", "dependencies": {"runtime": "1"}, "devDependencies": {"installed": "1"}}`, "node_modules/installed/index.js": "",
	})
	_, findings, err := packDir(t, dir, pack.Options{Command: "undeclared-compiler"})
	wantPackFailed(t, findings, err)
}

func TestAPackerThatWillNotStartIsNoFaultOfThePackage(t *testing.T) {
	needsShell(t)
	dir := testtree.New(t, testtree.Files{"package.json": demo, "pnpm-lock.yaml": ""})
	if err := os.WriteFile(filepath.Join(dir, "pnpm"), []byte("#!/bin/sh\necho words that nobody foresaw; exit 1"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	for _, command := range []string{"", "pnpm run release"} {
		_, _, err := packDir(t, dir, pack.Options{Command: command})
		wantMachineError(t, err, "cannot run on this machine; set up the package manager and Node.js that the project asks for\nwords that nobody foresaw")
	}
}

func TestBadNodeOptionsAreNoFaultOfThePackage(t *testing.T) {
	needsNPM(t)
	t.Setenv("NODE_OPTIONS", "--require ./absent.js")
	_, _, err := packDir(t, testtree.New(t, testtree.Files{"package.json": demo}), pack.Options{})
	wantMachineError(t, err, "check NODE_OPTIONS")
}
