//go:build unix

package npm

import (
	"os"
	"testing"
)

func TestNodedirStaysWithItsNode(t *testing.T) {
	root := Machine(t, map[string]string{"own/bin/node": "", "other/bin/node": "", "other/include/node/node.h": "", "bare/bin/node": ""})
	if err := os.Chmod(root+"/own/bin/node", 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", root+"/own/bin")
	for node, want := range map[string]string{"own": "/headers", "other": root + "/other", "bare": ""} {
		s := Restore([]byte("nodedir=/headers"), nil)
		s.UseNode(root + "/" + node + "/bin/node")
		if got := parseNpmrc(string(s.Npmrc()))["nodedir"]; got != want {
			t.Errorf("the %s Node gets %q, want %q", node, got, want)
		}
	}
}
