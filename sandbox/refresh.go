package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Refresh puts the files of another tarball, which lie in the folder unpacked, in place of the installed ones.
// That equals a new install only if the two have the same dependencies, and neither has an install script.
func (i *Install) Refresh(source Source, options InstallOptions, unpacked string) error {
	root, err := os.OpenRoot(i.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "node_modules" {
			return cmp.Or(err, fsx.Skip(entry))
		}
		if now, err := os.Stat(filepath.Join(unpacked, name)); err == nil && now.IsDir() == entry.IsDir() {
			return nil
		}
		return cmp.Or(root.RemoveAll(name), fsx.Skip(entry))
	})
	if err == nil {
		err = fs.WalkDir(os.DirFS(unpacked), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			return copyIfChanged(root, name, filepath.Join(unpacked, name))
		})
	}
	i.source, i.options, i.state = source, options, fingerprint(i.home)
	return err
}

// copyIfChanged keeps the mode of a file that is there, since npm has made the package's programs executable.
func copyIfChanged(root *os.Root, name, from string) error {
	info, errInfo := os.Stat(from)
	data, err := os.ReadFile(from)
	if err = errors.Join(err, errInfo); err != nil {
		return err
	}
	if old, err := root.ReadFile(name); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, data, info.Mode().Perm()))
}

// ClearScratch removes the folders that Scratch has made.
func (s *Slot) ClearScratch() error { return fsx.RemoveAll(s.run("scratch")) }
