package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// environ is an environment, by name.
type environ map[string]string

func (e environ) list() []string {
	entries := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, name+"="+e[name])
	}
	return entries
}

// pass copies the named variables from piverify's own environment.
func (e environ) pass(names []string) {
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			e[name] = value
		}
	}
}

// add sets entries of the form NAME=VALUE.
func (e environ) add(entries ...string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		e[name] = value
	}
}

func valuesOf(names []string) []string {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = os.Getenv(name)
	}
	return values
}

// baseEnv is the environment of any process in the slot. The folders in bin come first on its PATH.
func (s *Slot) baseEnv(passed []string, home, temp string, bin ...string) environ {
	env := environ{"TERM": "xterm-256color"}
	env.pass(allowedEnv)
	env.pass(passed)
	env.add(s.options.Set...)
	maps.Copy(env, homeEnv(home, temp))
	env.add(
		s.mark,
		"PATH="+strings.Join(slices.Concat(bin, []string{filepath.Join(home, prefixDir, globalBin)}, s.path), string(os.PathListSeparator)),
		"PI_OFFLINE=1",
		// The prefix also moves npm's global config, which may hold a login.
		"npm_config_prefix="+filepath.Join(home, prefixDir),
		"npm_config_update_notifier=false",
	)
	return env
}

// Inherited returns what of piverify's own environment bears on every process in the slot.
func (s *Slot) Inherited() []string {
	return slices.Concat(valuesOf(allowedEnv), s.path, []string{os.Getenv(sealChoice)})
}

// userPath returns the folders of PATH, less those that only the author has:
// what npx and npm scripts add, and what lies in the checkout.
func userPath(hidden []string) []string {
	home := realHome()
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		if !filepath.IsAbs(dir) || strings.HasSuffix(filepath.ToSlash(filepath.Clean(dir)), "node_modules/.bin") {
			return true
		}
		resolved := fsx.Real(dir)
		return slices.ContainsFunc(hidden, func(checkout string) bool {
			// A checkout at / or at HOME must not cost the system's or the user's programs.
			return fsx.Within(checkout, resolved) && !fsx.Within(checkout, home)
		})
	})
}

func realHome() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return fsx.Real(home)
}
