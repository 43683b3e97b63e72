package fsx

import (
	"os"
	"path/filepath"

	"github.com/otiai10/copy"
)

// Link makes name a symlink to target, and reports whether it now leads there.
// Windows lets few users make one, and Wine reports success without having made it.
func Link(target, name string) bool {
	return os.Symlink(target, name) == nil && IsAmong(name, []string{target})
}

// LinkOrCopy makes what is at target appear at name too, and makes the folder of that.
func LinkOrCopy(target, name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil || Link(target, name) {
		return err
	}
	return copy.Copy(Real(target), name, copy.Options{OnSymlink: func(string) copy.SymlinkAction { return copy.Shallow }})
}
