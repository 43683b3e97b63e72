package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

func isPath(spec string) bool { return strings.ContainsAny(spec, `/\`) || spec == "." || spec == ".." }

// expandHome does for a config file, and for --pi=~/…, what a shell would.
func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// holdsHome reports whether making dir readable would expose the home folder.
func holdsHome(dir string) bool {
	home, err := os.UserHomeDir()
	return dir == filepath.Dir(dir) || err == nil && fsx.Within(dir, fsx.Real(home))
}

// identity changes whenever the file at path is replaced or rewritten.
func identity(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return digest(path, fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano()))
}

var printedVersion = regexp.MustCompile(`(?m)^(?:pi )?v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)\s*$`)

// localRelease identifies the Pi at a path: an executable, a link or launcher
// for one, or the folder of Pi's package.
func localRelease(ctx context.Context, spec string) (Release, error) {
	path := behindLauncher(fsx.Real(expandHome(spec)))
	if entry, err := entryOf(path); err == nil {
		path = entry
	}
	const fix = "give the path of a pi executable, such as the one that `which pi` prints"
	if !fsx.IsFile(path) {
		return Release{}, &report.InputError{Message: "there is no pi executable at " + spec, Fix: fix}
	}
	manifest := readManifest(packageDirOf(path))
	if name := manifest.Get("name").Str; filepath.Base(name) == agentName && name != agentPackage && name != formerPackage && !manifest.Get("bin.pi").Exists() {
		return Release{}, &report.InputError{Message: spec + " is " + name + ", another host than Pi, which piverify cannot drive", Fix: fix}
	}
	version := manifest.Get("version").Str
	if !isScript(path) {
		version = askVersion(ctx, path)
	} else if !isPiPackage(packageDirOf(path)) {
		version = ""
	}
	switch {
	case ctx.Err() != nil:
		return Release{}, ctx.Err()
	case !isVersion(version):
		return Release{}, &report.InputError{Message: spec + " is not a Pi that can be run: it gives no version", Fix: fix}
	case compareVersions(version, oldestPi) < 0:
		return Release{}, tooOld(version + " at " + spec)
	}
	release := published(version)
	release.Path = path
	return release, nil
}

// askVersion runs an executable in an empty home, so that it leaves the user's ~/.pi alone.
func askVersion(ctx context.Context, path string) string {
	home, err := os.MkdirTemp("", "piverify-version-")
	if err != nil {
		return ""
	}
	defer func() { _ = fsx.RemoveAll(home) }()
	result, err := proc.Run(ctx, proc.Spec{
		Name: filepath.Base(path) + " --version", Path: path, Args: []string{"--version"}, Dir: home, Timeout: probeTimeout,
		Env: []string{"HOME=" + home, "USERPROFILE=" + home, "PI_OFFLINE=1", "PATH=" + os.Getenv("PATH"), "SystemRoot=" + os.Getenv("SystemRoot")},
	})
	if match := printedVersion.FindStringSubmatch(result.Output()); err == nil && result.ExitCode == 0 && match != nil {
		return match[1]
	}
	return ""
}

func (c *Cache) localPi(ctx context.Context, release Release) (*Pi, error) {
	e := c.entry(kindLocal, identity(release.Path))
	e.hold(ctx)
	pi := &Pi{Version: release.Version, Entry: release.Path, PackageDir: packageDirOf(release.Path)}
	if isScript(pi.Entry) {
		pi.Root = moduleRoot(pi.PackageDir)
		return c.equip(ctx, pi, readManifest(pi.PackageDir).Get("engines.node").Str, e)
	}
	if pi.Root = pi.PackageDir; holdsHome(pi.Root) {
		pi.Root = pi.Entry
	}
	if _, err := c.equip(ctx, pi, "", e); err != nil {
		return nil, err
	}
	pi.Node = ""
	return pi, nil
}

func isPiPackage(dir string) bool {
	manifest := readManifest(dir)
	return manifest.Get("bin.pi").Exists() || filepath.Base(manifest.Get("name").Str) == agentName
}

// packageDirOf returns the folder of the Pi package around a file, or else the file's own.
func packageDirOf(file string) string {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if isPiPackage(dir) {
			return dir
		}
	}
	return filepath.Dir(file)
}

// moduleRoot returns the tree in which a package finds its dependencies: the
// outermost node_modules around it, or the workspace of a source checkout.
func moduleRoot(packageDir string) string {
	root, installed := packageDir, false
	for dir := packageDir; !holdsHome(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "node_modules" {
			root, installed = dir, true
		} else if !installed && readManifest(dir).Get("workspaces").Exists() {
			return dir
		}
	}
	return root
}

// head returns the start of a file.
func head(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 16<<10)) // what could be read will do
	return string(data)
}

var nodeShebang = regexp.MustCompile(`^#!.*\bnode\b`)

func isScript(path string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(path)) || nodeShebang.MatchString(head(path))
}

var launcherTarget = regexp.MustCompile(`"(?:\$basedir|%~?dp0%?)[/\\]([^"]+\.[cm]?js)"`)

// behindLauncher returns the script behind the shell or batch file that pnpm,
// and npm on Windows, write in place of a link. Any other path is returned as it is.
func behindLauncher(path string) string {
	if !fsx.IsFile(path) {
		return path
	}
	match := launcherTarget.FindStringSubmatch(head(path))
	if match == nil {
		return path
	}
	return fsx.Real(filepath.Join(filepath.Dir(path), strings.ReplaceAll(match[1], `\`, "/")))
}
