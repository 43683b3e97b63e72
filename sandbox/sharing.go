package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/launcher"
	"github.com/piverify/piverify/internal/sys/proc"
)

// recordArgs stands in for npm, and writes down how it was called.
const recordArgs = `{ pwd; printf '%s\n' "$@"; env | grep -i '^npm_' | sort; } >>"$HOME/calls"`

// Way returns a name that is the same for two Pis if they install a tarball
// with the same npm commands. It asks each Pi once, and remembers the answer.
// A Pi gets a name of its own with no DataDir to remember it in, or on Windows, which cannot run the stand-in for npm.
func Way(ctx context.Context, runtime Runtime) string {
	if runtime.DataDir == "" || goruntime.GOOS == "windows" {
		return digest(runtime.Entry)
	}
	file := filepath.Join(runtime.DataDir, "install-commands")
	commands, err := os.ReadFile(file)
	if err != nil || !strings.Contains(string(commands), "\nsample\n") {
		if commands, err = watchInstall(ctx, runtime); err != nil {
			return digest(runtime.Entry) // not knowing costs only the sharing
		}
		_ = fsx.WriteFile(file, commands, 0o644)
	}
	return digest(string(commands), runtime.Node, runtime.NPM)
}

func watchInstall(ctx context.Context, runtime Runtime) ([]byte, error) {
	slot, err := Claim(ctx, "way", Options{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = slot.Close() }()
	dir, fake := slot.run("watch"), slot.run("tools", "fake")
	shell, args := proc.Shell(recordArgs)
	if err := launcher.Script(fake, "npm", append(append([]string{shell}, args...), "npm")...); err != nil {
		return nil, err
	}
	runtime.NPM = filepath.Join(fake, "npm")
	// Should a Pi find another npm, that must not fetch a stranger's package of this name.
	nowhere := Registry{Env: []string{"npm_config_offline=true"}}
	spec, err := slot.installerSpec(dir, Source{Name: "sample"}, InstallOptions{Runtime: runtime, Registry: nowhere, Timeout: time.Minute}, "install", "npm:sample")
	if err != nil {
		return nil, err
	}
	if result, err := proc.Run(ctx, spec); err != nil || result.ExitCode != 0 {
		return nil, errors.Join(err, errors.New(result.Output()))
	}
	calls, err := os.ReadFile(filepath.Join(dir, "home", "calls"))
	// Pi may also prepare the project into which npm installs.
	for _, name := range []string{"package.json", ".npmrc"} {
		content, _ := os.ReadFile(filepath.Join(dir, "home", agentDir, "npm", name))
		calls = append(calls, content...)
	}
	// Audit and fund messages are off in every sandbox, so those flags change nothing.
	return []byte(strings.NewReplacer(slot.dir, "", "--no-audit\n", "", "--no-fund\n", "").Replace(string(calls))), err
}

// Changed reports whether anything has been written into the install. If so,
// the processes that shared it may have influenced each other.
func (i *Install) Changed() bool {
	return i.home != "" && fingerprint(i.home) != i.state
}

// Digest is the same for two installs of the same files.
func (i *Install) Digest() (digest string, err error) {
	// These records hold addresses and times, and no code reads them.
	records := []string{"package-lock.json", ".package-lock.json", ".git"}
	if len(i.Scripts) > 0 { // A script may write anywhere in the HOME.
		return fsx.Digest(i.home, records...)
	}
	for _, dir := range storeDirs {
		part, failure := fsx.Digest(filepath.Join(i.home, dir), records...)
		digest, err = digest+part, errors.Join(err, failure)
	}
	return digest, err
}

// Unshared returns the same install, of which each Home gets a copy of its own.
func (i *Install) Unshared() *Install {
	other := *i
	other.unshared = true
	return &other
}

// fingerprint includes the times of folders, so it also changes for a file that came and went.
func fingerprint(root string) string {
	hash := sha256.New()
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				_, _ = fmt.Fprintln(hash, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
			}
		}
		return nil
	})
	return string(hash.Sum(nil))
}
