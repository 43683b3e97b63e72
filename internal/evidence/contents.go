package evidence

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// ManifestFile is the path of a package's manifest.
const ManifestFile = "package.json"

// Contents are what can be known of a package with no Pi. The zero value stands for no tarball.
type Contents struct {
	Manifest  Manifest
	Integrity string
	Size      int64
	// FromGit says that users install a commit, and not a tarball.
	FromGit bool
	// Profile is that of the package's host. It is zero for a package that Pi itself loads.
	Profile host.Profile
	// Publishing says that it was packed from its own prepublishOnly script. PackCommand is the config's, if that ran.
	Publishing  bool
	PackCommand string
	// Files are sorted.
	Files []string
	// Text has the start of each shipped file of code or prose, as UTF-8.
	Text map[string]string
	// Encodings names the encoding of each of those that is not plain UTF-8.
	Encodings map[string]Encoding
	Layout    Layout
	Secrets   []Secret
	// Checkout lists the folder that was packed, but for node_modules. It is nil for a ready tarball.
	Checkout Tree
}

// An Encoding is a way to store text that Pi may misread.
type Encoding string

// The encodings.
const (
	MarkedUTF8 Encoding = "UTF-8 with a byte order mark"
	UTF16      Encoding = "UTF-16"
)

// A Secret is the first credential in a shipped file.
type Secret struct {
	// What names it, as in "a GitHub token". Masked stands in for the text of its line.
	File, What, Masked string
	Line               int
	Doubtful           bool
	// Values are all the credentials in the file.
	Values []string
}

// SecretValues returns what must be hidden wherever the package is quoted.
func (c *Contents) SecretValues() []string {
	var values []string
	for _, secret := range c.Secrets {
		values = append(values, secret.Values...)
	}
	return values
}

// Ships reports whether the tarball has this file.
func (c *Contents) Ships(file string) bool {
	_, found := slices.BinarySearch(c.Files, file)
	return found
}

// ShipsAny reports whether the tarball has this file, or a file in this folder.
func (c *Contents) ShipsAny(name string) bool {
	i, _ := slices.BinarySearch(c.Files, name+"/")
	return name == "." || c.Ships(name) || i < len(c.Files) && Below(name, c.Files[i])
}

// BuildsOnInstall reports whether an install may have files that the tarball lacks.
func (c *Contents) BuildsOnInstall() bool {
	scripts := c.Manifest.Table("scripts")
	return scripts["preinstall"]+scripts["install"]+scripts["postinstall"] != "" || c.FromGit && scripts["prepare"] != ""
}

// ManifestLine finds a value in the package.json that the author sees: pnpm, yarn and bun pack a rewritten one.
func (p *Package) ManifestLine(keys ...string) int {
	return jsonx.Line([]byte(p.Source(ManifestFile)), keys...)
}

// SourceLine returns a line of the author's file, or else of the packed one, or "".
func (p *Package) SourceLine(file string, number int) string {
	if lines := strings.Split(p.Source(file), "\n"); number >= 1 && number <= len(lines) {
		return strings.TrimSuffix(lines[number-1], "\r")
	}
	return ""
}

// Source returns the text of the author's file, or else of the packed one, or "".
func (p *Package) Source(file string) string {
	if text, found := p.Authored[file]; found {
		return text
	}
	return p.Text[file]
}

// A Manifest is the text of a packed package.json.
type Manifest string

// Get returns the value at a gjson path.
func (m Manifest) Get(path string) gjson.Result { return gjson.Get(string(m), path) }

// Table returns a field such as "scripts" or "dependencies".
func (m Manifest) Table(field string) map[string]string {
	table := map[string]string{}
	for key, value := range m.Get(field).Map() {
		table[key] = value.Str
	}
	return table
}

// A Tree lists files and folders by their paths.
type Tree map[string]Node

// A Node is a file or a folder. A Link is described by what it leads to.
type Node struct {
	Folder, Empty, Link bool `json:",omitempty"`
}

// Has reports whether the tree has a file or folder.
func (t Tree) Has(name string) bool {
	_, found := t[path.Clean(name)]
	return found
}

// Glob returns the paths that a clean path or glob names, sorted.
func (t Tree) Glob(glob string) []string {
	if !isGlob(glob) && t.Has(glob) {
		return []string{glob}
	}
	base, _ := doublestar.SplitPattern(glob)
	var matches []string
	for name := range t {
		if Below(base, name) && isGlob(glob) && doublestar.MatchUnvalidated(glob, name) {
			matches = append(matches, name)
		}
	}
	slices.Sort(matches)
	return matches
}

// Below reports whether a file is inside a folder of the package.
func Below(folder, file string) bool {
	return folder == "." || len(file) > len(folder) && file[len(folder)] == '/' && strings.HasPrefix(file, folder)
}

// Inside reports whether a relative path stays in the package.
func Inside(name string) bool {
	name = path.Clean(name)
	return name != ".." && !strings.HasPrefix(name, "../") && !path.IsAbs(name)
}

// List joins names for a message, and keeps it short.
func List(names []string) string {
	const limit = 12
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > limit:
		return strings.Join(names[:limit], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}

// FirstLine returns the first line of a text that is not blank.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
