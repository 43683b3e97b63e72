package toolchain_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/report"
)

const (
	agent  = "@earendil-works/pi-coding-agent"
	former = "@mariozechner/pi-coding-agent"
)

// A world is an empty cache and a loopback registry with tiny packages under
// Pi's names. The real npm installs them, so faults cost little to inject.
type world struct {
	*testing.T
	dir      string
	registry *testkit.Server
	settings *npm.Settings
}

func newWorld(t *testing.T, npmrc ...string) world {
	t.Helper()
	w := world{T: t, dir: filepath.Join(fsx.Real(t.TempDir()), "caché 'dir'"), registry: testkit.Registry(t)}
	project := t.TempDir()
	w.write(filepath.Join(project, ".npmrc"), strings.Join(append([]string{
		"@earendil-works:registry=" + w.registry.URL, "@mariozechner:registry=" + w.registry.URL, w.registry.RequireToken("s3cret"),
		"cache=" + t.TempDir(), "fetch-retries=0", "dry-run=true",
	}, npmrc...), "\n"))
	t.Setenv("npm_config_cache", "")
	var err error
	w.settings, err = npm.Load(t.Context(), project)
	w.check(err)
	w.check(w.registry.PublishFiles(map[string]string{"package.json": `{"name": "@earendil-works/pi-ai", "version": "1.0.5"}`, "index.js": "// ai"}))
	w.check(w.registry.PublishFiles(map[string]string{"package.json": `{"name": "@earendil-works/pi-ai", "version": "1.9.0"}`}))
	w.publish(former, "0.73.0", "*")
	w.publish(former, "0.73.1", "*")
	w.publish(agent, "1.0.0", ">=18")
	w.publish(agent, "1.1.0", ">=18")
	return w
}

func (w world) publish(name, version, engines string) {
	w.check(w.registry.PublishFiles(map[string]string{
		"package.json": fmt.Sprintf(`{"name": %q, "version": %q, "engines": {"node": %q}, "bin": {"pi": "dist/cli.js"},
			"scripts": {"postinstall": "exit 1"}, "dependencies": {"@earendil-works/pi-ai": "^1.0.0"}}`, name, version, engines),
		"dist/cli.js.map": "{}",
		"dist/cli.js":     fmt.Sprintf("#!/usr/bin/env node\nconsole.log(%q)", version),
	}))
}

// open opens the cache as a new run would.
func (w world) open(opts toolchain.Options) *toolchain.Cache {
	opts.Dir, opts.NPM = w.dir, w.settings
	cache, err := toolchain.Open(opts)
	w.check(err)
	w.Cleanup(func() { w.check(cache.Close()) })
	return cache
}

// try resolves and gets one Pi in a run of its own, which has ended when try returns.
func (w world) try(spec string, opts toolchain.Options) (*toolchain.Pi, error) {
	if testing.Short() {
		w.Skip("needs npm")
	}
	cache := w.open(opts)
	defer cache.Close()
	releases, err := cache.Resolve(w.Context(), []string{spec})
	if err != nil {
		return nil, err
	}
	return cache.Get(w.Context(), releases[0])
}

// get is try for a Pi that must come, and must run.
func (w world) get(spec string, opts toolchain.Options) *toolchain.Pi {
	w.Helper()
	pi, err := w.try(spec, opts)
	w.check(err)
	w.mustRun(pi)
	return pi
}

func (w world) mustRun(pi *toolchain.Pi) {
	w.Helper()
	run := proc.Spec{Path: pi.Node, Args: []string{pi.Entry}}
	if pi.Node == "" {
		run = proc.Spec{Path: pi.Entry}
	}
	result, err := proc.Run(w.Context(), run)
	if err != nil || result.Output() != pi.Version {
		w.Fatalf("Pi %s printed %q: %v", pi.Version, result.Output(), err)
	}
}

func (w world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) write(path, content string) {
	w.Helper()
	w.check(fsx.WriteFile(path, []byte(content), 0o755))
}

// rewrite replaces some text in a file.
func (w world) rewrite(path, old, text string) {
	w.Helper()
	data, err := os.ReadFile(path)
	w.check(err)
	w.write(path, strings.Replace(string(data), old, text, 1))
}

// wantError fails unless err has the text and is, or is not, the caller's mistake.
func (w world) wantError(err error, input bool, text string) {
	w.Helper()
	if _, isInput := errors.AsType[*report.InputError](err); err == nil || isInput != input || !strings.Contains(err.Error(), text) {
		w.Errorf("got error %v (input error: %t), want one with %q (input error: %t)", err, isInput, text, input)
	}
}
