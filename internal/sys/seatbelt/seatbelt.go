// Package seatbelt writes the profile under which macOS runs a sealed process. It builds on every system, so that its text is tested.
package seatbelt

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Program starts a command under a profile. It is never looked for on PATH.
const Program = "/usr/bin/sandbox-exec"

//go:embed base.sb
var base string

// A Profile says what a process may use.
type Profile struct {
	// All can be read but Hidden. Read and Write open what lies in that.
	Hidden, Read, Write []string
	// Terminal is the device of the process's own terminal, or "".
	Terminal string
	// Ports are those on this machine that may be reached, with "" for all. Outside opens other machines.
	Ports   []string
	Outside bool
	// Sockets are the Unix sockets, or folders of them, that may be reached beside those in Write.
	Sockets []string
}

// Args returns the arguments of Program that come before the command.
func (p Profile) Args() []string {
	w := writer{text: base}
	// Of the rules for one operation, the last that matches wins.
	w.forTrees("(deny file-read-data %s)", p.Hidden)
	w.forTrees("(allow file-read-data %s)", p.Read, p.Write, []string{p.Terminal})
	w.forTrees("(allow file-write* file-ioctl %s)", p.Write, []string{p.Terminal})
	w.forTrees("(allow network-bind network-inbound (local unix-socket %s))", p.Write)
	w.forTrees("(allow network-outbound (remote unix-socket %s))", p.Write, p.Sockets)
	// These filters must be remote ones. A local one would match every connection.
	if p.Outside {
		w.text += `(allow network-outbound (remote ip "*:*"))` + "\n" + `(deny network-outbound (remote ip "localhost:*"))` + "\n"
	}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(p.Ports))) {
		if port == "" {
			port = "*"
		} else if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			continue
		}
		w.text += fmt.Sprintf("(allow network-outbound (remote ip \"localhost:%s\"))\n", port)
	}
	args := []string{"-p", w.text}
	for n, path := range w.paths {
		args = append(args, fmt.Sprintf("-DPATH%d=%s", n, path))
	}
	return args
}

// A writer keeps paths out of the text, as parameters, so that none needs escaping.
type writer struct {
	text  string
	paths []string
}

func (w *writer) forTrees(rule string, lists ...[]string) {
	var rules []string
	for _, tree := range slices.Concat(lists...) {
		if tree == "" {
			continue
		}
		// Rules are matched against resolved paths, and /tmp, /var and /etc are links.
		tree = fsx.Real(tree)
		if !slices.Contains(w.paths, tree) {
			w.paths = append(w.paths, tree)
		}
		if line := fmt.Sprintf(rule+"\n", fmt.Sprintf(`(subpath (param "PATH%d"))`, slices.Index(w.paths, tree))); !slices.Contains(rules, line) {
			rules = append(rules, line)
		}
	}
	w.text += strings.Join(rules, "")
}
