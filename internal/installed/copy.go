package installed

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/source/secrets"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// The limits on one item's copy.
const (
	maxBytes = 256 << 20
	maxFiles = 50_000
)

// A copier writes the files of one item into a tarball, and leaves its secrets out.
type copier struct {
	archive *tar.Writer
	dir     string
	// bundles says that the item's node_modules is a part of it.
	bundles bool
	scanner secrets.Scanner
	// seen has the names that were added, and open the real folders that are being read.
	seen, open map[string]bool
	bytes      int64
}

// pack writes the item's copy to file, as a package with that name. It only reads the user's files, and runs none.
func (it item) pack(name, file string) error {
	if it.trouble != nil {
		return it.trouble
	}
	paths, imported := it.contents()
	manifest, err := it.manifest(name, imported)
	if err != nil {
		return fmt.Errorf("its package.json does not parse: %w", err)
	}
	return fsx.WriteWith(file, 0o600, func(w io.Writer) error {
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
		c := &copier{archive: tar.NewWriter(zipped), dir: it.dir, seen: map[string]bool{evidence.ManifestFile: true}, open: map[string]bool{}}
		c.bundles = it.published != "" && evidence.Manifest(manifest).Get("bundle*Dependencies").Exists()
		err := c.write(evidence.ManifestFile, 0o644, manifest)
		for _, name := range paths {
			err = errors.Join(err, c.add(name))
		}
		return errors.Join(err, c.archive.Close(), zipped.Close())
	})
}

// contents returns the paths to copy, and the modules that a loose extension imports.
func (it item) contents() (paths, imported []string) {
	if it.loose == nil {
		return []string{"."}, nil
	}
	paths = slices.Concat(slices.Collect(maps.Values(it.loose))...)
	for _, entry := range it.loose[evidence.Extensions] {
		graph := new(imports.Walker).Walk(it.dir, []imports.Entry{{File: entry}}, imports.Host{})
		paths = slices.Concat(paths, slices.Collect(maps.Keys(graph.Files)), slicex.Map(graph.Assets, func(a imports.Asset) string { return a.Path }))
		if path.Dir(entry) != "." {
			paths = append(paths, path.Dir(entry))
		}
		imported = slices.Concat(imported, slicex.Map(graph.Dependencies, func(d imports.Dependency) string { return d.Name }),
			slicex.Map(graph.Faults, func(f imports.Fault) string { return imports.PackageName(f.Specifier) }))
	}
	// The folder around a loose file may be any, such as HOME.
	return slicex.Filter(paths, func(name string) bool { return evidence.Inside(name) && path.Clean(name) != "." }), slicex.Filter(imported, func(name string) bool { return name != "" })
}

// add copies a file or a folder, through any link.
func (c *copier) add(name string) error {
	target := fsx.Real(filepath.Join(c.dir, name))
	info, err := os.Stat(target)
	isLeftOut := path.Base(name) == ".git" || path.Base(name) == "node_modules" && !c.bundles
	if err != nil || isLeftOut || c.seen[name] || c.open[target] {
		return nil //nolint:nilerr // A link that leads nowhere is no file.
	}
	if c.seen[name] = true; info.IsDir() {
		return c.addFolder(name, target)
	}
	if !info.Mode().IsRegular() || secrets.IsCredentialFile(name) || secrets.IsCredentialFile(filepath.ToSlash(target)) {
		return nil
	}
	if c.bytes += info.Size(); c.bytes > maxBytes || len(c.seen) > maxFiles {
		return fmt.Errorf("it has more than %d MiB or %d files", maxBytes>>20, maxFiles)
	}
	content, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	return c.write(name, int64(info.Mode().Perm()), content)
}

func (c *copier) addFolder(name, target string) error {
	if home, _ := os.UserHomeDir(); fsx.Within(target, agentDir()) || fsx.Within(target, fsx.Real(home)) {
		return fmt.Errorf("%s holds your home folder or Pi's own, which is never copied", target)
	}
	c.open[target] = true
	defer delete(c.open, target)
	children, err := os.ReadDir(target)
	for i := 0; err == nil && i < len(children); i++ {
		err = c.add(path.Join(name, children[i].Name()))
	}
	return err
}

func (c *copier) write(name string, mode int64, content []byte) error {
	content = c.scanner.Redact(name, content)
	err := c.archive.WriteHeader(&tar.Header{Name: path.Join("package", name), Mode: mode, Size: int64(len(content))})
	if err == nil {
		_, err = c.archive.Write(content)
	}
	return err
}
