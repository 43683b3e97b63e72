package fsx

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Digest returns a hash of the names, modes, links and contents in a file or folder, which is the same wherever that lies.
// It leaves out what has one of the given names. A root that does not exist has a digest too.
func Digest(root string, leaveOut ...string) (string, error) {
	if !Exists(root) {
		return "", nil
	}
	hash := sha256.New()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(leaveOut, entry.Name()) {
			return Skip(entry)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path) // Only a link has one.
		_, _ = fmt.Fprintf(hash, "%q %v %q\n", path[len(root):], info.Mode(), target)
		if !info.Mode().IsRegular() {
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.Copy(hash, file)
		_, _ = fmt.Fprintln(hash, size)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
