//go:build unix

package toolchain_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit"
)

// A nodeWorld has a PATH with the machine's Node and npm alone, so no conda,
// and Pi 2.0.0 and 2.1.0, which need a Node from the future.
type nodeWorld struct {
	world
	bin, node, npm string
}

func newNodeWorld(t *testing.T) nodeWorld {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Node and npm")
	}
	w := nodeWorld{world: newWorld(t), bin: fsx.Real(t.TempDir())}
	w.publish(agent, "2.0.0", ">=90.1")
	w.publish(agent, "2.1.0", ">=91")
	w.node, w.npm = w.link("node"), w.link("npm")
	t.Setenv("PATH", w.bin)
	w.mirror()
	return w
}

func (w nodeWorld) link(name string) string {
	path, err := exec.LookPath(name)
	w.check(err)
	w.check(os.Symlink(path, filepath.Join(w.bin, name)))
	return fsx.Real(path)
}

func (w nodeWorld) mirror(releases ...testkit.NodeRelease) {
	mirror, err := testkit.NodeMirror(releases...)
	w.check(err)
	w.Cleanup(mirror.Close)
	w.Setenv("NODEJS_ORG_MIRROR", mirror.URL+"/")
}

// release returns a Node release that hands over to the machine's Node and npm.
func (w nodeWorld) release(version string, lts bool) testkit.NodeRelease {
	return testkit.NodeRelease{Version: version, LTS: lts, Files: map[string]string{
		"bin/node":               fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", w.node),
		"bin/npm":                "-> ../lib/npm/bin/npm-cli.js",
		"lib/npm/bin/npm-cli.js": fmt.Sprintf("#!/usr/bin/env node\nrequire(%q)", w.npm),
	}}
}

func TestNodeFromAMirror(t *testing.T) {
	w := newNodeWorld(t)
	if pi := w.get("1.0.0", online); pi.Node != w.node {
		t.Errorf("got Node %s, although the one on PATH will do", pi.Node)
	}
	broken := w.release("94.0.0", true)
	broken.Files["bin/node"] = "#!/bin/sh\nexit 1\n"
	w.mirror(w.release("90.2.0", true), w.release("92.9.0", true), w.release("92.10.0", true), broken, w.release("95.0.0", false))
	pi := w.get("2.0.0", online)
	if pi.NodeVersion != "92.10.0" || !fsx.Within(w.dir, pi.Node) || !fsx.Within(pi.NodeRoot, pi.NPM) || !fsx.Within(pi.NodeRoot, pi.NPMRoot) {
		t.Errorf("want the newest long-term release that runs, with its own npm; got %+v", pi)
	}

	w.check(os.Remove(pi.Node))
	_, err := w.try("2.0.0", offline)
	w.wantError(err, false, "the cache has no such Node")
	pi = w.get("2.0.0", online)

	w.rewrite(pi.Node, "exec", "exit")
	cache := w.open(online)
	if rebuilt, err := cache.Repair(t.Context(), toolchain.Release{Version: "2.0.0", Package: agent}); !rebuilt || err != nil {
		t.Errorf("Repair() = %t, %v", rebuilt, err)
	}

	w.mirror()
	if other := w.get("2.1.0", online); other.NodeVersion != pi.NodeVersion {
		t.Errorf("one cached Node should serve both, got %s", other.NodeVersion)
	}
}

func TestBadNodeMirrors(t *testing.T) {
	w := newNodeWorld(t)
	tampered := w.release("92.0.0", true)
	tampered.Tampered = true
	outside := t.TempDir()
	escaping := testkit.NodeRelease{Version: "92.0.0", Files: map[string]string{"bin": "-> " + outside, "bin/node": "#!/bin/sh\n"}}
	for want, releases := range map[string][]testkit.NodeRelease{
		"does not match its published SHA-256": {tampered, w.release("90.2.0", true)},
		"no Node >=90.1 is offered":            {w.release("90.0.0", true)},
		"cannot unpack":                        {escaping},
	} {
		w.mirror(releases...)
		_, err := w.try("2.0.0", online)
		w.wantError(err, false, want)
		if items := w.open(online).List(); len(items) > 0 || fsx.Exists(filepath.Join(outside, "node")) {
			t.Errorf("left behind: %v", items)
		}
	}
}

func TestFailingCondaFallsBackToTheMirror(t *testing.T) {
	w := newNodeWorld(t)
	calls := filepath.Join(t.TempDir(), "calls")
	w.write(filepath.Join(w.bin, "conda"), fmt.Sprintf("#!/bin/sh\necho \"$@\" >> '%s'\nexit 1\n", calls))
	w.mirror(w.release("92.0.0", true))
	w.get("2.0.0", online)
	if got, _ := os.ReadFile(calls); string(got) != "search --json nodejs --override-channels -c conda-forge\n" {
		t.Errorf("conda was called as %q", got)
	}
}

func TestGivenNode(t *testing.T) {
	w := newNodeWorld(t)
	_, err := w.try("2.0.0", toolchain.Options{Node: w.node})
	w.wantError(err, true, "Pi 2.0.0 needs Node >=90.1, but --node "+w.node+" is ")
	for _, notNode := range []string{filepath.Join(w.bin, "absent"), "/bin/sh"} {
		_, err = w.try("1.0.0", toolchain.Options{Node: notNode})
		w.wantError(err, true, "is not a working Node")
	}
	shim := filepath.Join(t.TempDir(), "node")
	w.write(shim, w.release("", false).Files["bin/node"])
	if pi := w.get("1.0.0", toolchain.Options{Node: shim}); pi.Node != w.node {
		t.Errorf("got %s, want the Node behind the shim", pi.Node)
	}
}

// standIn returns a program that answers as a Node does, and the file that counts its starts.
func (w nodeWorld) standIn() (path, starts string) {
	path, starts = filepath.Join(fsx.Real(w.TempDir()), "node"), filepath.Join(w.TempDir(), "starts")
	w.write(path, fmt.Sprintf("#!/bin/sh\necho >> '%s'\necho '{\"version\": \"20.0.0\", \"path\": %q}'\n", starts, path))
	return path, starts
}

func TestNodeIsAskedOnlyWhenItChanges(t *testing.T) {
	w := newNodeWorld(t)
	w.get("1.0.0", online)
	node, starts := w.standIn()
	for _, want := range []string{"20.0.0", "20.0.0", "27.0.0-alpha.1"} {
		if want != "20.0.0" {
			w.rewrite(node, "20.0.0", want)
		}
		if pi, err := w.try("1.0.0", toolchain.Options{Node: node}); err != nil || pi.NodeVersion != want {
			t.Fatalf("got %+v, %v; want Node %s", pi, err, want)
		}
	}
	if lines, _ := os.ReadFile(starts); strings.Count(string(lines), "\n") != 2 {
		t.Errorf("Node was started %d times in three runs, want 2", strings.Count(string(lines), "\n"))
	}
}

func TestNoNpm(t *testing.T) {
	w := newNodeWorld(t)
	w.check(os.Remove(filepath.Join(w.bin, "npm")))
	node, _ := w.standIn()
	_, err := w.try("1.0.0", toolchain.Options{Node: node})
	w.wantError(err, false, "npm is not on PATH")
}
