package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

// A bench has what the tasks share.
type bench struct {
	dir, binary string
	// cache keeps the Pis on disk for as long as it is referenced.
	cache *toolchain.Cache
	pis   []*toolchain.Pi
	npm   *npm.Settings
}

func (b *bench) prepare(ctx context.Context) (err error) {
	if _, err := succeed(ctx, proc.Spec{Path: "go", Args: []string{"build", "-o", b.binary, "github.com/piverify/piverify/cmd/piverify"}}); err != nil {
		return err
	}
	if b.npm, err = npm.Load(ctx, "."); err != nil {
		return err
	}
	if b.cache, err = toolchain.Open(toolchain.Options{NPM: b.npm}); err != nil {
		return err
	}
	releases, err := b.cache.Resolve(ctx, versions)
	for _, release := range releases {
		pi, err := b.cache.Get(ctx, release)
		if err != nil {
			return err
		}
		b.pis = append(b.pis, pi)
	}
	return err
}

// piverify runs the binary with all its default checks.
func (b *bench) piverify(f fixture, flags ...string) task {
	return func(ctx context.Context) (sample, error) {
		dir, err := f.write(b.dir)
		if err != nil {
			return sample{}, err
		}
		return timed(ctx, b.command(dir, append(flags, "--strict")...))
	}
}

// unchanged runs the binary on a package that it has just passed.
func (b *bench) unchanged(f fixture) task {
	first := once(b.piverify(f))
	return func(ctx context.Context) (sample, error) {
		if _, err := first(ctx); err != nil {
			return sample{}, err
		}
		return timed(ctx, b.command(filepath.Join(b.dir, f.name), "--strict"))
	}
}

// oneChanged edits one member of a monorepo that has passed.
func (b *bench) oneChanged(f fixture) task {
	return func(ctx context.Context) (sample, error) {
		dir := filepath.Join(b.dir, f.name)
		if err := f.writeMember(dir, 0); err != nil {
			return sample{}, err
		}
		return timed(ctx, b.command(dir, "--strict"))
	}
}

// withBaseline compares the package with a release whose tool gives another answer.
func (b *bench) withBaseline(f fixture) task {
	return func(ctx context.Context) (sample, error) {
		old, err := f.write(filepath.Join(b.dir, "baseline"))
		if err == nil {
			err = f.changeAnswer(old)
		}
		if err != nil {
			return sample{}, err
		}
		return b.piverify(f, "--baseline", old)(ctx)
	}
}

// published has no loop to go with it, since that would run a stranger's code outside the sandbox.
func (b *bench) published(flags ...string) task {
	return func(ctx context.Context) (sample, error) {
		return timed(ctx, b.command(b.dir, append(flags, "--no-cache", "npm:"+published)...))
	}
}

// firstRun is what a CI job without a cache pays. npm's cache is empty too.
func (b *bench) firstRun(f fixture) task {
	return func(ctx context.Context) (sample, error) {
		dir, err := f.write(b.dir)
		if err != nil {
			return sample{}, err
		}
		caches := filepath.Join(b.dir, "caches")
		defer func() { _ = fsx.RemoveAll(caches) }()
		spec := b.command(dir, "--strict")
		spec.Env = append(os.Environ(), "PIVERIFY_CACHE="+filepath.Join(caches, "piverify"), "npm_config_cache="+filepath.Join(caches, "npm"))
		s, err := timed(ctx, spec)
		s.disk = toolchain.TreeSize(filepath.Join(caches, "piverify"))
		return s, err
	}
}

// watch saves a fault once the first run is over.
func (b *bench) watch(f fixture) task {
	return func(ctx context.Context) (sample, error) {
		dir, err := f.write(b.dir)
		if err != nil {
			return sample{}, err
		}
		output, screen := io.Pipe()
		spec := b.command(dir, "--watch")
		spec.Terminal, spec.Stdout = &proc.Size{Columns: 200, Rows: 50}, screen
		child, err := proc.Start(ctx, spec)
		if err != nil {
			return sample{}, err
		}
		memory := make(chan int64, 1)
		go func() { memory <- testkit.PeakMemory(child.Pid(), child.Done()); _ = screen.Close() }()
		lines := bufio.NewScanner(output)
		err = awaitText(lines, "Waiting for a save")
		saved := time.Now()
		err = errors.Join(err, f.breakEntry(dir), awaitText(lines, "error[load-failed]"))
		elapsed := time.Since(saved)
		go func() { _, _ = io.Copy(io.Discard, output) }()
		child.Stop()
		return sample{elapsed: elapsed, memory: <-memory}, err
	}
}

func awaitText(lines *bufio.Scanner, text string) error {
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return nil
		}
	}
	return fmt.Errorf("piverify ended without showing %q", text)
}

func (b *bench) command(dir string, args ...string) proc.Spec {
	return proc.Spec{Path: b.binary, Args: append(args, "--pi", strings.Join(versions, ",")), Dir: dir, Env: append(os.Environ(), "NO_COLOR=1")}
}

func timed(ctx context.Context, spec proc.Spec) (sample, error) {
	started := time.Now()
	child, err := proc.Start(ctx, spec)
	if err != nil {
		return sample{}, err
	}
	memory := testkit.PeakMemory(child.Pid(), child.Done())
	if result := child.Result(); result.ExitCode != 0 {
		return sample{}, errors.New(result.Output())
	}
	return sample{elapsed: time.Since(started), memory: memory}, nil
}
