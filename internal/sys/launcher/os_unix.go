//go:build unix

package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Program makes name in dir a program that runs command with its own arguments, and that starts with no shell.
func Program(dir, name string, command ...string) error { return Script(dir, name, command...) }

// Script is Program for a command that users have as a script, such as npm: on Windows it needs a shell.
func Script(dir, name string, command ...string) error {
	return WriteScript(filepath.Join(dir, name), "#!/bin/sh\nexec "+Quote(command...)+" \"$@\"\n")
}

// Link makes a program appear in dir under its own name.
func Link(dir, program string) error {
	return os.Symlink(program, filepath.Join(dir, filepath.Base(program)))
}

// WriteScript writes an executable file.
func WriteScript(path, script string) error {
	// A child forked while the file is open would hold it, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return fsx.WriteFile(path, []byte(script), 0o700)
}

// Quote spells words for the system's shell.
func Quote(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=@"
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
