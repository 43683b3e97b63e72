package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// The places in a HOME.
const (
	agentDir  = ".pi/agent"
	prefixDir = ".npm-global"
	// hoistedDir holds packages and their dependencies side by side.
	hoistedDir = agentDir + "/npm/node_modules"
)

// storeDirs are the folders of a HOME into which some Pi version installs packages.
var storeDirs = []string{agentDir + "/npm", agentDir + "/git", prefixDir}

// gitHost stands for the author's Git host. Git is told to read it from a local repository.
const gitHost = "piverify.invalid"

// A Source is a package to install.
type Source struct {
	Name string
	// Tarball is served from a registry on loopback and installed by Name, unless Repository is set.
	Tarball string
	// Repository is a local Git repository, whose Commit is installed as from a Git host.
	Repository, Commit string
}

// A Registry is the user's access to npm. The logins and the cache stay with piverify, which fetches for the install.
type Registry struct {
	Npmrc []byte
	// Env holds entries such as the proxy; Read, files such as the CA's.
	Env, Read []string
	CacheDir  string
	Offline   bool
}

// InstallOptions say how to install.
type InstallOptions struct {
	Runtime  Runtime
	Registry Registry
	// Way names the install's folder. Installs of one package in one slot need different ways.
	Way     string
	Timeout time.Duration
	// Unpublished lists further tarballs that the registry is to have, for the package's dependencies.
	Unpublished []string
	// NoScripts runs no install script, as npm does from version 12.
	NoScripts bool
	// Plugin is set for a package that another host than Pi installs and loads.
	Plugin *Plugin

	// servers are those that the user's own npm settings name. withAgent lends the install the user's SSH agent.
	servers   []string
	withAgent bool
}

// A Plugin is installed by npm, with its peers. Pi loads only an extension that stands in for its host.
type Plugin struct {
	// Peers are further specs to install.
	Peers []string
	// Extension is that extension's code.
	Extension string
}

// An Install is a package as `pi install` left it, and the Pi to run it with.
type Install struct {
	Runtime Runtime
	// Name and Dir are the package's name and real folder. Both are empty when there is no package.
	Name, Dir string
	// Scripts and Links are what npm 12 refuses in the package and in those that it depends on.
	Scripts []Script
	Links   []Link

	slot *Slot
	home string // the HOME into which it was installed
	// source and options are what it was installed from and with.
	source  Source
	options InstallOptions
	// state is the fingerprint of home just after the install.
	state string
	// unshared says that each Home gets a copy rather than a link.
	unshared bool
}

// Empty returns an install of no package.
func (s *Slot) Empty(runtime Runtime) *Install {
	return &Install{Runtime: runtime, slot: s}
}

// Install runs Pi's own `pi install`. When that fails through the package's
// fault, the result is a finding and no install.
func (s *Slot) Install(ctx context.Context, source Source, options InstallOptions) (*Install, *report.Finding, error) {
	install := s.newInstall(source, options)
	dir := filepath.Dir(install.home)
	if err := fsx.RemoveAll(dir); err != nil {
		return nil, nil, err
	}
	output, finding, err := install.runInstaller(ctx, dir, "install", source.spec())
	if finding != nil || err != nil {
		return nil, finding, err
	}
	if err := install.locate(); err != nil {
		return nil, nil, err
	}
	install.survey(output)
	install.state = fingerprint(install.home)
	return install, nil, nil
}

func (s *Slot) newInstall(source Source, options InstallOptions) *Install {
	home := s.run("i-"+digest(source.Name, options.Way), "home")
	return &Install{Runtime: options.Runtime, Name: source.Name, slot: s, home: home, source: source, options: options}
}

func (s Source) gitURL() string { return "https://" + gitHost + "/author/package" }

func (s Source) spec() string {
	if s.Repository != "" {
		return "git:" + s.gitURL() + "@" + s.Commit
	}
	return "npm:" + s.Name
}

// locate finds where this Pi put the package.
func (i *Install) locate() error {
	source := i.source
	places := []string{hoistedDir + "/" + source.Name, prefixDir + "/" + globalModules + "/" + source.Name}
	if source.Repository != "" {
		places = []string{agentDir + "/git/" + gitHost + "/author/package"}
	}
	for _, place := range places {
		if dir := filepath.Join(i.home, place); fsx.Exists(dir) {
			i.Dir = dir
			return nil
		}
	}
	return fmt.Errorf("Pi %s installed %s in a place that piverify does not know\n  fix: upgrade piverify", i.Runtime.Version, source.Name) //nolint:staticcheck // Pi is a name
}

// place returns the package's folder relative to its HOME.
func (i *Install) place() string { return strings.TrimPrefix(i.Dir, i.home+string(filepath.Separator)) }

// For returns the same install, to be run by another Pi that installs the same way.
func (i *Install) For(runtime Runtime) *Install {
	other := *i
	other.Runtime = runtime
	return &other
}

func (s *Slot) readableWith(runtime Runtime) []string {
	readable := slices.Concat(s.readable, runtime.Read, sharedLibraries(runtime.Node), []string{runtime.Entry, runtime.Node, runtime.CompileCache(), s.run("tools")})
	for _, tree := range homebrewTrees(runtime.Node) {
		readable = append(readable, carve(tree, s.hidden)...)
	}
	return readable
}

// compileCache is shared by all packages only where none of them can write to it.
func (s *Slot) compileCache(runtime Runtime) string {
	if runtime.Protection.Confines() && runtime.DataDir != "" {
		return runtime.CompileCache()
	}
	return s.cache("node")
}

func makeDirs(dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}
