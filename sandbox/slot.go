// Package sandbox installs a package as Pi does, and gives each Pi process a
// fresh HOME, an environment built from an allow-list and a list of the files
// that it may use.
//
// A Slot is one package's locked folder. Its path is the same on every run,
// which keeps the transpile cache in it useful:
//
//	lock
//	cache/        the package's own caches; all that outlives the run
//	run/i-WAY/    an Install, shared by the Pi versions that install alike
//	run/hN/       a Home
package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/internal/sys/proc"
)

// The names in a slot.
const (
	lockName  = "lock"
	cacheName = "cache"
	runName   = "run"
	markName  = "mark" // in run: the environment entry of the processes started there
	keptName  = "kept" // in run: the user asked to keep it
)

// Options say what a package may reach.
type Options struct {
	// Hide lists files and folders, such as the checkout, that it must not read. The real HOME always is one.
	Hide []string
	// Read lists further paths that it may read.
	Read []string
	// Env names the variables of piverify's environment that it gets.
	Env []string
	// Hosts lists what it may reach: HOST, HOST:PORT, a pattern such as *.example.com, * for any host, or unix:PATH.
	Hosts []string
	// Set has entries of the form NAME=VALUE for every process.
	Set []string
	// Keep leaves the sandbox on disk, with Secrets and the values of Env masked.
	Keep    bool
	Secrets []string
}

// A Slot is the folder in which one package is installed and run. It is safe for concurrent use.
type Slot struct {
	dir string
	// shortRun is a link to the run folder, if that has a long path.
	shortRun string
	options  Options
	lock     *flock.Flock
	mark     string
	secrets  mask.Set
	// path is the user's PATH without what would lend the package programs, and
	// readable is what every process may read, which leaves out what is hidden.
	path, readable, hidden []string
	tools                  sync.Mutex
}

// Claim locks a slot for the package that key identifies, such as its folder.
// A second run at once, or one after a kept run, gets another slot.
func Claim(ctx context.Context, key string, options Options) (*Slot, error) {
	root, unlock, err := lockRoot(ctx, options.Hide)
	if err != nil {
		return nil, err
	}
	defer unlock()
	sweep(root, false)
	s := &Slot{options: options, mark: "PIVERIFY_SANDBOX=" + rand.Text()}
	for n := 0; s.lock == nil; n++ {
		s.dir = filepath.Join(root, digest(key)+"-"+strconv.Itoa(n))
		if err := s.tryClaim(); err != nil {
			return nil, fmt.Errorf("cannot make a sandbox in %s: %w\n  fix: free some space there, or set TMPDIR to another folder", root, err)
		}
	}
	s.shorten()
	s.secrets.Add(options.Secrets...)
	s.secrets.Add(valuesOf(options.Env)...)
	s.path = userPath(options.Hide)
	s.hidden = append([]string{root}, options.Hide...)
	s.readable = systemReadable(s.path, s.hidden)
	return s, nil
}

func (s *Slot) tryClaim() error {
	if err := os.MkdirAll(s.cache(), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, lockName))
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	if fsx.Exists(s.run()) { // kept, or too busy for the sweep
		return lock.Unlock()
	}
	now := time.Now()
	if err := errors.Join(os.Chtimes(s.dir, now, now), fsx.WriteFile(s.run(markName), []byte(s.mark), 0o600)); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	s.lock = lock
	return nil
}

// AddSecrets adds values to be masked in traces and in a kept sandbox.
func (s *Slot) AddSecrets(secrets ...string) { s.secrets.Add(secrets...) }

// Mark returns a NAME=VALUE for the environment of a process that is started outside the
// sandbox. On Linux the process then ends with the slot, or with the next run if this one is killed.
func (s *Slot) Mark() string { return s.mark }

// Scratch returns a new empty folder that goes when the slot is closed. Installs can read it.
func (s *Slot) Scratch() (string, error) {
	if err := os.MkdirAll(s.run("scratch"), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.run("scratch"), "")
}

// Close ends what still runs in the slot, removes all but its caches unless it
// is to be kept, and unlocks it. What it cannot remove, a later run sweeps up.
func (s *Slot) Close() error {
	defer func() { _ = s.lock.Unlock() }()
	proc.KillMarked(s.mark)
	if !s.options.Keep {
		_ = os.Remove(s.shortRun) // or else the next run that needs a link does
		return fsx.RemoveAll(s.run())
	}
	if err := s.secrets.Tree(s.run()); err != nil {
		return errors.Join(fmt.Errorf("the sandbox was not kept, because secrets could not be masked in it: %w", err), fsx.RemoveAll(s.run()))
	}
	return os.WriteFile(s.run(keptName), nil, 0o600)
}

func (s *Slot) run(names ...string) string {
	return filepath.Join(s.dir, runName, filepath.Join(names...))
}

func (s *Slot) cache(names ...string) string {
	return filepath.Join(s.dir, cacheName, filepath.Join(names...))
}

// digest is short because the paths of Unix sockets in a sandbox must be.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}
