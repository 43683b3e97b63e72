package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// systemTrees hold programs, libraries and the system's settings.
var systemTrees = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix", "/snap",
	"/proc", "/sys", "/run/current-system", "/dev/urandom", "/dev/random",
	"/etc/resolv.conf", // often a link into /run
}

// devices returns those that ordinary programs write to. The user's own terminals
// lie among the new ones, and only the kernel's seal can tell them apart.
func devices(p Protection) []string {
	ordinary := []string{"/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx"}
	if !p.KernelSeals() {
		return ordinary
	}
	return append(ordinary, "/dev/pts")
}

// systemReadable returns what any process may read: the system and the programs
// on path, less the real HOME and what is hidden.
func systemReadable(path, hidden []string) []string {
	if !SystemProtection().Confines() {
		return nil
	}
	home, hidden := realHome(), withRealHome(hidden)
	trees := slices.Clone(systemTrees)
	for _, dir := range path {
		trees = append(trees, programTrees(dir, home)...)
	}
	for i, tree := range trees {
		trees[i] = fsx.Real(tree)
	}
	slices.Sort(trees)
	var readable []string
	for _, tree := range slices.Compact(trees) {
		readable = append(readable, carve(tree, hidden)...)
	}
	return readable
}

// withRealHome adds the user's HOME to hidden paths, unless it is the root of the disk.
func withRealHome(hidden []string) []string {
	if home := realHome(); home != "" && filepath.Dir(home) != home {
		return append(slices.Clone(hidden), home)
	}
	return hidden
}

// carve returns the trees that cover all of tree but the hidden paths in it,
// since Landlock can only allow.
func carve(tree string, hidden []string) []string {
	if slices.Contains(hidden, tree) {
		return nil
	}
	if !slices.ContainsFunc(hidden, func(path string) bool { return fsx.Within(tree, path) }) {
		return []string{tree}
	}
	entries, _ := os.ReadDir(tree)
	var parts []string
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 { // allowing a link would allow its target
			parts = append(parts, carve(filepath.Join(tree, entry.Name()), hidden)...)
		}
	}
	return parts
}

// programCache saves reading the folders of PATH again for each package.
var programCache sync.Map

// programTrees returns what the programs in one folder of PATH need in order to
// run: the folder, what its links lead to, and the libraries beside each.
func programTrees(dir, home string) []string {
	if inSystem(fsx.Real(dir)) && filepath.Base(filepath.Dir(dir)) != "local" {
		return nil
	}
	if trees, found := programCache.Load(dir); found {
		return trees.([]string)
	}
	trees := append(libraries(dir, home), dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			continue
		}
		target := fsx.Real(filepath.Join(dir, entry.Name()))
		if info, err := os.Stat(target); err == nil && !info.IsDir() && !inSystem(target) {
			trees = append(trees, slices.Concat(libraries(filepath.Dir(target), home), homebrewTrees(target), []string{moduleOrFile(target)})...)
		}
	}
	programCache.Store(dir, trees)
	return trees
}

func inSystem(path string) bool {
	return slices.ContainsFunc(systemTrees, func(tree string) bool { return fsx.Within(tree, path) })
}

// libraries returns the folders that belong with a bin or shims folder. It
// leaves out the rest of the prefix, where tools such as cargo keep logins.
func libraries(dir, home string) []string {
	prefix := filepath.Dir(dir)
	var names []string
	switch base := filepath.Base(dir); {
	case base == "shims":
		names = []string{"bin", "libexec", "plugins", "versions", "installs", "version", "pyenv.d", "rbenv.d"}
	case base != "bin" && base != "sbin" || prefix == home:
	case filepath.Base(prefix) == ".local": // its share folder is the user's data
		names = []string{"lib"}
	default:
		names = []string{"bin", "lib", "lib64", "libexec", "share", "include", "ssl", "pyvenv.cfg"}
	}
	for i, name := range names {
		names[i] = filepath.Join(prefix, name)
	}
	return names
}

// moduleOrFile returns the node_modules folder that holds a program, or else the program.
func moduleOrFile(program string) string {
	for dir := program; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "node_modules" {
			return dir
		}
	}
	return program
}
