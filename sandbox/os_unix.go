//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Where npm puts global modules and programs, below its prefix.
const (
	globalModules = "lib/node_modules"
	globalBin     = "bin"
)

// allowedEnv lists the variables that say how this system works and nothing of the user's affairs.
var allowedEnv = []string{"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "SHELL"}

func tempFolders() []string { return []string{os.TempDir(), "/tmp", "/var/tmp"} }

func rootName() string { return "piverify-" + strconv.Itoa(os.Getuid()) }

func ownedByUser(info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

func homeEnv(home, temp string) environ {
	return environ{"HOME": home, "TMPDIR": temp}
}

// writeLauncher makes name in dir run the given command with its own arguments.
func writeLauncher(dir, name string, command ...string) error {
	script := fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", quote(command...))
	return writeScript(filepath.Join(dir, name), script)
}

// writeOpener writes a script that runs command with env alone, and returns how to call it.
func writeOpener(dir, project string, env environ, passed, command []string) (string, error) {
	var script strings.Builder
	fmt.Fprintf(&script, "#!/bin/sh\ncd %s || exit\nexec env -i %s TERM=\"$TERM\"", quote(project), quote(env.list()...))
	for _, name := range passed {
		fmt.Fprintf(&script, ` ${%[1]s+"%[1]s=$%[1]s"}`, name)
	}
	fmt.Fprintf(&script, " %s \"$@\"\n", quote(command...))
	path := filepath.Join(dir, "pi")
	return quote(path), writeScript(path, script.String())
}

func writeScript(path, script string) error {
	// A child forked while the file is open would hold it, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return fsx.WriteFile(path, []byte(script), 0o700)
}

func quote(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=@"
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
