package toolchain

import (
	"cmp"
	"context"
	"errors"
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
		r, err := c.ensure(ctx, e, sizes, "TypeScript "+CompilerVersion, func(tree string) error {
			if err := unpackPublished(ctx, c.opts.NPM, "typescript", CompilerVersion, filepath.Join(tree, "client")); err != nil {
				return err
			}
			return unpackPublished(ctx, c.opts.NPM, "@typescript/typescript-"+npmPlatform(), CompilerVersion, filepath.Join(tree, "native"))
		})
		return Compiler{Client: e.path(r.Tree, "client"), Executable: e.path(r.Tree, "native", "lib", executable("tsc"))}, err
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
