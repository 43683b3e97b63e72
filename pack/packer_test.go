package pack_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
)

func monorepo(t *testing.T, dependencies string, files testtree.Files) string {
	t.Helper()
	all := testtree.Files{
		"package.json":              `{"name": "root", "private": true, "workspaces": ["packages/*"]}`,
		"packages/kit/package.json": `{"name": "@demo/kit", "version": "2.0.0"}`,
		"packages/lib/package.json": `{"name": "@demo/lib", "version": "3.0.0"}`,
		"packages/ext/build.js":     `require("fs").writeFileSync("built.js", "")`,
		"packages/ext/package.json": `{"name": "@demo/ext", "version": "1.0.0", "files": ["built.js"],
			"scripts": {"prepack": "node build.js"}, "dependencies": ` + dependencies + `}`,
	}
	maps.Copy(all, files)
	return testtree.New(t, all)
}

func TestRealPackers(t *testing.T) {
	needsNPM(t)
	const rewritten = `{"@demo/kit": "workspace:^", "@demo/lib": "catalog:"}`
	for _, tc := range []struct {
		spec, program, dependencies string
		files                       testtree.Files
		needsInstall                bool
	}{
		{testtree.PNPM, "pnpm", rewritten, testtree.Files{
			"pnpm-workspace.yaml": "packages: [packages/*]\nlinkWorkspacePackages: true\ncatalog: {'@demo/lib': ^3.0.0}\n",
		}, true},
		{testtree.YarnClassic, "yarn", `{"@demo/kit": "^2.0.0", "@demo/lib": "^3.0.0"}`, testtree.Files{"yarn.lock": ""}, false},
		{testtree.YarnBerry, "yarn", rewritten, testtree.Files{
			"yarn.lock": "", ".yarnrc.yml": "enableTelemetry: false\nenableImmutableInstalls: false\ncatalog: {'@demo/lib': ^3.0.0}\n",
		}, true},
		{testtree.Bun, "bun", rewritten, testtree.Files{
			"package.json": `{"name": "root", "packageManager": "bun@1.5.0", "workspaces": {"packages": ["packages/*"], "catalog": {"@demo/lib": "^3.0.0"}}}`,
		}, true},
	} {
		t.Run(tc.spec, func(t *testing.T) {
			bin, err := testtree.Packer(t.Context(), tc.spec)
			if err != nil {
				t.Fatal(err)
			}
			t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			t.Setenv("YARN_GLOBAL_FOLDER", t.TempDir())
			root := monorepo(t, tc.dependencies, tc.files)
			dir := filepath.Join(root, "packages", "ext")
			if tc.needsInstall {
				if tarball, _, err := packDir(t, dir, pack.Options{Root: root}); tarball == nil {
					wantMachineError(t, err, "needs the workspace to be installed")
				}
				install := exec.CommandContext(t.Context(), tc.program, "install")
				install.Dir = root
				if output, err := install.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, output)
				}
			}
			t.Setenv("npm_config_dry_run", "true")
			tarball := mustPack(t, dir, pack.Options{Root: root})
			wantFiles(t, tarball, "built.js", "package.json")
			want := map[string]string{"@demo/kit": "^2.0.0", "@demo/lib": "^3.0.0"}
			if tarball.Packer != tc.program || !maps.Equal(tarball.Manifest.Dependencies, want) {
				t.Errorf("%s packed the dependencies %v", tarball.Packer, tarball.Manifest.Dependencies)
			}
		})
	}
}

func TestNPMStandsInWhenItWouldPackTheSame(t *testing.T) {
	needsNPM(t)
	if _, err := exec.LookPath("bun"); err == nil {
		t.Skip("bun is installed")
	}
	tarball := mustPack(t, testtree.New(t, testtree.Files{"package.json": demo, "bun.lockb": ""}), pack.Options{})
	if tarball.Packer != "npm" || len(tarball.Notes) > 0 {
		t.Errorf("packer = %s, notes = %q", tarball.Packer, tarball.Notes)
	}
}

func TestBrokenSiblingIsNoFaultOfThisPackage(t *testing.T) {
	needsNPM(t)
	root := monorepo(t, "{}", testtree.Files{"packages/kit/package.json": "{"})
	wantFiles(t, mustPack(t, filepath.Join(root, "packages", "ext"), pack.Options{Root: root}), "built.js", "package.json")
}
