package inspect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// binPatience is how long a program gets to print its help. One that takes longer is no finding, so this only bounds the cost.
const binPatience = 10 * time.Second

// BinFiles returns the file of each program that a manifest names.
func BinFiles(manifest evidence.Manifest) map[string]string {
	if bin := manifest.Get("bin"); bin.Str != "" {
		return map[string]string{manifest.Get("name").Str: bin.Str}
	}
	return manifest.Table("bin")
}

// Bins asks each installed program for --help. The error matches sandbox.ErrCannotSeal if none may be run here.
func Bins(ctx context.Context, install *sandbox.Install, files map[string]string, timeout time.Duration) (bins []evidence.BinProgram, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		bin := evidence.BinProgram{Name: name, File: path.Clean(files[name])}
		start, ok := startOf(install.Dir, bin.File, 256)
		if !ok || !filepath.IsLocal(path.Base(name)) {
			continue
		}
		// A shell runs a script of its own without a shebang, and Windows has none.
		isForShell := slices.Contains([]string{".sh", ".cmd", ".bat", ".ps1"}, path.Ext(bin.File))
		bin.NoShebang = !bytes.HasPrefix(start, []byte("#!")) && !bytes.Contains(start, []byte{0}) && !isForShell
		if !bin.NoShebang && err == nil {
			bin.ByLink, err = runBin(ctx, install, bin, true, min(timeout, binPatience))
		}
		if bin.ByLink != nil && !bin.ByLink.Works() {
			bin.ByPath, err = runBin(ctx, install, bin, false, min(timeout, binPatience))
		}
		bins = append(bins, bin)
	}
	return bins, err
}

// startOf returns the first bytes of a regular file below dir.
func startOf(dir, name string, limit int64) ([]byte, bool) {
	if !fsx.IsFile(filepath.Join(dir, name)) {
		return nil, false // To open a pipe would be to wait for ever.
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, limit))
	return start, err == nil
}

// runBin gives each run a new Home and copy of the install, so that the two ways start alike.
// It returns nil for a program that this machine cannot start.
func runBin(ctx context.Context, install *sandbox.Install, bin evidence.BinProgram, byLink bool, timeout time.Duration) (*evidence.BinRun, error) {
	if !install.Runtime.Protection.KernelSeals() {
		return nil, sandbox.CannotSeal("a program needs the kernel's seal")
	}
	home, err := install.Unshared().NewHome(sandbox.HomeOptions{Sealed: true})
	if err != nil {
		return nil, err
	}
	defer home.Close()
	spec := pi.Command(home, bin.Name)
	spec.Path, spec.Args, spec.Timeout = filepath.Join(home.Package, bin.File), []string{"--help"}, timeout
	// Node's warnings would count as an answer.
	spec.Env = append(spec.Env, "NODE_NO_WARNINGS=1")
	if err = makeExecutable(home.Package, bin.File); err == nil && byLink {
		link := filepath.Join(home.Bin, path.Base(bin.Name))
		spec.Path, err = link, os.Symlink(spec.Path, link)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the program %s: %w", bin.Name, err)
	}
	result, err := proc.Run(ctx, spec)
	if _, waited := errors.AsType[*proc.TimeoutError](err); waited {
		return &evidence.BinRun{Waited: true}, nil
	} else if err != nil {
		return nil, context.Cause(ctx)
	}
	run := &evidence.BinRun{ExitCode: result.ExitCode, Printed: result.Output() != ""}
	if result.ExitCode != 0 {
		run.Said, run.Error = evidence.FirstLine(result.Output()), printedError(result.Stderr, home.Package)
	}
	return run, nil
}

// makeExecutable does what npm does to a program that it links. A Git install has linked none.
func makeExecutable(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(root.Chmod(name, 0o755), root.Close())
}
