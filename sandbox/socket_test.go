//go:build unix

package sandbox

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSocketsFitWhateverTheTempFolder(t *testing.T) {
	temp := filepath.Join(t.TempDir(), strings.Repeat("long", 25))
	must(t, makeDirs(temp))
	t.Setenv("TMPDIR", temp)
	slot := claim(t, "test", Options{})
	home, err := slot.Empty(Runtime{}).NewHome(HomeOptions{})
	must(t, err)

	// This is the longest name that works for a user of macOS.
	name := strings.Repeat("s", socketPathMax-usersTempMax-1)
	listener, err := net.Listen("unix", filepath.Join(home.Getenv("TMPDIR"), name))
	must(t, err)
	must(t, listener.Close())
	if got := slot.Localizer("ext", ".")(home.Temp + "/a"); got != "$TMPDIR/a" {
		t.Errorf("a file in TMPDIR is shown as %s", got)
	}
	for path, machines := range map[string]bool{
		home.Dir + "/.pi/agent/broker.sock": true,
		home.Dir + "/" + name + name:        false,
		home.Temp + "/" + name + name:       false,
		home.Temp + "/taken.sock":           false,
	} {
		if err := home.Blame("Error: listen EINVAL: invalid argument " + path + "\n    at listen"); (err != nil) != machines {
			t.Errorf("%s: %v", path, err)
		}
	}
	home.Close()
	must(t, slot.Close())
	if _, err := os.Lstat(slot.shortRun); err == nil {
		t.Errorf("%s is left", slot.shortRun)
	}
}
