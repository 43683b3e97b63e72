package pack

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// publisherOf returns the package manager that is publishing the package in dir,
// if this process was started by its prepublishOnly script. Siblings have
// publishes of their own, which may use another tool.
func publisherOf(dir string) (tool packer, found bool) {
	env := prepublishEnv()
	// bun calls its publish "pack", and Yarn says nothing. `npm run prepublishOnly` publishes nothing.
	if env == nil || !slices.Contains([]string{"publish", "stage", "pack", ""}, env["npm_command"]) {
		return packer{}, false
	}
	if fsx.Real(filepath.Dir(cmp.Or(env["npm_package_json"], manifestFile))) != dir {
		return packer{}, false
	}
	// The user agent comes second: an npm that a pnpm script starts keeps pnpm's.
	for _, text := range []string{filepath.Base(env["npm_execpath"]), env["npm_config_user_agent"]} {
		if i := slices.IndexFunc(packers, func(p packer) bool { return strings.HasPrefix(text, p.program) }); i >= 0 {
			return packers[i], true
		}
	}
	return packer{}, false
}

var parentID = regexp.MustCompile(`(?m)^PPid:\s*(\d+)`)

// prepublishEnv returns the environment of the prepublishOnly script around this
// process, or nil. An `npx` or `npm run` in between overwrites it, and only Linux
// shows what the ancestors had.
func prepublishEnv() map[string]string {
	entries := os.Environ()
	for pid := fmt.Sprint(os.Getppid()); ; {
		env := map[string]string{}
		for _, entry := range entries {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		if env["npm_lifecycle_event"] == "prepublishOnly" {
			return env
		}
		environ, _ := os.ReadFile("/proc/" + pid + "/environ")
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		parent := parentID.FindSubmatch(status)
		if env["npm_lifecycle_event"] == "" || parent == nil {
			return nil
		}
		entries, pid = strings.Split(string(environ), "\x00"), string(parent[1])
	}
}
