// Package npm_test installs the npm packages for this platform as a user would.
package npm_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

const version = "1.2.3-test.0"

func run(t *testing.T, dir, program string, args ...string) proc.Result {
	t.Helper()
	result, err := proc.Run(t.Context(), proc.Spec{Path: program, Args: args, Dir: dir, Timeout: 30 * time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// must returns the lines that a command prints, and stops the test if it fails.
func must(t *testing.T, dir, program string, args ...string) []string {
	t.Helper()
	result := run(t, dir, program, args...)
	if result.ExitCode != 0 {
		t.Fatalf("%s %q: exit %d\n%s", program, args, result.ExitCode, result.Output())
	}
	return strings.Split(strings.TrimSpace(result.Stdout), "\n")
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// build makes this platform's binary with the settings in .goreleaser.yaml.
func build(t *testing.T) string {
	t.Helper()
	var release struct {
		Builds []struct {
			Main                string
			Env, Flags, Ldflags []string
		}
	}
	data, err := os.ReadFile("../.goreleaser.yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &release)
	}
	if err != nil {
		t.Fatal(err)
	}
	settings, dir := release.Builds[0], t.TempDir()
	for _, variable := range settings.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	ldflags := strings.ReplaceAll(strings.Join(settings.Ldflags, " "), "{{ .Version }}", version)
	must(t, "..", "go", append(append([]string{"build", "-o", dir}, settings.Flags...), "-ldflags", ldflags, settings.Main)...)
	return filepath.Join(dir, "piverify"+must(t, "..", "go", "env", "GOEXE")[0])
}

// install packs the packages around a binary and installs them into an empty project.
func install(t *testing.T, binary string) (project string) {
	t.Helper()
	dist, project := t.TempDir(), t.TempDir()
	artifacts, err := json.Marshal([]map[string]string{
		{"type": "Binary", "path": binary, "goos": runtime.GOOS, "goarch": runtime.GOARCH},
		{"type": "Checksum", "path": "checksums.txt"},
	})
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dist, "artifacts.json"), artifacts)
	write(t, filepath.Join(dist, "metadata.json"), []byte(`{"version": "`+version+`"}`))
	write(t, filepath.Join(project, "package.json"), []byte("{}"))
	folders := must(t, ".", "node", "assemble.mjs", dist)
	if len(folders) != 2 || filepath.Base(folders[1]) != "piverify" {
		t.Fatalf("got the packages %q, want the binary's and then the launcher", folders)
	}
	tarballs := must(t, project, "npm", append([]string{"pack", "--silent"}, folders...)...)
	must(t, project, "npm", append([]string{"install", "--offline", "--ignore-scripts", "--no-audit"}, tarballs...)...)
	return project
}

func TestNpxVerifiesTheExampleAndItself(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	if testing.Short() {
		t.Skip("needs npm and Pi")
	}
	project := install(t, build(t))
	if err := os.CopyFS(filepath.Join(project, "greeter"), os.DirFS("../examples/greeter")); err != nil {
		t.Fatal(err)
	}
	// With --offline, npx cannot run another package of that name.
	if got := must(t, project, "npx", "--offline", "piverify", "--version")[0]; !strings.Contains(got, version) {
		t.Errorf("got the version %q, want %s", got, version)
	}
	if lines := must(t, project, "npx", "--no", "--", "piverify", "greeter", "--pi", "1.10.0"); !strings.HasPrefix(lines[len(lines)-1], "✓ verified") {
		t.Errorf("got %q", lines)
	}
	// The binary's package is in no registry yet, so the two are verified as a monorepo.
	if err := errors.Join(
		os.CopyFS(filepath.Join(project, "own", "launcher"), os.DirFS(filepath.Join(project, "node_modules", "piverify"))),
		os.CopyFS(filepath.Join(project, "own"), os.DirFS(filepath.Join(project, "node_modules", "@piverify"))),
	); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(project, "own", "package.json"), []byte(`{"private": true, "workspaces": ["*"]}`))
	own := strings.Join(must(t, project, "npx", "--no", "--", "piverify", "own", "--pi", "1.10.0", "--strict"), "\n")
	if !strings.Contains(own, "1 skill") {
		t.Errorf("piverify's own package gives:\n%s", own)
	}
	if result := run(t, project, "npx", "--offline", "piverify", "no such folder"); result.ExitCode != 2 || !strings.Contains(result.Stderr, "no such folder") {
		t.Errorf("got %+v, want exit 2", result)
	}
}

func TestLauncherEndsAsTheBinaryDoes(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("needs npm and a Unix shell")
	}
	// The stand-in runs its argument, and its parent is the launcher.
	binary := filepath.Join(t.TempDir(), "piverify")
	write(t, binary, []byte("#!/bin/sh\neval \"$1\"\n"))
	project := install(t, binary)
	launcher := filepath.Join(project, "node_modules", ".bin", "piverify")
	for script, want := range map[string]int{
		"exit 3":        3,
		"kill -TERM $$": 128 + 15,
		"kill -KILL $$": 128 + 9,
		"trap 'exit 41' INT;  kill -INT  $PPID; sleep 600 & wait": 41,
		"trap 'exit 42' TERM; kill -TERM $PPID; sleep 600 & wait": 42,
		"trap 'exit 43' HUP;  kill -HUP  $PPID; sleep 600 & wait": 43,
	} {
		if result := run(t, project, launcher, script); result.ExitCode != want || result.Stderr != "" {
			t.Errorf("%s: got %+v, want exit %d", script, result, want)
		}
	}

	if err := os.RemoveAll(filepath.Join(project, "node_modules", "@piverify")); err != nil {
		t.Fatal(err)
	}
	if result := run(t, project, launcher); result.ExitCode != 3 || !strings.Contains(result.Stderr, "--omit=optional") {
		t.Errorf("without the binary: got %+v", result)
	}
}
