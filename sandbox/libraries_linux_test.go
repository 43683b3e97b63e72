package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// The Node here is a C program that needs a library and its settings from elsewhere, as Homebrew's does.
func TestNodeReadsItsLibraries(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil || proc.CanConfine() != nil || testing.Short() {
		t.Skip("needs Landlock and a C compiler")
	}
	slot := claim(t, "libraries", Options{})
	defer slot.Close()
	for _, c := range []struct{ node, settings string }{{"Cellar/node/24/bin/node", "etc/openssl.cnf"}, {"store/node/bin/node", "store/node/bin/node"}} {
		prefix := fsx.Real(t.TempDir())
		node, library := filepath.Join(prefix, c.node), filepath.Join(prefix, "opt/uv/lib")
		must(t, makeDirs(filepath.Dir(node), library))
		for name, content := range map[string]string{
			"etc/openssl.cnf": "",
			"uv.c":            "#include <stdio.h>\nint unreadable(const char *path) { return !fopen(path, \"r\"); }",
			"node.c":          "int unreadable(const char *); int main(int n, char **args) { return unreadable(args[1]); }",
		} {
			must(t, fsx.WriteFile(filepath.Join(prefix, name), []byte(content), 0o600))
		}
		for _, args := range [][]string{{"-shared", "-fPIC", "-o", library + "/libuv0.so", "uv.c"}, {"-o", node, "node.c", "-L" + library, "-luv0", "-Wl,-rpath," + library}} {
			cc := exec.CommandContext(t.Context(), "cc", args...)
			cc.Dir, cc.Stderr = prefix, os.Stderr
			must(t, cc.Run())
		}
		policy := &proc.Policy{Read: slot.readableWith(Runtime{Node: node})}
		for file, want := range map[string]int{c.settings: 0, "uv.c": 1} {
			result, err := proc.Run(t.Context(), proc.Spec{Path: node, Args: []string{filepath.Join(prefix, file)}, Confine: policy})
			if err != nil || result.ExitCode != want {
				t.Errorf("%s reading %s: exit code %d, want %d (%v)\n%s", c.node, file, result.ExitCode, want, err, result.Output())
			}
		}
	}
}
