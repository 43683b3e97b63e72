//go:build unix

package sandbox

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// installOf lays out what npm would have installed for name, from each module's package.json.
func installOf(t *testing.T, slot *Slot, name string, modules map[string]string) *Install {
	t.Helper()
	install := &Install{Name: name, source: Source{Name: name}, slot: slot, home: slot.run("i-"+digest(name), "home")}
	for module, manifest := range modules {
		must(t, fsx.WriteFile(filepath.Join(install.home, hoistedDir, module, "package.json"), []byte(manifest), 0o600))
	}
	must(t, install.locate())
	return install
}

func testSlot(t *testing.T) *Slot {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	slot := claim(t, "test", Options{})
	t.Cleanup(func() { _ = slot.Close() })
	return slot
}

func TestPackagesSideBySideKeepTheirDependencies(t *testing.T) {
	const v1, v2 = `{"version": "1.0.0"}`, `{"version": "2.0.0"}`
	slot := testSlot(t)
	a := installOf(t, slot, "a", map[string]string{"a": v2, "ms": v1, "@x/only-a": v1})
	b := installOf(t, slot, "@x/b", map[string]string{"@x/b": v1, "ms": v2, "a": v1, "@x/only-b": v1})
	b.state = fingerprint(b.home)
	for _, other := range []*Install{b, b.Unshared()} {
		home, err := a.NewHome(HomeOptions{With: []*Install{other}})
		must(t, err)
		inHome := &Install{home: home.Dir}
		for _, want := range []struct{ from, name, version string }{
			{"a", "ms", "1.0.0"}, {"a", "@x/only-a", "1.0.0"}, {"a", "a", "2.0.0"},
			{"@x/b", "ms", "2.0.0"}, {"@x/b", "@x/only-b", "1.0.0"}, {"@x/b", "a", "1.0.0"},
		} {
			dir := inHome.resolve(filepath.Join(home.Dir, hoistedDir, want.from), want.name)
			if got := readManifest(dir).Get("version").Str; got != want.version {
				t.Errorf("%s finds %s %q, want %s", want.from, want.name, got, want.version)
			}
		}
		home.Close()
	}
	if b.Changed() {
		t.Error("the shared install was changed")
	}
}

func TestSurvey(t *testing.T) {
	install := installOf(t, testSlot(t), "ext", map[string]string{
		"ext": `{"name": "ext", "scripts": {"postinstall": "x", "prepare": "x"}, "bundleDependencies": ["packed"], "peerDependencies": {"peer": "1"},
			"dependencies": {"dep": "^1", "packed": "me/packed"}, "optionalDependencies": {"maybe": "https://x.test/m.tgz"}}`,
		"dep":                    `{"name": "dep", "dependencies": {"addon": "github:me/addon", "ext": "*"}}`,
		"dep/node_modules/addon": `{"name": "addon"}`,
		"peer":                   `{"name": "peer", "scripts": {"install": "x"}}`,
	})
	must(t, fsx.WriteFile(filepath.Join(install.home, hoistedDir, "dep/node_modules/addon/binding.gyp"), nil, 0o600))
	install.survey("> ext@1.0.0 postinstall\n> x\nnpm warn install-scripts 1 package had install scripts blocked because")
	if diff := cmp.Diff([]Script{{Package: "ext", Name: "postinstall"}, {Package: "addon", Through: "dep", Name: "install", Blocked: true}}, install.Scripts); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Link{
		{Name: "maybe", Through: "maybe", Spec: "https://x.test/m.tgz", Optional: true},
		{Name: "addon", Through: "dep", Spec: "github:me/addon"},
	}, install.Links); diff != "" {
		t.Error(diff)
	}
}
