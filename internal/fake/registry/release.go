package registry

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/untar"
)

// A release is a tarball that is served as if it were published.
type release struct {
	name, version   string
	path, integrity string
	manifest        map[string]any
	hasShrinkwrap   bool
	// tarballs has the spec or pinned address of each dependency, with its integrity if that is pinned too.
	tarballs map[string]string
}

func readRelease(path string) (*release, error) {
	archive, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	hash := sha512.New()
	files, err := untar.Peek(io.TeeReader(archive, hash), "package.json", "npm-shrinkwrap.json")
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(hash, archive); err != nil {
		return nil, err
	}
	r := &release{path: path, integrity: "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil))}
	if json.Unmarshal(fsx.Text(files["package.json"]), &r.manifest) != nil || r.manifest == nil {
		return nil, errors.New("its package.json is not a JSON object")
	}
	r.name, r.version = fmt.Sprint(r.manifest["name"]), npm.Published(fmt.Sprint(r.manifest["version"]))
	_, r.hasShrinkwrap = files["npm-shrinkwrap.json"]
	r.tarballs = map[string]string{}
	for _, spec := range gjson.GetBytes(fsx.Text(files["package.json"]), "[dependencies.@values,optionalDependencies.@values].@flatten").Array() {
		r.tarballs[spec.Str] = ""
	}
	for _, pinned := range gjson.GetBytes(fsx.Text(files["npm-shrinkwrap.json"]), "packages.@values").Array() {
		if !pinned.Get("dev").Bool() {
			r.tarballs[pinned.Get("resolved").Str] = pinned.Get("integrity").Str
		}
	}
	return r, nil
}

func (r *release) file() string { return path.Base(r.name) + "-" + r.version + ".tgz" }

func (r *release) hasDependencies() bool {
	for field, value := range r.manifest {
		if table, _ := value.(map[string]any); len(table) > 0 && field != "devDependencies" && strings.HasSuffix(strings.ToLower(field), "dependencies") {
			return true
		}
	}
	return false
}

// listing returns the release's entry in a packument of the registry at address.
func (r *release) listing(address string) map[string]any {
	entry := maps.Clone(r.manifest)
	entry["version"] = r.version
	entry["dist"] = map[string]string{"tarball": address + r.name + "/-/" + r.file(), "integrity": r.integrity}
	// npm obeys a shipped shrinkwrap file only where the registry announces it.
	entry["_hasShrinkwrap"] = r.hasShrinkwrap
	// Either field could make npm prefer an older version, and so verify other bytes.
	delete(entry, "engines")
	delete(entry, "deprecated")
	return entry
}
