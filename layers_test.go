package piverify_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers go from the bottom up. A folder imports only itself and the folders of lower layers.
var layers = [][]string{
	{"sys", "report"},
	{"yamlread", "source", "host", "compat"},
	{"scenario", "host/npm"},
	{"evidence", "host/toolchain", "fake", "pack"},
	{"sandbox", "monorepo", "surface", "explore", "record"},
	{"host/pi", "rules", "behaviour"},
	{"smoke", "verdict", "render"},
	{"play", "config"},
	{"inspect"},
	{"pipeline"},
	{"watch", "serve", "installed", "."},
	{"cli", "testkit"},
	{"cmd", "bench", "action", "npm"},
}

// layerOf returns the innermost folder of the layers that holds a package, and its layer.
func layerOf(t *testing.T, pkg string) (folder string, layer int) {
	t.Helper()
	for folder = pkg; folder != "." || pkg == "."; folder = path.Dir(folder) {
		if layer = slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) }); layer >= 0 {
			return folder, layer
		}
	}
	t.Fatalf("%s is in no layer", pkg)
	return "", 0
}

// listed maps each package of the module to what a field of `go list` names. The module's own start with "./".
func listed(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/piverify/piverify"
	packages := map[string][]string{}
	for line := range strings.Lines(strings.NewReplacer(module+"/internal/", "./", module+"/", "./", module, "./").Replace(string(out))) {
		names := strings.Fields(line)
		packages[path.Clean(names[0])] = names[1:]
	}
	return packages
}

func TestNoImportRunsUpward(t *testing.T) {
	for pkg, imports := range listed(t, "Imports") {
		folder, layer := layerOf(t, pkg)
		for _, imported := range imports {
			if !strings.HasPrefix(imported, "./") {
				continue
			}
			if other, its := layerOf(t, path.Clean(imported)); other != folder && its >= layer {
				t.Errorf("%s imports %s, which is not in a lower layer", pkg, imported)
			}
		}
	}
}

func TestScenariosAndTheExplorerStartNoProcess(t *testing.T) {
	dependencies := listed(t, "Deps")
	for _, pkg := range []string{"scenario", "explore", "behaviour"} {
		if len(dependencies[pkg]) == 0 || slices.Contains(dependencies[pkg], "os/exec") {
			t.Errorf("%s is gone, or depends on os/exec", pkg)
		}
	}
}

func TestOnlySmokeStartsPi(t *testing.T) {
	var callers []string
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		code, err := os.ReadFile(file)
		if regexp.MustCompile(`\bpi\.Start\b`).Match(code) {
			callers = append(callers, filepath.Dir(file))
		}
		return err
	})
	if err != nil || !slices.Equal(slices.Compact(callers), []string{"smoke"}) {
		t.Errorf("pi.Start is used in %v (%v)", callers, err)
	}
}

// An import of types alone is gone before the code runs, and so is part of no circle.
func TestTheProbeHasNoImportCircle(t *testing.T) {
	const dir = "internal/host/pi/probe"
	local := regexp.MustCompile(`(?m)^(?:import|export)( type)? (?:[^;"]*from )?"\./([^"]+\.m?ts)"`)
	visited := map[string]bool{}
	var visit func(chain []string, file string)
	visit = func(chain []string, file string) {
		if i := slices.Index(chain, file); i >= 0 {
			t.Errorf("a circle: %s → %s", strings.Join(chain[i:], " → "), file)
		}
		if visited[file] {
			return
		}
		visited[file] = true
		code, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range local.FindAllStringSubmatch(string(code), -1) {
			if found[1] == "" {
				visit(append(chain, file), found[2])
			}
		}
	}
	entries, _ := fs.Glob(os.DirFS(dir), "*.mts")
	for _, entry := range entries {
		visit(nil, entry)
	}
	if len(visited) <= len(entries) {
		t.Error("no import was found")
	}
}
