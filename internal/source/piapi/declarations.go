package piapi

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// The folders in which the compiler sees the package, the libraries that it uses, and Pi's packages.
const (
	packageRoot = "/package/"
	libraryRoot = "/node_modules/"
	piRoot      = "/pi/node_modules/"
)

// ErrNoDeclarations says that a Pi, such as a compiled binary, has no type declarations.
var ErrNoDeclarations = errors.New("this Pi ships no type declarations")

// suppliedModule finds Pi's own packages in the tables by which its loader maps modules.
var suppliedModule = regexp.MustCompile(`(?m)^\s+"(@[\w-]+/pi-[\w./-]+)":`)

func isPiPackage(name string) bool {
	return strings.HasPrefix(name, "@earendil-works/pi-") || strings.HasPrefix(name, "@mariozechner/pi-")
}

// requestFor returns a request that shows the compiler the declarations of the Pi in
// packageDir, and their folders. Pi's other dependencies are left out, since
// reading their types takes ten times as long and tells nothing of Pi's API.
func requestFor(task, packageDir string) (r request, folders []string, err error) {
	r = request{Task: task, Mounts: map[string]string{}, Modules: map[string]string{}, Files: []string{}, Entries: []string{}}
	if packageDir == "" || !fsx.Exists(filepath.Join(packageDir, "dist", "index.d.ts")) {
		return r, nil, ErrNoDeclarations
	}
	own := readManifest(packageDir).Get("name").Str
	packages := map[string]string{own: packageDir}
	findDependencies(packageDir, packages, func(name, _ string) bool { return isPiPackage(name) })
	for name, dir := range packages {
		r.Mounts[piRoot+name+"/dist"] = filepath.Join(dir, "dist")
		r.Mounts[piRoot+name+"/package.json"] = filepath.Join(dir, "package.json")
		folders = append(folders, dir)
	}
	supplied := suppliedModules(packageDir)
	for specifier := range supplied {
		parts := strings.SplitN(specifier, "/", 3)
		name, file := path.Dir(own)+"/"+parts[1], "index"
		if len(parts) == 3 {
			file = parts[2]
		} else if supplied[specifier+"/compat"] {
			file = "compat" // Pi gives extensions this superset in place of the package's root.
		}
		if dir := packages[name]; dir != "" && fsx.Exists(filepath.Join(dir, "dist", file+".d.ts")) {
			r.Modules[specifier] = piRoot + name + "/dist/" + file + ".d.ts"
		}
	}
	if len(r.Modules) == 0 {
		return r, nil, errors.New("the modules that this Pi supplies could not be found in its loader")
	}
	return r, folders, nil
}

func suppliedModules(packageDir string) map[string]bool {
	supplied := map[string]bool{}
	dir := filepath.Join(packageDir, "dist", "core", "extensions")
	files, _ := os.ReadDir(dir) // no folder, no modules
	for _, file := range files {
		if path.Ext(file.Name()) != ".js" {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		for _, match := range suppliedModule.FindAllSubmatch(text, -1) {
			supplied[string(match[1])] = true
		}
	}
	return supplied
}

// findDependencies adds the folders of the wanted dependencies of the package in dir to found, and of theirs in turn.
func findDependencies(dir string, found map[string]string, wanted func(name, dir string) bool) {
	for _, field := range []string{"dependencies", "optionalDependencies"} {
		readManifest(dir).Get(field).ForEach(func(key, _ gjson.Result) bool {
			if installed := findPackage(dir, key.Str); installed != "" && found[key.Str] == "" && wanted(key.Str, installed) {
				found[key.Str] = installed
				findDependencies(installed, found, wanted)
			}
			return true
		})
	}
}

// findPackage returns the folder in which Node finds a package from dir, or "".
func findPackage(dir, name string) string {
	for ; filepath.IsLocal(name) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if installed := filepath.Join(dir, "node_modules", name); fsx.Exists(installed) {
			return fsx.Real(installed)
		}
	}
	return ""
}

func readManifest(dir string) gjson.Result {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json")) // no file, no fields
	return gjson.ParseBytes(data)
}
