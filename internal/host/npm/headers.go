package npm

import (
	"os/exec"
	"path/filepath"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// UseNode adapts the settings to installs under the given Node. The user's nodedir
// has the headers of the Node on PATH, and an addon built with those loads in no
// other. Another Node gets its own headers, or else node-gyp fetches them.
func (s *Settings) UseNode(node string) {
	own, _ := exec.LookPath("node")
	if s.get("nodedir") == "" || node == "" || fsx.Real(node) == fsx.Real(own) {
		return
	}
	delete(s.values, "nodedir")
	if prefix := filepath.Dir(filepath.Dir(fsx.Real(node))); fsx.Exists(filepath.Join(prefix, "include", "node", "node.h")) {
		s.values["nodedir"] = prefix
	}
}
