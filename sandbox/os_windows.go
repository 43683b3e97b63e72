package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/piverify/piverify/internal/sys/launcher"
)

// Where npm puts global modules and programs, below its prefix.
const (
	globalModules = "node_modules"
	globalBin     = ""
)

// allowedEnv lists the variables that say how this system works and nothing of the user's affairs.
var allowedEnv = []string{
	"SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT", "OS", "USERNAME",
	"ProgramFiles", "ProgramFiles(x86)", "ProgramData", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS",
}

// shortTemp is empty because Node uses named pipes here, and no sockets with a path.
const shortTemp = ""

// The usual temp folder is inside the user's profile, which may lend files.
// sharedFolders is empty, since each user of Windows has a temp folder of their own.
var sharedFolders []string

func mayAccess(string, bool) bool { return true }

func tempFolders() []string {
	return []string{os.TempDir(), filepath.Join(os.Getenv("SystemRoot"), "Temp")}
}

func rootName() string { return "piverify-" + digest(os.Getenv("USERNAME")) }

func ownedByUser(os.FileInfo) bool { return true }

func homeEnv(home, temp string) environ {
	return environ{
		"HOME": home, "USERPROFILE": home, "TMPDIR": temp, "TEMP": temp, "TMP": temp,
		"APPDATA": filepath.Join(home, "AppData", "Roaming"), "LOCALAPPDATA": filepath.Join(home, "AppData", "Local"),
	}
}

// writeOpener writes a script that runs command with env set, and returns how to call it.
func writeOpener(dir, project string, env environ, _, command []string) (string, error) {
	var script strings.Builder
	fmt.Fprintf(&script, "@echo off\r\nsetlocal\r\ncd /d %s\r\n", launcher.Quote(project))
	for _, entry := range env.list() {
		fmt.Fprintf(&script, "set %s\r\n", launcher.Quote(entry))
	}
	fmt.Fprintf(&script, "%s %%*\r\n", launcher.Quote(command...))
	path := filepath.Join(dir, "pi.cmd")
	return `"` + path + `"`, launcher.WriteScript(path, script.String())
}
