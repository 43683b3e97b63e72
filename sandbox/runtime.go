package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/launcher"
)

// A Runtime is one Pi and the Node that runs it.
type Runtime struct {
	Version string
	// Entry is Pi's script, or its executable when Node is empty.
	Entry string
	Node  string
	NPM   string
	// PackageDir is the folder of Pi's own package.json, if it has one.
	PackageDir string
	// Read lists the trees of Pi, Node and npm.
	Read []string
	// DataDir is where facts about this Pi are kept between runs. With none, they are learnt anew each time.
	DataDir string
	// Transpiler names the version of Pi's TypeScript loader. Only Pis that agree on it share a cache.
	Transpiler string
	// Protection is what the self-test has left of this system's.
	Protection Protection
}

// Command returns the program and arguments that run this Pi with args.
func (r Runtime) Command(args ...string) (path string, all []string) {
	if r.Node == "" {
		return r.Entry, args
	}
	return r.Node, append([]string{r.Entry}, args...)
}

// CompileCache is the folder of Node's compile cache for this Pi, or "" if it has no DataDir. Packages can only read it.
func (r Runtime) CompileCache() string {
	if r.DataDir == "" {
		return ""
	}
	return filepath.Join(r.DataDir, "compile-cache")
}

func (r Runtime) words() []string {
	path, args := r.Command()
	return append([]string{path}, args...)
}

// toolsFor returns a folder for PATH that holds this Pi, Node and npm, and nothing else that lives beside them.
func (s *Slot) toolsFor(r Runtime) (string, error) {
	s.tools.Lock()
	defer s.tools.Unlock()
	dir := s.run("tools", digest(r.Entry, r.Node))
	if fsx.Exists(dir) {
		return dir, nil
	}
	err := launcher.Script(dir, "pi", r.words()...)
	npx := filepath.Join(filepath.Dir(r.NPM), strings.Replace(filepath.Base(r.NPM), "npm", "npx", 1))
	for name, program := range map[string]string{"node": r.Node, "npm": r.NPM, "npx": npx} {
		if fsx.Exists(program) {
			err = errors.Join(err, linkProgram(dir, name, program))
		}
	}
	if err != nil {
		return "", errors.Join(err, fsx.RemoveAll(dir))
	}
	return dir, nil
}

func linkProgram(dir, name, program string) error {
	if filepath.Ext(program) == ".exe" || filepath.Ext(program) == ".cmd" {
		return launcher.Link(dir, program)
	}
	return os.Symlink(program, filepath.Join(dir, name)) // a Node may have another name, such as node22
}
