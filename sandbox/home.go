package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/fake/netguard"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// HomeOptions add to what the slot's options give a Home.
type HomeOptions struct {
	// With lists further packages to have installed. They must be for the same Pi.
	With []*Install
	// Env names further variables to pass through; Hosts, further hosts to allow, as in Options.
	Env, Hosts []string
	// Sealed withholds every grant, the slot's and the two above. Only then may the error be ErrCannotSeal.
	Sealed bool
}

// A Home is a fresh place for Pi to run in, with the package installed. Its processes cannot write outside it, reach
// a listener that is neither theirs nor granted nor named by Allow, or signal a process that is not one of them.
type Home struct {
	Runtime Runtime
	// Dir is HOME, AgentDir is Pi's folder in it, Project is the working folder and Temp is TMPDIR.
	Dir, AgentDir, Project, Temp string
	// Bin is an empty folder that comes first on PATH.
	Bin string
	// Private is an empty folder that processes can use and that is in none of the others.
	Private string
	// Package is the real folder of the package. Packages has that and the others' folders.
	Package  string
	Packages []string
	// PackageLink is the path by which Pi reaches Package.
	PackageLink string
	// Read and Write list what processes may use.
	Read, Write []string
	Seal        Seal
	// Sealed says that the Home has no grants.
	Sealed bool

	slot   *Slot
	root   string
	env    environ
	passed []string
	proxy  *netguard.Proxy
	// installs are the package and then the others. origins has the HOME that each lies in.
	installs []*Install
	origins  []string
	grants   netguard.Grants
	family   proc.Family

	mu sync.Mutex
	// listeners are those that Allow has named. log is the refusalLog, open for reading.
	listeners []netip.AddrPort
	log       *os.File

	// removed keeps a second Close from the next Home with this path.
	removed sync.Once
}

// NewHome makes a Home. The caller must close it.
func (i *Install) NewHome(options HomeOptions) (*Home, error) {
	s := i.slot
	root, err := s.newHomeDir()
	if err != nil {
		return nil, fmt.Errorf("cannot make a sandbox HOME: %w", err)
	}
	h := &Home{
		Runtime: i.Runtime, slot: s, root: root, Sealed: options.Sealed,
		Dir: filepath.Join(root, "home"), AgentDir: filepath.Join(root, "home", agentDir),
		Project: filepath.Join(root, "project"), Temp: s.short(filepath.Join(root, "tmp")),
		Bin: filepath.Join(root, "bin"), Private: filepath.Join(root, "private"),
		Read: s.readableWith(i.Runtime),
	}
	h.Write = append([]string{root, s.cache(), h.refusalLog()}, devices(i.Runtime.Protection)...)
	s.secrets.Add(valuesOf(options.Env)...)
	tools, err := s.toolsFor(i.Runtime)
	if err == nil {
		err = h.setUp(append([]*Install{i}, options.With...))
	}
	if err == nil {
		h.log, err = os.Create(h.refusalLog())
	}
	if err == nil {
		err = h.grant(options)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a sandbox HOME: %w", err)
	}
	h.env = s.baseEnv(h.passed, h.Dir, h.Temp, h.Bin, tools)
	if !options.Sealed {
		h.env.pass(options.Env) // unlike the slot's, these replace what the sandbox sets
	}
	h.env["NODE_COMPILE_CACHE"] = s.compileCache(i.Runtime)
	if err := errors.Join(h.seal(append([]*Install{i}, options.With...)), h.Allow(h.proxy.URL)); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// grant gives the Home the files, variables and hosts that the user allows, unless it is Sealed.
func (h *Home) grant(options HomeOptions) (err error) {
	if granted := h.slot.options; !h.Sealed {
		h.Read, h.passed = append(h.Read, granted.Read...), slices.Concat(granted.Env, options.Env)
		h.grants = slices.Concat(granted.Hosts, options.Hosts)
	}
	h.proxy, err = netguard.Start(h.grants, h.relays)
	return err
}

// newHomeDir takes the first free number. Some Pis cache a transpiled entry under
// its path through HOME, so the fewer paths there are, the more they find.
func (s *Slot) newHomeDir() (string, error) {
	for n := 1; ; n++ {
		dir := s.run("h" + strconv.Itoa(n))
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, os.ErrExist) {
			return dir, err
		}
	}
}

