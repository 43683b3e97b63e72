package imports

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// A disk looks files up by listing their folders, so that letter case matters,
// or does not, in the same way on every file system.
type disk struct {
	// top is the folder below which that holds.
	top       string
	anyCase   bool
	listings  map[string][]string
	manifests map[string]gjson.Result
}

func newDisk(root string) *disk {
	top, _, _ := strings.Cut(root, string(filepath.Separator)+"node_modules"+string(filepath.Separator))
	return &disk{top: top, listings: map[string][]string{}, manifests: map[string]gjson.Result{}}
}

func (d *disk) ignoringCase() *disk {
	folded := *d
	folded.anyCase = true
	return &folded
}

// find returns the path as the disk spells it, or "".
func (d *disk) find(path string) string {
	if path == d.top || !strings.HasPrefix(path, d.top+string(filepath.Separator)) {
		return path
	}
	dir, name := d.find(filepath.Dir(path)), filepath.Base(path)
	if dir == "" {
		return ""
	}
	names := d.list(dir)
	i, found := slices.BinarySearch(names, name)
	if !found && d.anyCase {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
		found = i >= 0
	}
	if !found {
		return ""
	}
	return filepath.Join(dir, names[i])
}

func (d *disk) list(dir string) []string {
	names, ok := d.listings[dir]
	if !ok {
		entries, _ := os.ReadDir(dir) // what cannot be listed has nothing to import
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		d.listings[dir] = names
	}
	return names
}

// file returns the spelling of a regular file, or "".
func (d *disk) file(path string) string {
	path = d.find(path)
	if !fsx.IsFile(path) {
		return ""
	}
	return path
}

// folder returns the spelling of a folder, or "".
func (d *disk) folder(path string) string {
	path = d.find(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return ""
	}
	return path
}

// manifest returns the package.json of a folder, which may not exist.
func (d *disk) manifest(dir string) gjson.Result {
	manifest, ok := d.manifests[dir]
	if !ok {
		if data, err := os.ReadFile(d.file(filepath.Join(dir, "package.json"))); err == nil {
			manifest = gjson.ParseBytes(fsx.Text(data))
		}
		d.manifests[dir] = manifest
	}
	return manifest
}

// scope returns the folder of the package.json that governs a file.
func (d *disk) scope(file string) string {
	dir := filepath.Dir(file)
	for !d.manifest(dir).Exists() && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}
