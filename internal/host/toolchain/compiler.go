package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/untar"
)

// CompilerVersion is the TypeScript that checks packages. Its programming
// interface is not stable, so .ci/js/package.json pins the same version.
const CompilerVersion = "7.1.2"

const kindCompiler = "typescript"

// A Compiler is TypeScript's native compiler.
type Compiler struct {
	// Client is the folder of the npm package that drives the Executable.
	Client, Executable string
}

// Compiler returns the pinned TypeScript, after fetching it if the cache lacks it or it is damaged.
func (c *Cache) Compiler(ctx context.Context) (Compiler, error) {
	return c.compilers.Get(ctx, struct{}{}, func() (Compiler, error) {
		e := c.entry(kindCompiler, CompilerVersion)
		r, err := c.ensureCompiler(ctx, e)
		executable := e.path(r.Tree, "native", "lib", "tsc")
		if runtime.GOOS == "windows" {
			executable += ".exe"
		}
		return Compiler{Client: e.path(r.Tree, "client"), Executable: executable}, err
	})
}

func (c *Cache) ensureCompiler(ctx context.Context, e entry) (record, error) {
	const what = "TypeScript " + CompilerVersion
	e.hold(ctx)
	r, damage := e.check(sizes)
	if damage == nil {
		return r, nil
	}
	if c.opts.Offline {
		return r, fmt.Errorf("the cache lacks a sound %s: run once without --offline", what)
	}
	unlock, err := c.lockBuild(ctx, kindCompiler, what)
	if err != nil {
		return r, err
	}
	defer unlock()
	if r, damage = e.check(sizes); damage == nil {
		return r, nil // another run built it meanwhile
	}
	c.opts.Log.Info("Fetching " + what + " into the cache")
	return e.build(func(tree string, _ *record) error {
		for folder, name := range map[string]string{"client": "typescript", "native": "@typescript/typescript-" + npmPlatform()} {
			if err := unpackPublished(ctx, c.opts.NPM, name, CompilerVersion, filepath.Join(tree, folder)); err != nil {
				return fmt.Errorf("cannot fetch %s: %w", what, err)
			}
		}
		return nil
	})
}

// npmPlatform returns this machine's system and processor as Node names them.
func npmPlatform() string {
	names := map[string]string{"windows": "win32", "amd64": "x64"}
	return cmp.Or(names[runtime.GOOS], runtime.GOOS) + "-" + cmp.Or(names[runtime.GOARCH], runtime.GOARCH)
}

// unpackPublished puts the files of a published package into dir, and installs nothing.
func unpackPublished(ctx context.Context, settings *npm.Settings, name, version, dir string) error {
	tarball := dir + ".tgz"
	if err := errors.Join(os.MkdirAll(dir, 0o755), settings.Download(ctx, name, version, tarball)); err != nil {
		return err
	}
	defer os.Remove(tarball)
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = untar.Extract(ctx, file, dir, untar.Limits{Bytes: 1 << 30, Entries: 100_000})
	return err
}
