package launcher

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// A launcher must not get as far as the main function of the program that it is a copy of.
func init() { runIfLauncher() }

// Program makes name in dir a program that runs command with its own arguments, and that starts with no shell.
func Program(dir, name string, command ...string) error {
	return writeExecutable(filepath.Join(dir, name+".exe"), command)
}

// Script is Program for a command that users have as a script, such as npm: on Windows it needs a shell.
func Script(dir, name string, command ...string) error {
	return WriteScript(filepath.Join(dir, name+".cmd"), "@"+Quote(command...)+" %*\r\n")
}

// Link makes a program appear in dir under its own name, and ignores any other file.
// Few users may make a symlink, and a program finds its libraries from the path by which it was called.
func Link(dir, program string) error {
	extension := filepath.Ext(program)
	name := strings.TrimSuffix(filepath.Base(program), extension)
	if info, err := os.Stat(program); err == nil && info.IsDir() {
		return nil
	}
	switch strings.ToLower(extension) {
	case ".exe":
		return Program(dir, name, program)
	case ".cmd", ".bat", ".com":
		return Script(dir, name, program)
	}
	return nil
}

// WriteScript writes an executable file.
func WriteScript(path, script string) error { return fsx.WriteFile(path, []byte(script), 0o700) }

// Quote spells words for the system's shell.
func Quote(words ...string) string {
	return `"` + strings.ReplaceAll(strings.Join(words, `" "`), "%", "%%") + `"`
}
