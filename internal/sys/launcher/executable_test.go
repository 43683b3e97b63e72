package launcher

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Only Windows needs executable launchers, and they work on every system.
func TestMain(m *testing.M) {
	runIfLauncher()
	os.Exit(m.Run())
}

func TestExecutablePassesEverythingOn(t *testing.T) {
	const script = `console.log("%s %s", process.argv.slice(1).join("|"), require("fs").readFileSync(0, "utf8")); process.exitCode = 7`
	dir := t.TempDir()
	for _, name := range []string{"git.exe", "gh.exe"} {
		if err := writeExecutable(filepath.Join(dir, name), []string{"node", "-e", script, "--", name}); err != nil {
			t.Fatal(err)
		}
		program := exec.CommandContext(t.Context(), filepath.Join(dir, name), "--version", `a "b" & %c%`)
		program.Stdin = strings.NewReader("input")
		output, err := program.CombinedOutput()
		if want := name + `|--version|a "b" & %c% input` + "\n"; string(output) != want || program.ProcessState.ExitCode() != 7 {
			t.Errorf("got %q (%v), want %q", output, err, want)
		}
	}
}
