package installed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// An item is one thing that the user's Pi loads: a package, a loose extension, or a scope's other resources.
type item struct {
	// source is what the settings call it, or its path.
	source string
	// dir is the folder that it is copied from. If loose is set, only what that leads to is copied.
	dir string
	// loose has paths in dir, by kind of resource.
	loose map[string][]string
	// filters are those of the settings, by kind of resource.
	filters map[string][]string
	// published is its name on npm, and cloned says that it is from Git.
	published string
	cloned    bool
	// trouble says why it cannot be copied.
	trouble error
}

// A scope is Pi's own folder, or the .pi of a project.
type scope struct {
	dir      string
	settings gjson.Result
}

// agentDir returns the folder of the user's Pi.
func agentDir() string {
	if dir := os.Getenv("PI_CODING_AGENT_DIR"); dir != "" {
		return scope{dir: "."}.resolve(dir)
	}
	return scope{}.resolve("~/.pi/agent")
}

func readScope(dir string) (scope, error) {
	file := filepath.Join(dir, "settings.json")
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return scope{}, &report.InputError{File: file, Message: "cannot read Pi's settings: " + errors.Unwrap(err).Error(), Fix: "check the file's permissions."}
	}
	text := strings.TrimSpace(string(fsx.Text(data)))
	if text != "" && !gjson.Valid(text) {
		return scope{}, &report.InputError{File: file, Message: "Pi's settings are not valid JSON", Fix: "correct the file; Pi cannot read it either."}
	}
	return scope{dir, gjson.Parse(text)}, nil
}

// resolve returns a path of the settings as Pi reads it.
func (s scope) resolve(path string) string {
	path = strings.TrimSpace(path)
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		path = filepath.Join(home, path[1:])
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	return fsx.Real(path)
}

// itemsOf lists what the scopes load. An item of an earlier scope takes the place of the same one in a later.
func itemsOf(ctx context.Context, scopes ...scope) (items []item) {
	for _, s := range scopes {
		for _, it := range slices.Concat(s.packages(ctx), s.extensions(), s.otherResources()) {
			isSame := func(other item) bool {
				return it.published != "" && it.published == other.published || it.dir == other.dir && fmt.Sprint(it.loose) == fmt.Sprint(other.loose)
			}
			if !slices.ContainsFunc(items, isSame) {
				items = append(items, it)
			}
		}
	}
	return items
}

func (s scope) packages(ctx context.Context) (items []item) {
	for _, entry := range s.settings.Get("packages").Array() {
		if entry.Get("autoload").Type == gjson.False {
			continue // It only adjusts the entry of another scope.
		}
		source := entry.Str
		if entry.IsObject() {
			source = entry.Get("source").Str
		}
		it := s.locate(ctx, strings.TrimSpace(source))
		it.filters = map[string][]string{}
		for _, kind := range evidence.ResourceKinds {
			if patterns := entry.Get(kind); patterns.IsArray() {
				it.filters[kind] = texts(patterns)
			}
		}
		if source != "" && (len(it.filters) < len(evidence.ResourceKinds) || slices.ContainsFunc(evidence.ResourceKinds, it.hasFilter)) {
			items = append(items, it)
		}
	}
	return items
}

func (it item) hasFilter(kind string) bool { return len(it.filters[kind]) > 0 }

func texts(list gjson.Result) []string { return slicex.Map(list.Array(), gjson.Result.String) }

// extensions lists those in the scope's folder and those that its settings name, but for the ones that they turn off.
func (s scope) extensions() (items []item) {
	entries := texts(s.settings.Get(evidence.Extensions))
	paths := []string{filepath.Join(s.dir, evidence.Extensions)}
	for _, entry := range slicex.Filter(entries, func(entry string) bool { return !isOverride(entry) }) {
		matches, _ := filepath.Glob(s.resolve(entry)) // Pi too ignores what does not exist.
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		for _, entry := range extensionsAt(path) {
			if rel, _ := filepath.Rel(s.dir, entry); isEnabled(entries, filepath.ToSlash(rel)) && isEnabled(entries, filepath.ToSlash(entry)) {
				items = append(items, extensionItem(path, entry))
			}
		}
	}
	return items
}

func isOverride(entry string) bool { return strings.IndexAny(entry, "!+-") == 0 }

// isEnabled applies the entries of the settings that begin with !, + or - to a file.
func isEnabled(entries []string, file string) bool {
	overrides := slicex.Map(slicex.Filter(entries, isOverride), func(text string) evidence.Entry { return evidence.Entry{Text: text} })
	_, excluded := evidence.Layout{Filters: map[string][]evidence.Entry{evidence.Extensions: overrides}}.Exclusion(evidence.Extensions, file)
	return !excluded
}

// extensionsAt returns the files that Pi takes for extensions at a path. A folder with a manifest stands for those that this lists.
func extensionsAt(path string) (found []string) {
	if entry := entryOf(path); entry != "" {
		return []string{entry}
	}
	children, _ := os.ReadDir(path) // A scope need not have the folder.
	for _, child := range children {
		if entry := entryOf(filepath.Join(path, child.Name())); entry != "" && child.Name()[0] != '.' && child.Name() != "node_modules" {
			found = append(found, entry)
		}
	}
	return found
}

// entryOf returns "" for a path that is no extension.
func entryOf(path string) string {
	if fsx.IsFile(path) && slices.Contains([]string{".ts", ".js"}, filepath.Ext(path)) || len(manifestIn(path).Get("pi.extensions").Array()) > 0 {
		return path
	}
	return slicex.First([]string{filepath.Join(path, "index.ts"), filepath.Join(path, "index.js")}, fsx.IsFile)
}

// extensionItem is for an entry that was found at root. It may import any file below root, or beside it if that is a link.
func extensionItem(root, entry string) item {
	it, target := item{source: entry, dir: fsx.Real(root)}, fsx.Real(entry)
	if !fsx.IsFile(target) {
		it.dir = target
		return it
	}
	if it.dir == target || !fsx.Within(it.dir, target) {
		it.dir = filepath.Dir(target)
	}
	rel, _ := filepath.Rel(it.dir, target)
	it.loose = map[string][]string{evidence.Extensions: {filepath.ToSlash(rel)}}
	return it
}

// otherResources has one item for the skills, prompts and themes in the scope's folder, if there are any.
func (s scope) otherResources() []item {
	it := item{source: s.dir, dir: s.dir, loose: map[string][]string{}}
	for _, kind := range evidence.ResourceKinds {
		if children, _ := os.ReadDir(filepath.Join(s.dir, kind)); kind != evidence.Extensions && len(children) > 0 {
			it.loose[kind] = []string{kind}
		}
	}
	if len(it.loose) == 0 {
		return nil
	}
	return []item{it}
}

// manifestIn returns "" for a folder with no package.json.
func manifestIn(dir string) evidence.Manifest {
	data, _ := os.ReadFile(filepath.Join(dir, evidence.ManifestFile))
	return evidence.Manifest(fsx.Text(data))
}
