// Package host says what differs between the places in which a package runs: Pi on Node, Pi's compiled binary, and
// other hosts that are built on Pi. Code elsewhere reads a field of a Profile, and never asks which one it has.
package host

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// A Profile is plain data, since it is saved with the evidence. A Pi has one, and so has a package.
type Profile struct {
	// Executable says that Pi is one program, with no script and no files of its modules.
	Executable bool
	// VirtualRoot starts the paths that exist only inside that program.
	VirtualRoot string
	// RunsTypeScript says that the runtime's own loader guesses extensions and runs TypeScript, as jiti does.
	RunsTypeScript bool

	// MountedBy names the host that loads the package in Pi's place. It is not run: the probe has a stand-in for it.
	MountedBy string
	// OwnModules says that the package imports its own peers, and gets neither modules nor an API from Pi.
	OwnModules bool
	// Framework is the peer that such a package has. Keyword tells it from one for another host with that framework.
	Framework, Keyword string
	// Mount is the global symbol under which the probe offers to mount it.
	Mount string
	// Note is what a report says of every such package.
	Note string
}

// The profiles. Node, the zero value, is also that of a package that Pi itself loads.
var (
	Node   = Profile{}
	Bun    = Profile{Executable: true, VirtualRoot: "/$bunfs/", RunsTypeScript: true}
	Cordis = Profile{
		MountedBy: "Pi Harness", OwnModules: true, Framework: "@deepseek-ai/cordis", Keyword: "pi-harness-plugin", Mount: "piverify.cordis",
		Note: "This Cordis plugin was mounted in the real Cordis inside Pi. Pi Harness's services were stand-ins, and its use of Pi's API was not checked.",
	}

	otherHosts = []Profile{Cordis}
)

// Folders are those in which Pi finds the resources of a package with no "pi" object.
var Folders = []string{"extensions", "skills", "prompts", "themes"}

// OfPi returns the profile of a Pi that is started by the Node at that path, or with "" by itself.
// It holds for how Pi is started. A shell wrapper is started as the binary is, so only OfEngine knows what runs the code.
func OfPi(node string) Profile {
	if node == "" {
		return Bun
	}
	return Node
}

// OfEngine returns the profile of a running Pi that gives this version of Bun, or "".
func OfEngine(bun string) Profile {
	if bun != "" {
		return Bun
	}
	return Node
}

// OfPackage returns the profile under which a package with these files is verified.
func OfPackage(manifest []byte, files []string) Profile {
	inPisFolder := func(file string) bool {
		folder, _, _ := strings.Cut(file, "/")
		return slices.Contains(Folders, folder)
	}
	for _, p := range otherHosts {
		mayBeFor := p.frameworkRange(manifest) != "" && !gjson.GetBytes(manifest, "pi").Exists()
		if mayBeFor && (p.isNamedIn(manifest) || !slices.ContainsFunc(files, inPisFolder)) {
			return p
		}
	}
	return Node
}

// Declared reports whether a manifest says that its package is for Pi, or for one of the other hosts.
func Declared(manifest []byte) bool {
	return gjson.GetBytes(manifest, "pi").Exists() || slices.ContainsFunc(otherHosts, func(p Profile) bool { return p.isNamedIn(manifest) })
}

// IsPisOwnFolder reports whether dir, whose package.json has that name, holds Pi's executable and so no package.
func IsPisOwnFolder(name, dir string) bool {
	return strings.HasSuffix(name, "/pi-coding-agent") && (fsx.Exists(filepath.Join(dir, "pi")) || fsx.Exists(filepath.Join(dir, "pi.exe")))
}

// LoadedByPi reports whether Pi installs the package, and finds its resources.
func (p Profile) LoadedByPi() bool { return p.MountedBy == "" }

// IsVirtual reports whether a path exists only inside Pi's executable.
func (p Profile) IsVirtual(path string) bool {
	return p.VirtualRoot != "" && strings.HasPrefix(path, p.VirtualRoot)
}

// Peers returns what must be installed with a package even where it calls that peer optional.
func (p Profile) Peers(manifest []byte) []string {
	return []string{p.Framework + "@" + p.frameworkRange(manifest)}
}

// Extension returns the code of the Pi extension that has the probe mount a package with a config, which is a JSON value.
func (p Profile) Extension(name string, config any) string {
	plugin := jsonx.String(map[string]any{"name": name, "config": config})
	return fmt.Sprintf("export default (pi) => globalThis[Symbol.for(%q)]?.(pi, __filename, %s);\n", p.Mount, plugin)
}

func (p Profile) frameworkRange(manifest []byte) string {
	return gjson.GetBytes(manifest, "peerDependencies").Map()[p.Framework].Str
}

func (p Profile) isNamedIn(manifest []byte) bool {
	keywords := gjson.GetBytes(manifest, "keywords").Array()
	return p.frameworkRange(manifest) != "" && slices.ContainsFunc(keywords, func(k gjson.Result) bool { return k.Str == p.Keyword })
}