func (h *Home) setUp(installs []*Install) error {
	if err := errors.Join(makeDirs(h.AgentDir, h.Project, h.Temp, h.Bin, h.Private), makeOwnCopies(h.root)); err != nil {
		return err
	}
	h.lendTranspiled()
	installs = slices.DeleteFunc(installs, func(i *Install) bool { return i.Dir == "" })
	if len(installs) == 0 {
		return nil
	}
	origins := make([]string, len(installs))
	for n, install := range installs {
		var err error
		if origins[n], err = h.add(install, len(installs) == 1); err != nil {
			return err
		}
	}
	for n, install := range installs {
		if len(installs) > 1 {
			if err := h.hoist(install, origins[n]); err != nil {
				return err
			}
		}
		h.Packages = append(h.Packages, fsx.Real(filepath.Join(h.Dir, install.place())))
	}
	for n, dir := range h.Packages {
		if !fsx.Exists(filepath.Join(dir, "package.json")) && fsx.Exists(filepath.Join(installs[n].Dir, "package.json")) {
			return fmt.Errorf("%s did not arrive in %s\n  fix: set TMPDIR to a folder on another disk", installs[n].Name, dir)
		}
	}
	h.installs, h.origins = installs, origins
	h.Package, h.PackageLink = h.Packages[0], filepath.Join(h.Dir, installs[0].place())
	return h.list(installs)
}

// list tells Pi of the installs.
func (h *Home) list(installs []*Install) error {
	settings := map[string]any{}
	for _, install := range installs {
		key, entry := "packages", install.source.spec()
		if plugin := install.options.Plugin; plugin != nil {
			key, entry = "extensions", h.slot.run("tools", "plugin-"+digest(plugin.Extension)+".ts")
			if err := fsx.WriteFile(entry, []byte(plugin.Extension), 0o600); err != nil {
				return err
			}
		}
		listed, _ := settings[key].([]string)
		settings[key] = append(listed, entry)
	}
	return h.Configure("settings.json", settings)
}

// Environ returns the environment of a process in the Home.
func (h *Home) Environ() []string {
	const loopback = "localhost,127.0.0.1,::1"
	env := maps.Clone(h.env)
	env.add(
		"HTTP_PROXY="+h.proxy.URL, "HTTPS_PROXY="+h.proxy.URL, "NO_PROXY="+loopback,
		"http_proxy="+h.proxy.URL, "https_proxy="+h.proxy.URL, "no_proxy="+loopback,
		"NODE_USE_ENV_PROXY=1",
	)
	return env.list()
}

// MoveAgentDir moves Pi's folder within HOME. It is for a Home in which nothing has run yet, and that will get no upgrade.
func (h *Home) MoveAgentDir(dir string) error {
	if dir == h.AgentDir {
		return nil
	}
	if !fsx.Within(h.Dir, dir) {
		return errors.New("it is outside the scenario's HOME")
	}
	if err := errors.Join(makeDirs(filepath.Dir(dir)), os.Rename(h.AgentDir, dir)); err != nil {
		return err
	}
	moved := func(path string) string {
		return strings.Replace(path, h.AgentDir+string(filepath.Separator), dir+string(filepath.Separator), 1)
	}
	h.Package, h.Packages, h.PackageLink = moved(h.Package), slicex.Map(h.Packages, moved), moved(h.PackageLink)
	h.AgentDir = dir
	return nil
}

// Getenv returns a variable of the Home's environment.
func (h *Home) Getenv(name string) string { return h.env[name] }

// Setenv sets a variable for the processes started from now on.
func (h *Home) Setenv(name, value string) { h.env[name] = value }

// Redirect has the proxy send the requests for some hosts to a listener of piverify's. The function returns "" for any other host.
func (h *Home) Redirect(standIn func(host string) (address string)) { h.proxy.Redirect(standIn) }

// Refused returns the outside hosts that processes have tried to reach since the last call.
func (h *Home) Refused() []string { return h.proxy.Refused() }

// Mask hides passed-through values and registry credentials in text that will leave the sandbox.
func (h *Home) Mask(text string) string { return h.slot.secrets.Text(text) }

// Shared returns a folder with a stable path that processes can read and not change.
func (h *Home) Shared() string { return h.slot.run("tools") }

// Close removes the Home. If the slot is being kept, it returns instead the shell command that opens Pi there.
func (h *Home) Close() (open string) {
	h.proxy.Close()
	h.readLog(true)
	h.keepTranspiled()
	if !h.slot.options.Keep {
		h.removed.Do(func() { _ = fsx.RemoveAll(h.root) }) // the slot tries again
		return ""
	}
	env := maps.Clone(h.env)
	// Passed values stay off the disk, and without the mark no sweep ends the user's Pi.
	for _, name := range append(h.passed, "PIVERIFY_SANDBOX", "NODE_COMPILE_CACHE", "TERM") {
		delete(env, name)
	}
	open, err := writeOpener(h.root, h.Project, env, h.passed, h.Runtime.words())
	if err != nil {
		return ""
	}
	return open
}
