package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/otiai10/copy"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

const kindBun = "bun"

// shippedBuns gives the Bun that Pi's binary was built with, from a release on. Pi's package does not name it.
// Its release workflow had 1.3.14 at 0.85.1 and 1.4.4 at 1.10.0, and 1.5.0 is the first release after Bun 1.4.4 came out.
var shippedBuns = []struct{ from, bun string }{
	{oldestPi, "1.3.14"},
	{"1.5.0", "1.4.4"},
}

var bunSuffix = regexp.MustCompile(`(?i)\+bun([\d.@-].*)?$`)

// splitBun takes +bun or +bunVERSION off a spec.
func splitBun(spec string) (rest, label string, err error) {
	match := bunSuffix.FindStringSubmatch(spec)
	if match == nil {
		return spec, "", nil
	}
	if version := match[1]; version != "" && !isVersion(version) {
		return "", "", &report.InputError{Message: fmt.Sprintf("%q names no version of Bun", spec), Fix: "write +bun, or a whole version as in +bun1.4.4"}
	}
	return strings.TrimSuffix(spec, match[0]), "+bun" + match[1], nil
}

// onBun returns a published release as its compiled binary. The label is that of splitBun.
func (r Release) onBun(label string) Release {
	if r.Bun = strings.TrimPrefix(label, "+bun"); r.Bun == "" {
		for _, shipped := range shippedBuns {
			if compareVersions(r.Version, shipped.from) >= 0 {
				r.Bun = shipped.bun
			}
		}
	}
	r.Version += label
	return r
}

// onNode is the reverse of onBun.
func (r Release) onNode() Release {
	version, _, _ := strings.Cut(r.Version, "+")
	return published(version)
}

// Notes returns what a report must say of every run on the release.
func (r Release) Notes() []string {
	if r.Bun == "" {
		return nil
	}
	return []string{fmt.Sprintf("Pi %s is a rebuild with Bun %s, and not the official binary. Functions that ran only there are not counted.", r.Version, r.Bun)}
}

// bunPi returns a compiled Pi. It has the npm package's declarations, and its Node for npm.
func (c *Cache) bunPi(ctx context.Context, release Release, depth depth) (*Pi, error) {
	source, err := c.Get(ctx, release.onNode())
	if err != nil {
		return nil, err
	}
	e := c.entry(kindBun, source.Version+"+bun"+release.Bun)
	r, err := c.ensure(ctx, e, depth, fmt.Sprintf("Pi %s for Bun %s", source.Version, release.Bun), func(tree string) error {
		return c.compile(ctx, source.PackageDir, release.Bun, tree)
	})
	if err != nil {
		return nil, err
	}
	pi := *source
	pi.Version, pi.Entry, pi.Node, pi.DataDir = release.Version, e.path(r.Tree, executable("pi")), "", e.path("data-node-"+source.NodeVersion)
	pi.Root, pi.SourceRoot = e.path(r.Tree), source.Root
	_ = os.MkdirAll(pi.DataDir, 0o755) // a read-only cache only costs time
	return &pi, nil
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// bunPackage names Bun's own package for this machine.
func bunPackage() string {
	name := "@oven/bun-" + runtime.GOOS + "-" + map[string]string{"amd64": "x64", "arm64": "aarch64"}[runtime.GOARCH]
	if usesMusl() {
		name += "-musl"
	}
	return name
}

var (
	autoloadFlag = regexp.MustCompile(`--(?:no-)?compile-autoload-[\w-]+`)
	workerEntry  = regexp.MustCompile(`\./src/(\S*worker)\.ts`)
)

// compile builds the binary of the Pi in packageDir as its build:binary script does, into tree.
func (c *Cache) compile(ctx context.Context, packageDir, bun, tree string) error {
	work := filepath.Join(tree, "work")
	defer func() { _ = fsx.RemoveAll(work) }()
	if err := unpackPublished(ctx, c.opts.NPM, bunPackage(), bun, filepath.Join(work, "bun")); errors.Is(err, npm.ErrNotFound) {
		return &report.InputError{Message: fmt.Sprintf("the registry has no %s@%s", bunPackage(), bun), Fix: "name another Bun, as in +bun1.4.4"}
	} else if err != nil {
		return err
	}
	script := readManifest(packageDir).Get("scripts.build:binary").Str
	args := append([]string{"build", "--compile", "--external", "koffi"}, autoloadFlag.FindAllString(script, -1)...)
	// Older releases import this optional peer and do not install it. Left external, it would be looked for at every start.
	files := map[string]string{"optional/@opentelemetry/api/index.js": `module.exports = {}; throw new Error("@opentelemetry/api is not installed");`}
	// The binary looks for each worker under its name in src/, which is not published, so a file of that name stands for its twin in dist/.
	entries := map[string]string{"./dist/bun/cli.js": "bun/cli"}
	args = append(args, "./dist/bun/cli.js")
	for _, worker := range workerEntry.FindAllStringSubmatch(script, -1) {
		entries[worker[0]], args = worker[1], append(args, worker[0])
	}
	for name, twin := range entries {
		files[name] = fmt.Sprintf("import %q;\n", filepath.Join(packageDir, "dist", twin+".js"))
	}
	for name, source := range files {
		if err := fsx.WriteFile(filepath.Join(work, name), []byte(source), 0o644); err != nil {
			return c.unwritable(err)
		}
	}
	compiler := filepath.Join(work, "bun", "bin", executable("bun"))
	_ = os.Chmod(compiler, 0o755) // Starting it meets any error again.
	result, err := proc.Run(ctx, proc.Spec{
		Name: "Bun to compile Pi", Path: compiler, Args: append(args, "--outfile", filepath.Join(tree, executable("pi"))), Dir: work, Timeout: installTimeout,
		Env: []string{"HOME=" + work, "TMPDIR=" + work, "NODE_PATH=" + filepath.Join(work, "optional"), "DO_NOT_TRACK=1", "SystemRoot=" + os.Getenv("SystemRoot")},
	})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("Bun failed; name another, as in +bun1.4.4\n%s", excerpt.Of(result.Output(), 12)) //nolint:staticcheck // Bun is a name
	}
	if err != nil {
		return err
	}
	return copyAssets(packageDir, tree)
}

// copyAssets puts beside the binary what it reads from there.
func copyAssets(packageDir, tree string) (err error) {
	assets := []string{"package.json", "README.md", "CHANGELOG.md", "docs", "examples", "dist/modes/interactive/theme", "dist/modes/interactive/assets", "dist/core/export-html"}
	photon := "@silvia-odwyer/photon-node/photon_rs_bg.wasm"
	for _, name := range slices.Concat(assets, []string{"../../" + photon, "node_modules/" + photon}) {
		if from := filepath.Join(packageDir, name); fsx.Exists(from) {
			err = errors.Join(err, copy.Copy(from, filepath.Join(tree, filepath.Base(name))))
		}
	}
	return err
}
