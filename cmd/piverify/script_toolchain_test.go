package main

// The commands of the toolchain and compat groups, each after `registry start`:
//
//	releases ENGINES VERSION...  publishes stand-ins for these Pi releases, which print nothing and exit
//	stalled                      waits until the registry is holding a request back
//	mirror good|tampered         serves Node 92.0.0 at $NODEJS_ORG_MIRROR, and takes conda off PATH

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/piverify/piverify/internal/testkit"
)

func init() {
	commands["releases"], commands["stalled"], commands["mirror"] = cmdReleases, cmdStalled, cmdMirror
}

func cmdReleases(ts *testscript.TestScript, negate bool, args []string) {
	registry := stateOf(ts).registry
	need(ts, !negate && len(args) >= 2 && registry != nil, "releases ENGINES VERSION...")
	for _, version := range args[1:] {
		ts.Check(registry.PublishFiles(map[string]string{
			"package.json": fmt.Sprintf(`{"name": "@earendil-works/pi-coding-agent", "version": %q, "engines": {"node": %q}, "bin": {"pi": "cli.js"}}`, version, args[0]),
			"cli.js":       "#!/usr/bin/env node\n",
		}))
	}
}

func cmdStalled(ts *testscript.TestScript, negate bool, args []string) {
	registry := stateOf(ts).registry
	need(ts, !negate && len(args) == 0 && registry != nil, "stalled")
	select {
	case <-registry.Stalls():
	case <-time.After(2 * time.Minute):
		ts.Fatalf("nothing asked the registry for a tarball")
	}
}

func cmdMirror(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 1, "mirror good|tampered")
	bin := ts.MkAbs("path")
	if os.Mkdir(bin, 0o700) == nil {
		for _, name := range []string{"piverify", "node", "npm", "sh"} {
			path, err := exec.LookPath(name)
			ts.Check(err)
			ts.Check(os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	node, err := exec.LookPath("node")
	ts.Check(err)
	mirror, err := testkit.NodeMirror(testkit.NodeRelease{
		Version: "92.0.0", LTS: true, Tampered: args[0] == "tampered",
		Files: map[string]string{"bin/node": fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", node)},
	})
	ts.Check(err)
	ts.Defer(mirror.Close)
	ts.Setenv("PATH", bin)
	ts.Setenv("NODEJS_ORG_MIRROR", mirror.URL)
}
