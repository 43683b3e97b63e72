package toolchain_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/tidwall/gjson"
)

func TestAPIIndexNeedsNoInstall(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"pi-agent-core", "pi-tui"} {
		w.check(w.registry.PublishFiles(map[string]string{"package.json": fmt.Sprintf(`{"name": "@earendil-works/%s", "version": "1.0.0"}`, name)}))
	}
	var built []string
	index := func(opts toolchain.Options, revision string) (string, error) {
		data, err := w.open(opts).APIIndex(t.Context(), "1.0.0", revision, func(packageDir string) ([]byte, error) {
			built = append(built, packageDir)
			return os.ReadFile(filepath.Join(packageDir, "..", "pi-ai", "package.json"))
		})
		return string(data), err
	}
	_, err := index(toolchain.Options{Offline: true}, "a")
	w.wantError(err, false, "run once without --offline")

	for _, opts := range []toolchain.Options{{}, {Offline: true}} {
		got, err := index(opts, "a")
		w.check(err)
		if version := gjson.Get(got, "version").Str; version != "1.0.5" {
			t.Errorf("the index was built with pi-ai %s, want the one that the release came with", version)
		}
	}
	if items := w.open(toolchain.Options{}).List(); len(built) != 1 || fsx.Exists(built[0]) || len(items) > 0 {
		t.Errorf("built from %q, and left %v in the cache", built, items)
	}
	if _, err := index(toolchain.Options{}, "b"); err != nil || len(built) != 2 {
		t.Errorf("another revision gave %v after %d builds", err, len(built))
	}
}

func TestKnownVersionsAsksTheRegistryOnlyForANewRelease(t *testing.T) {
	w := newWorld(t)
	known := func(newest string) []string {
		versions, err := w.open(toolchain.Options{}).KnownVersions(t.Context(), newest)
		w.check(err)
		return versions
	}
	first := known("1.1.0")
	w.publish(agent, "1.2.0", "*")
	if got := known("1.1.0"); !slices.Equal(got, []string{"0.73.1", "1.0.0", "1.1.0"}) {
		t.Errorf("got %q after %q", got, first)
	}
	if got := known("1.2.0"); !slices.Contains(got, "1.2.0") {
		t.Errorf("got %q", got)
	}
}

func TestCompilerThatCannotBeHad(t *testing.T) {
	w := newWorld(t)
	_, err := w.open(toolchain.Options{Offline: true}).Compiler(t.Context())
	w.wantError(err, false, "run once without --offline")
}
