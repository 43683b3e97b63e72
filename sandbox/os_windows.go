package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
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

// The usual temp folder is inside the user's profile, which may lend files.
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

// writeLauncher makes name in dir run the given command with its own arguments.
func writeLauncher(dir, name string, command ...string) error {
	return fsx.WriteFile(filepath.Join(dir, name+".cmd"), []byte("@"+quote(command...)+" %*\r\n"), 0o700)
}

// writeOpener writes a script that runs command with env set, and returns how to call it.
func writeOpener(dir, project string, env environ, _, command []string) (string, error) {
	var script strings.Builder
	fmt.Fprintf(&script, "@echo off\r\nsetlocal\r\ncd /d %s\r\n", quote(project))
	for _, entry := range env.list() {
		fmt.Fprintf(&script, "set %s\r\n", quote(entry))
	}
	fmt.Fprintf(&script, "%s %%*\r\n", quote(command...))
	path := filepath.Join(dir, "pi.cmd")
	return `"` + path + `"`, fsx.WriteFile(path, []byte(script.String()), 0o700)
}

func quote(words ...string) string {
	return `"` + strings.ReplaceAll(strings.Join(words, `" "`), "%", "%%") + `"`
}
