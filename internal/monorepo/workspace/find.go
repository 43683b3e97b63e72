package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// scanDepth reaches packages/@scope/name.
const scanDepth = 3

// declaredMembers returns the package folders that root's workspace globs
// match, and whether it has any such globs.
func declaredMembers(root string) (dirs []string, declared bool, err error) {
	globs, file, err := workspaceGlobs(root)
	if err != nil {
		return nil, false, err
	}
	for _, glob := range globs {
		pattern, negated := strings.CutPrefix(glob, "!")
		pattern = cleanGlob(pattern)
		if !doublestar.ValidatePattern(pattern) {
			return nil, false, &report.InputError{File: file, Message: "the workspace glob " + glob + " is malformed", Fix: "close its brackets and braces."}
		}
		if negated {
			dirs = slices.DeleteFunc(dirs, func(dir string) bool { return doublestar.MatchUnvalidated(pattern, below(root, dir)) })
		} else {
			dirs = append(dirs, expand(root, pattern)...)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), len(globs) > 0, nil
}

// workspaceGlobs reads pnpm's file, or else the field that npm, Yarn and bun share.
func workspaceGlobs(root string) (globs []string, file string, err error) {
	file = filepath.Join(root, "pnpm-workspace.yaml")
	if globs, err = pnpmGlobs(file); len(globs) > 0 || err != nil {
		return globs, file, err
	}
	if manifest, _, _ := pack.ReadManifest(root); manifest != nil {
		field := gjson.GetBytes(manifest.Raw, "workspaces")
		if field.IsObject() {
			field = field.Get("packages")
		}
		for _, glob := range field.Array() {
			globs = append(globs, glob.String())
		}
	}
	return globs, filepath.Join(root, "package.json"), nil
}

func pnpmGlobs(file string) ([]string, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var content struct {
		Packages []string `yaml:"packages"`
	}
	if err := yaml.Unmarshal(fsx.Text(data), &content); err != nil {
		input := &report.InputError{File: file, Message: err.Error(), Fix: "make `packages` a list of quoted globs, as pnpm expects."}
		var placed yaml.Error
		if errors.As(err, &placed) && placed.GetToken() != nil {
			input.Line, input.Message = placed.GetToken().Position.Line, placed.GetMessage()
		}
		return nil, input
	}
	// pnpm applies exclusions wherever they stand in the list.
	var included, excluded []string
	for _, glob := range content.Packages {
		if strings.HasPrefix(glob, "!") {
			excluded = append(excluded, glob)
		} else {
			included = append(included, glob)
		}
	}
	return append(included, excluded...), nil
}

func cleanGlob(glob string) string {
	return path.Clean(strings.TrimLeft(strings.ReplaceAll(glob, `\`, "/"), "/"))
}

// expand returns the package folders that match a glob.
func expand(root, pattern string) []string {
	base, rest := doublestar.SplitPattern(pattern + "/package.json")
	start := filepath.Join(root, filepath.FromSlash(base))
	var options []doublestar.GlobOption
	if strings.Contains(rest, "**") {
		options = append(options, doublestar.WithNoFollow())
	}
	files, _ := doublestar.Glob(sourceTree{os.DirFS(start)}, rest, options...)
	dirs := make([]string, len(files))
	for i, file := range files {
		dirs[i] = filepath.Join(start, filepath.FromSlash(path.Dir(file)))
	}
	return dirs
}

// sourceTree hides from wildcards what package managers hide: installed packages and dot folders.
type sourceTree struct{ fs.FS }

func (t sourceTree) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(t.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")
	}), err
}

// scan finds the packages a few levels below root. It does not look inside a
// package, in build output, or in another repository.
func scan(root string) []string {
	var dirs []string
	_ = fs.WalkDir(sourceTree{os.DirFS(root)}, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || !entry.IsDir() {
			return nil //nolint:nilerr // An unreadable folder holds nothing that could be packed.
		}
		dir := filepath.Join(root, filepath.FromSlash(name))
		switch {
		case slices.Contains([]string{"dist", "build", "coverage", "vendor"}, entry.Name()) && path.Base(path.Dir(name)) != "packages":
		case hasManifest(dir):
			dirs = append(dirs, dir)
		case strings.Count(name, "/")+1 < scanDepth && !isRepository(dir):
			return nil
		}
		return fs.SkipDir
	})
	return dirs
}
