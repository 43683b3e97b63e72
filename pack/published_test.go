package pack_test

import (
	"testing"

	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/pack"
)

func TestPublished(t *testing.T) {
	needsNPM(t)
	registry := testkit.Registry(t)
	for _, manifest := range []string{demo, `{"name": "@demo/pi-demo", "version": "2.0.0"}`} {
		if err := registry.PublishFiles(map[string]string{"package.json": manifest}); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("npm_config_registry", registry.URL)
	t.Setenv("npm_config_cache", t.TempDir())
	fetch := func(spec string, offline bool) (*pack.Tarball, error) {
		tarball, _, err := pack.Published(t.Context(), spec, pack.Options{Scratch: t.TempDir(), Offline: offline})
		return tarball, err
	}
	if tarball, err := fetch("npm:@demo/pi-demo@^1", false); err != nil || tarball.Manifest.Version != "1.0.0" {
		t.Fatal(tarball, err)
	}
	_, err := fetch("npm:@demo/pi-demo@3", false)
	wantInputError(t, err, "the registry has no @demo/pi-demo@3")

	registry.Fail(testkit.Down)
	if _, err := fetch("npm:@demo/pi-demo@1.0.0", true); err != nil {
		t.Errorf("offline: %v", err)
	}
	_, err = fetch("npm:other", true)
	wantMachineError(t, err, "not in npm's cache")
	_, err = fetch("npm:other", false)
	wantMachineError(t, err, "the registry cannot be reached")
}

func TestPublishedTakesOnlyRegistryNames(t *testing.T) {
	for _, spec := range []string{"npm:", "npm:../x", "npm:a/b", "npm:--help", "npm:a@file:x", "npm:a@.", "npm:a@x.tgz"} {
		_, _, err := pack.Published(t.Context(), spec, pack.Options{Scratch: t.TempDir()})
		wantInputError(t, err, "names no published package")
	}
}
