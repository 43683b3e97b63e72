package gate

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// withdrawnFile holds an earlier run's list until Clear has removed the tarballs that it names.
const withdrawnFile = ".piverify-withdrawn.json"

// Withdraw takes an earlier run's list out of dir, so that no later step publishes from it.
// The tarballs stay until Clear, since one of them may be an input that is not known yet.
func Withdraw(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return &report.InputError{Message: "--out " + dir + " is a file", Fix: "name a folder for the verified tarballs."}
	}
	path := filepath.Join(dir, ListFile)
	earlier, err := readList(path)
	if earlier != nil {
		err = os.Rename(path, filepath.Join(dir, withdrawnFile))
	}
	if err != nil {
		return fmt.Errorf("cannot use --out %s: %w", dir, err)
	}
	return nil
}

// Clear removes the tarballs of the withdrawn list. It spares the run's inputs, and a file that has changed since.
func Clear(dir string, inputs []string) error {
	list := filepath.Join(dir, withdrawnFile)
	earlier, err := readList(list)
	if earlier == nil {
		return err
	}
	for _, e := range earlier.Packages {
		path := filepath.Join(dir, filepath.Base(e.File))
		if e.isAt(path) && !fsx.IsAmong(path, inputs) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot clear --out %s: %w", dir, err)
	}
	return os.Remove(list)
}

// readList returns nil where there is no file.
func readList(path string) (*list, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var read list
	if json.Unmarshal(data, &read) != nil || read.SchemaVersion == 0 || read.Packages == nil {
		return nil, &report.InputError{
			File: path, Message: "piverify did not write this file, and --out would replace it",
			Fix: "move it, or name another folder.",
		}
	}
	return &read, nil
}

// isAt reports whether the file at path has the entry's bytes.
func (e entry) isAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	hash := sha512.New()
	_, err = io.Copy(hash, file)
	return err == nil && e.Integrity == "sha512-"+base64.StdEncoding.EncodeToString(hash.Sum(nil))
}
