package stub

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/launcher"
)

//go:embed program.mjs
var script []byte

// A Call is one run of a stub program.
type Call struct {
	Name string   `json:"name"`
	Args []string `json:"args"`
	Cwd  string   `json:"cwd"`
	// Stdin is only read for the programs that ask for that.
	Stdin string `json:"stdin,omitempty"`
}

// A Reply is what the program then does. It writes Files itself, with its caller's rights.
type Reply struct {
	Stdout string            `json:"stdout"`
	Stderr string            `json:"stderr"`
	Exit   int               `json:"exit"`
	Delay  time.Duration     `json:"delay"`
	Files  map[string]string `json:"files"`
}

// Programs writes a program of each name into dir, for the front of PATH. They
// run with the given Node, and work until the server is closed. The readers among them read their standard input.
func Programs(dir, node string, names, readers []string, answer func(Call) Reply) (*Server, error) {
	server, err := Serve(func(w http.ResponseWriter, _ *http.Request, body []byte) {
		var call Call
		if err := json.Unmarshal(body, &call); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(answer(call)) // the program may have been killed
	})
	if err != nil {
		return nil, err
	}
	settings, _ := json.Marshal(map[string]any{"url": server.URL, "readers": append([]string{}, readers...)})
	err = errors.Join(os.MkdirAll(scripts(dir), 0o755), os.WriteFile(filepath.Join(scripts(dir), "settings"), settings, 0o644))
	for _, name := range names {
		err = errors.Join(err, os.WriteFile(Script(dir, name), script, 0o644), launcher.Program(dir, name, node, Script(dir, name)))
	}
	if err != nil {
		server.Close()
		return nil, fmt.Errorf("writing stub programs: %w", err)
	}
	return server, nil
}

// Script returns the JavaScript file behind a program in dir.
func Script(dir, name string) string {
	return filepath.Join(scripts(dir), name+".mjs")
}

func scripts(dir string) string { return filepath.Join(dir, ".scripts") }

// Hide returns a PATH on which no program has one of the names. Each folder
// that has one is replaced by a folder under dir with links to all its others.
func Hide(dir, path string, names []string) (string, error) {
	hidden := func(entry os.DirEntry) bool {
		name := entry.Name()
		if runtime.GOOS == "windows" {
			name = strings.TrimSuffix(name, filepath.Ext(name))
			return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
		}
		return slices.Contains(names, name)
	}
	folders := filepath.SplitList(path)
	for i, folder := range folders {
		entries, _ := os.ReadDir(folder) // a folder that cannot be listed lends nothing
		if !slices.ContainsFunc(entries, hidden) {
			continue
		}
		folders[i] = filepath.Join(dir, strconv.Itoa(i))
		if err := mirror(folder, folders[i], slices.DeleteFunc(entries, hidden)); err != nil {
			return "", fmt.Errorf("hiding %s from PATH: %w", strings.Join(names, ", "), err)
		}
	}
	return strings.Join(folders, string(os.PathListSeparator)), nil
}

func mirror(from, to string, entries []os.DirEntry) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := launcher.Link(to, filepath.Join(from, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
