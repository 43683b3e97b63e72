package npm

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Find returns the npm on PATH, or an error that says how to get one.
func Find() (string, error) {
	path, err := exec.LookPath("npm")
	if err != nil {
		return "", errors.New("npm is not on PATH: install Node.js, which includes it (https://nodejs.org), and run again")
	}
	return path, nil
}

// Script returns the npm-cli.js behind an npm command, or "" for a version manager's shim.
func Script(command string) string {
	if target := fsx.Real(command); filepath.Ext(target) == ".js" {
		return target
	}
	if beside := filepath.Join(filepath.Dir(command), "node_modules", "npm", "bin", "npm-cli.js"); fsx.Exists(beside) {
		return beside
	}
	return ""
}

// projectConfigs returns the .npmrc of dir's project, then that of the
// workspace around it. npm reads only the latter, and pnpm reads both.
func projectConfigs(dir string) []string {
	var paths []string
	for current := dir; ; current = filepath.Dir(current) {
		manifest, err := os.ReadFile(filepath.Join(current, "package.json"))
		isRoot := gjson.GetBytes(fsx.Text(manifest), "workspaces").Exists() ||
			fsx.Exists(filepath.Join(current, "pnpm-workspace.yaml"))
		if isRoot || err == nil && paths == nil {
			paths = append(paths, filepath.Join(current, ".npmrc"))
		}
		if isRoot || current == filepath.Dir(current) {
			break
		}
	}
	if paths == nil {
		return []string{filepath.Join(dir, ".npmrc")}
	}
	return paths
}

// builtinConfig returns the config file that a distribution may put inside npm.
func builtinConfig() string {
	command, err := Find()
	if err != nil || Script(command) == "" {
		return ""
	}
	return filepath.Join(Script(command), "..", "..", "npmrc")
}

// defaultPrefix returns the folder above npm's global config, which npm derives from Node's path.
func defaultPrefix() string {
	node, err := exec.LookPath("node")
	if err != nil {
		return os.Getenv("PREFIX")
	}
	prefix := filepath.Dir(fsx.Real(node))
	if runtime.GOOS != "windows" {
		prefix = filepath.Dir(prefix)
	}
	return cmp.Or(os.Getenv("PREFIX"), prefix)
}

func defaultCache() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(os.Getenv("LOCALAPPDATA"), "~"), "npm-cache")
	}
	return "~/.npm"
}

// absolute resolves a path from npm's config, where ~ is the home folder.
func absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			home = os.TempDir()
		}
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
