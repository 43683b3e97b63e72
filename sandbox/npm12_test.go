//go:build unix

package sandbox_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

func TestInstallUnderNPM12(t *testing.T) {
	runtime, tree := pi.RuntimeOf(testkit.Pi(t, "1.10.0")), t.TempDir()
	if result, err := proc.Run(t.Context(), proc.Spec{Path: "npm", Args: []string{"install", "npm@12.2.3", "--no-audit", "--prefix", tree}}); err != nil || result.ExitCode != 0 {
		t.Fatal(err, result.Output())
	}
	runtime.NPM, runtime.Read = filepath.Join(tree, "node_modules", ".bin", "npm"), append(runtime.Read, tree)
	upstream := testkit.Registry(t)
	if err := upstream.PublishFiles(map[string]string{"package.json": `{"name": "dep", "version": "1.0.0", "scripts": {"install": "exit 1"}}`}); err != nil {
		t.Fatal(err)
	}
	slot, err := sandbox.Claim(t.Context(), tree, sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer slot.Close()
	installWith := func(spec string) (*sandbox.Install, *report.Finding) {
		t.Helper()
		archive, err := testkit.Archive("package", map[string]string{"package.json": `{"name": "ext", "version": "1.0.0", "dependencies": {"dep": "` + spec + `"}}`})
		if err != nil {
			t.Fatal(err)
		}
		source := sandbox.Source{Name: "ext", Tarball: filepath.Join(testtree.New(t, testtree.Files{"x.tgz": string(archive)}), "x.tgz")}
		access := sandbox.Registry{Npmrc: []byte("registry=" + upstream.URL), CacheDir: t.TempDir()}
		install, fault, err := slot.Install(t.Context(), source, sandbox.InstallOptions{Runtime: runtime, Registry: access})
		if err != nil {
			t.Fatal(err)
		}
		return install, fault
	}

	want := []sandbox.Script{{Package: "dep", Through: "dep", Name: "install", Blocked: true}}
	if install, fault := installWith("1"); fault != nil || !slices.Equal(install.Scripts, want) {
		t.Errorf("with a script: %+v, %+v", install, fault)
	}
	if _, fault := installWith(upstream.URL + "dep/-/dep-1.0.0.tgz"); fault == nil || fault.Name != "dep" || !strings.Contains(fault.Message, "refuses Git and URL") {
		t.Errorf("with a URL: %+v", fault)
	}
}
