//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/piverify/piverify/internal/sys/launcher"
)

// Where npm puts global modules and programs, below its prefix.
const (
	globalModules = "lib/node_modules"
	globalBin     = "bin"
)

// allowedEnv lists the variables that say how this system works and nothing of the user's affairs.
var allowedEnv = []string{"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "SHELL"}

// shortTemp is the temp folder with the shortest path.
const shortTemp = "/tmp"

// sharedFolders are where any user may keep temporary files under a fixed name.
var sharedFolders = []string{"/tmp", "/var/tmp", "/dev/shm"}

func mayAccess(path string, write bool) bool {
	if write {
		return unix.Access(path, unix.W_OK) == nil
	}
	return unix.Access(path, unix.R_OK) == nil
}

func tempFolders() []string {
	// The folder that macOS gives each user would leave no room for a socket in the sandbox's HOME.
	if strings.HasPrefix(os.TempDir(), "/var/folders/") {
		return []string{shortTemp, os.TempDir()}
	}
	return []string{os.TempDir(), shortTemp, "/var/tmp"}
}

func rootName() string { return "piverify-" + strconv.Itoa(os.Getuid()) }

func ownedByUser(info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

func homeEnv(home, temp string) environ {
	env := environ{"HOME": home, "TMPDIR": temp}
	if runtime.GOOS == "darwin" {
		// Xcode's git keeps this cache outside TMPDIR, and takes seconds for each call if it cannot.
		env["xcrun_db"] = filepath.Join(temp, "xcrun_db")
	}
	return env
}

// writeOpener writes a script that runs command with env alone, and returns how to call it.
func writeOpener(dir, project string, env environ, passed, command []string) (string, error) {
	var script strings.Builder
	fmt.Fprintf(&script, "#!/bin/sh\ncd %s || exit\nexec env -i %s TERM=\"$TERM\"", launcher.Quote(project), launcher.Quote(env.list()...))
	for _, name := range passed {
		fmt.Fprintf(&script, ` ${%[1]s+"%[1]s=$%[1]s"}`, name)
	}
	fmt.Fprintf(&script, " %s \"$@\"\n", launcher.Quote(command...))
	path := filepath.Join(dir, "pi")
	return launcher.Quote(path), launcher.WriteScript(path, script.String())
}
