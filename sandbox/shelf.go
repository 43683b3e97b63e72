package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/sys/build"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// A Shelf is a locked folder in which one process leaves its work for others, such as the workers of a test run.
// It lies among the slots, where no package can read it, and is swept up with them.
type Shelf struct {
	dir  string
	lock *flock.Flock
}

// OpenShelf waits for the shelf of a key. The caller must close it.
func OpenShelf(ctx context.Context, key ...string) (*Shelf, error) {
	root, unlock, err := lockRoot(ctx, nil)
	if err != nil {
		return nil, err
	}
	s := &Shelf{dir: filepath.Join(root, "shelf-"+digest(key...))}
	err = errors.Join(makeDirs(s.dir), os.Chtimes(s.dir, time.Now(), time.Now()))
	if unlock(); err == nil {
		s.lock = flock.New(filepath.Join(s.dir, lockName))
		_, err = s.lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", s.dir, err)
	}
	return s, nil
}

// Close unlocks the shelf.
func (s *Shelf) Close() { _ = s.lock.Unlock() }

// Read returns the file that was written with this stamp, or nil.
func (s *Shelf) Read(stamp string) []byte {
	if !s.Holds(stamp) {
		return nil
	}
	data, _ := os.ReadFile(s.Path()) // One that is gone is one that was never there.
	return data
}

// Write replaces what is there with a file of a value's JSON.
func (s *Shelf) Write(stamp string, value any) error {
	return s.Put(stamp, func(path string) error {
		data, err := json.Marshal(value)
		return errors.Join(err, os.WriteFile(path, data, 0o600))
	})
}

// Path is the place of the one file or folder that the shelf holds.
func (s *Shelf) Path() string { return filepath.Join(s.dir, "content") }

// Holds reports whether what is there was put there with this stamp.
func (s *Shelf) Holds(stamp string) bool {
	kept, _ := os.ReadFile(filepath.Join(s.dir, "stamp"))
	return string(kept) == stamp
}

// Put replaces what is there with what write puts at a path. A process that is killed meanwhile leaves no stamp.
func (s *Shelf) Put(stamp string, write func(path string) error) error {
	file := filepath.Join(s.dir, "stamp")
	err := errors.Join(fsx.RemoveAll(file), fsx.RemoveAll(s.Path()))
	if err == nil {
		err = write(s.Path())
	}
	if err == nil {
		err = fsx.WriteFile(file, []byte(stamp), 0o600)
	}
	return err
}

// InstallOnce is Install, but copies the install that another process has made with the same stamp.
func (s *Slot) InstallOnce(ctx context.Context, stamp string, source Source, options InstallOptions) (*Install, *report.Finding, error) {
	return s.installShelved(ctx, stamp, source, options, func(*Install) bool { return true })
}

// InstallOrReuse is Install, but copies an earlier install of a tarball with this integrity if no registry could change it.
func (s *Slot) InstallOrReuse(ctx context.Context, integrity string, source Source, options InstallOptions) (*Install, *report.Finding, error) {
	id, err := build.ID()
	if err != nil || source.Repository != "" || options.Plugin != nil {
		return s.Install(ctx, source, options)
	}
	return s.installShelved(ctx, id+integrity, source, options, (*Install).standsAlone)
}

func (s *Slot) installShelved(ctx context.Context, stamp string, source Source, options InstallOptions, keeps func(*Install) bool) (*Install, *report.Finding, error) {
	shelf, err := OpenShelf(ctx, "install", source.Name, options.Way)
	if err != nil {
		return nil, nil, err
	}
	defer shelf.Close()
	// A shelf that is damaged, or cannot be written, only costs time.
	if shelf.Holds(stamp) {
		install := s.newInstall(source, options)
		if errors.Join(clone(shelf.Path(), install.home, nil), install.locate()) == nil {
			install.state = fingerprint(install.home)
			return install, nil, nil
		}
	}
	install, finding, err := s.Install(ctx, source, options)
	if install != nil && keeps(install) {
		_ = shelf.Put(stamp, func(path string) error { return clone(install.home, path, nil) })
	}
	return install, finding, err
}
