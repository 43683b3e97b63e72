package smoke

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/scenario/match"
)

// maxFile is how much of a file is read, in bytes.
const maxFile = 16 << 20

// files returns the content of the file with that name or else of those that it
// matches as a glob. With no name it returns the project's paths.
func (p *Player) files(name string) (found []match.Item) {
	// A file that cannot be read is one that is not there.
	_ = p.within(p.path(name), func(root *os.Root, relative string) error {
		if name == "" {
			found = match.TextItems(paths(root.FS())...)
			return nil
		}
		names := []string{relative}
		if _, err := root.Lstat(relative); err != nil {
			names, _ = doublestar.Glob(root.FS(), filepath.ToSlash(relative), doublestar.WithNoFollow())
		}
		for _, name := range names {
			if content, err := readFile(root, name); err == nil {
				found = append(found, match.RecordItem(withJSON(map[string]any{}, content), string(content)))
			}
		}
		return nil
	})
	return found
}

func paths(dir fs.FS) []string {
	var names []string
	_ = fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names
}

// readFile reads a folder as the list of its files, and never opens a pipe, which could block.
func readFile(root *os.Root, name string) ([]byte, error) {
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		dir, err := fs.Sub(root.FS(), filepath.ToSlash(name))
		if err != nil {
			return nil, err
		}
		return []byte(strings.Join(paths(dir), "\n")), nil
	}
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFile))
}
