package sandbox

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

func claimForSeal(t *testing.T, options Options) *Slot {
	t.Helper()
	slot, err := Claim(t.Context(), t.Name(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = slot.Close() })
	return slot
}

func TestSealedHomeGetsNoGrant(t *testing.T) {
	t.Setenv("SEAL_TEST_SLOT", "granted")
	t.Setenv("SEAL_TEST_HOME", "granted")
	dir := t.TempDir()
	slot := claimForSeal(t, Options{Env: []string{"SEAL_TEST_SLOT"}, Read: []string{dir}, Hosts: []string{"localhost:5432"}})
	for _, sealed := range []bool{false, true} {
		home, err := slot.Empty(Runtime{Node: "node"}).NewHome(HomeOptions{Env: []string{"SEAL_TEST_HOME"}, Sealed: sealed})
		if err != nil {
			t.Fatal(err)
		}
		granted := []bool{home.Getenv("SEAL_TEST_SLOT") != "", home.Getenv("SEAL_TEST_HOME") != "", slices.Contains(home.Read, dir), home.relays(5432) && len(home.grants) > 0}
		if slices.Contains(granted, sealed) {
			t.Errorf("with Sealed %t, the slot's variable, the Home's, the folder and a listener are granted: %v", sealed, granted)
		}
		if home.Seal == "" || home.Allow("http://example.test:80") == nil {
			t.Errorf("with Sealed %t, the seal is %q, or Allow takes an outside listener", sealed, home.Seal)
		}
		home.Close()
	}
}

func TestChoiceOfSeal(t *testing.T) {
	slot := claimForSeal(t, Options{})
	t.Setenv("PIVERIFY_SEAL", "process")
	home, err := slot.Empty(Runtime{Node: "node"}).NewHome(HomeOptions{Sealed: true})
	if err != nil {
		t.Fatal(err)
	}
	defer home.Close()
	if kernel := home.Policy().Seal != nil; home.Seal != ProcessSeal || kernel != (proc.CanSeal() == nil) {
		t.Errorf("the seal is %q, and the kernel's is beneath it: %t", home.Seal, kernel)
	}
	if _, err := slot.Empty(Runtime{Entry: "pi"}).NewHome(HomeOptions{Sealed: true}); !errors.Is(err, ErrCannotSeal) {
		t.Errorf("a compiled Pi: %v", err)
	}
	open, err := slot.Empty(Runtime{Entry: "pi"}).NewHome(HomeOptions{})
	if err != nil {
		t.Fatalf("a compiled Pi with grants: %v", err)
	}
	open.Close()
	t.Setenv("PIVERIFY_SEAL", "none")
	if _, err := slot.Empty(Runtime{Node: "node"}).NewHome(HomeOptions{Sealed: true}); err == nil || errors.Is(err, ErrCannotSeal) {
		t.Errorf("an unknown choice: %v", err)
	}
}

func TestProcessSealRefusesAddons(t *testing.T) {
	t.Setenv("PIVERIFY_SEAL", "process")
	slot := claimForSeal(t, Options{})
	for file, want := range map[string]string{
		"own/build/a.node":                  "own/build/a.node is a native addon",
		"deep/a.node":                       "deep/a.node is a native addon",
		"own/node_modules/peer/a.node":      "",
		"@earendil-works/pi-tui/lib/a.node": "",
		"own/a.node/index.js":               "",
	} {
		install := &Install{Runtime: Runtime{Node: "node"}, Name: "own", slot: slot, home: fsx.Real(t.TempDir())}
		modules := filepath.Join(install.home, hoistedDir)
		install.Dir = filepath.Join(modules, "own")
		for name, text := range map[string]string{
			"own/package.json":    `{"name": "own", "dependencies": {"direct": "1", "@earendil-works/pi-tui": "1"}, "peerDependencies": {"peer": "1"}}`,
			"direct/package.json": `{"name": "direct", "dependencies": {"own": "1"}, "optionalDependencies": {"deep": "1", "absent": "1"}}`,
			"deep/package.json":   `{"name": "deep"}`,
			file:                  "",
		} {
			if err := fsx.WriteFile(filepath.Join(modules, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		home, err := install.NewHome(HomeOptions{Sealed: true})
		if err == nil {
			home.Close()
		}
		if want == "" && err != nil || want != "" && (!errors.Is(err, ErrCannotSeal) || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("with %s: got %v, want %q", file, err, want)
		}
	}
}
