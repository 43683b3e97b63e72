package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/otiai10/copy"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// add puts an install into the Home, and returns the HOME that it now lies in. What
// install scripts wrote to their HOME is copied; the installed packages are linked,
// which keeps their real paths and so the transpile cache.
func (h *Home) add(install *Install, alone bool) (source string, err error) {
	source = install.home
	if install.unshared && !alone {
		source = filepath.Join(h.root, "i-"+digest(install.Name), "home")
		if err := clone(install.home, source, nil); err != nil {
			return "", err
		}
	}
	if !install.unshared {
		h.Write = append(h.Write, install.home)
	}
	switch {
	case !alone: // several packages cannot each own the whole store
		return source, errors.Join(clone(source, h.Dir, storeDirs), link(source, h.Dir, install.place()))
	case install.unshared:
		return source, clone(source, h.Dir, nil)
	}
	return source, errors.Join(clone(source, h.Dir, storeDirs), link(source, h.Dir, storeDirs...))
}

// link makes those of the places that exist below from appear below to.
func link(from, to string, places ...string) error {
	for _, place := range places {
		target, name := filepath.Join(from, place), filepath.Join(to, place)
		if !fsx.Exists(target) {
			continue
		}
		if err := fsx.LinkOrCopy(target, name); err != nil {
			return err
		}
	}
	return nil
}

func clone(from, to string, skip []string) error {
	return copy.Copy(from, to, copy.Options{
		OnSymlink: func(string) copy.SymlinkAction { return copy.Shallow },
		Skip: func(info os.FileInfo, path, _ string) (bool, error) {
			special := info.Mode()&(os.ModeSocket|os.ModeNamedPipe|os.ModeDevice) != 0
			return special || slices.ContainsFunc(skip, func(place string) bool { return path == filepath.Join(from, place) }), nil
		},
	})
}

// Configure sets keys in a JSON file of Pi's folder, such as settings.json. It
// keeps the file's other keys, at every depth.
func (h *Home) Configure(name string, values map[string]any) error {
	return h.editJSON(name, func(doc map[string]any) { merge(doc, values, true) })
}

// Default is Configure for the keys that the file does not have yet.
func (h *Home) Default(name string, values map[string]any) error {
	return h.editJSON(name, func(doc map[string]any) { merge(doc, values, false) })
}

func (h *Home) editJSON(name string, edit func(doc map[string]any)) error {
	// The package may have put links in its HOME, and piverify is not confined.
	root, err := os.OpenRoot(h.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	path, _ := filepath.Rel(h.Dir, filepath.Join(h.AgentDir, name))
	doc := map[string]any{}
	if data, err := root.ReadFile(path); err == nil {
		if err := json.Unmarshal(fsx.Text(data), &doc); err != nil || doc == nil {
			return fmt.Errorf("~/%s in the sandbox is not a JSON object", filepath.ToSlash(path))
		}
	}
	edit(doc)
	data, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	return root.WriteFile(path, data, 0o600)
}

func merge(into, values map[string]any, replace bool) {
	for key, value := range values {
		old, exists := into[key]
		oldObject, wasObject := old.(map[string]any)
		if newObject, isObject := value.(map[string]any); wasObject && isObject {
			merge(oldObject, newObject, replace)
		} else if replace || !exists {
			into[key] = value
		}
	}
}
