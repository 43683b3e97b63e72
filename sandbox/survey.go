package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// A Script is an install script of an installed package.
type Script struct {
	// Package has the script. Through is the direct dependency that leads to it, or "" for the package's own.
	Package, Through string
	// Name is preinstall, install or postinstall.
	Name string
	// Blocked says that npm declined to run it.
	Blocked bool
}

// A Link is a dependency on a Git repository or on a tarball's URL.
type Link struct {
	// Name is the dependency. Through is the direct dependency that is it, or that leads to it.
	Name, Through string
	Spec          string
	// Optional says that npm goes on without it.
	Optional bool
}

// A dependent is an installed package whose dependencies are still to be followed.
type dependent struct {
	dir, through      string
	optional, bundled bool
}

// survey finds the install's scripts and links, given npm's output. It leaves out
// peers: only old Pis install them, and they are mostly Pi itself.
func (i *Install) survey(output string) {
	seen := map[string]bool{i.Dir: true}
	for queue := []dependent{{dir: i.Dir}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		manifest := readManifest(from.dir)
		i.Scripts = append(i.Scripts, from.scripts(manifest, output)...)
		optional, specs := manifest.Get("optionalDependencies").Map(), manifest.Get("dependencies").Map()
		maps.Copy(specs, optional)
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			next := dependent{
				dir: i.resolve(from.dir, name), through: cmp.Or(from.through, name),
				optional: from.optional || optional[name].Exists(), bundled: from.bundled || npm.Bundles(manifest, name),
			}
			if npm.IsLink(specs[name].Str) && !next.bundled {
				i.Links = append(i.Links, Link{Name: name, Through: next.through, Spec: specs[name].Str, Optional: next.optional})
			}
			if next.dir != "" && !seen[next.dir] {
				seen[next.dir], queue = true, append(queue, next)
			}
		}
	}
}

// standsAlone reports whether npm did no more than unpack the tarball.
func (i *Install) standsAlone() bool {
	manifest := readManifest(i.Dir)
	peers := slices.Collect(maps.Keys(manifest.Get("peerDependencies").Map()))
	hasPeer := slices.ContainsFunc(peers, func(name string) bool { return i.resolve(i.Dir, name) != "" })
	return !hasPeer && len(i.Scripts)+len(manifest.Get("dependencies").Map())+len(manifest.Get("optionalDependencies").Map()) == 0
}

func (d dependent) scripts(manifest gjson.Result, output string) []Script {
	names := slices.DeleteFunc([]string{"preinstall", "install", "postinstall"}, func(name string) bool { return manifest.Get("scripts."+name).Str == "" })
	// npm builds an addon unasked, where no script takes the place of that.
	if fsx.Exists(filepath.Join(d.dir, "binding.gyp")) && manifest.Get("gypfile").Type != gjson.False && (len(names) == 0 || names[0] == "postinstall") {
		names = append([]string{"install"}, names...)
	}
	var scripts []Script
	for _, name := range names {
		owner := manifest.Get("name").Str
		ran := regexp.MustCompile(`(?m)^> ` + regexp.QuoteMeta(owner) + `@\S+ ` + name + `\s*$`).MatchString(output)
		scripts = append(scripts, Script{Package: owner, Through: d.through, Name: name, Blocked: !ran && strings.Contains(output, "install scripts blocked")})
	}
	return scripts
}

// resolve returns the folder in which Node finds a dependency of the package in dir, or "".
func (i *Install) resolve(dir, name string) string {
	for ; fsx.Within(i.home, dir); dir = filepath.Dir(dir) {
		if found := filepath.Join(dir, "node_modules", name); fsx.Within(i.home, found) && fsx.Exists(found) {
			return found
		}
	}
	return ""
}

// readManifest returns an installed package's package.json. With none, it has no fields.
func readManifest(dir string) gjson.Result {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	return gjson.ParseBytes(fsx.Text(data))
}
