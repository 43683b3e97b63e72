package inspect

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

const manifestFile = "package.json"

// ships reports whether the tarball has this file.
func (p Package) ships(file string) bool {
	_, found := slices.BinarySearch(p.Tarball.Files, file)
	return found
}

// shipsAny reports whether the tarball has this file, or a file in this folder.
func (p Package) shipsAny(name string) bool {
	files := p.Tarball.Files
	i, _ := slices.BinarySearch(files, name+"/")
	return name == "." || p.ships(name) || i < len(files) && below(name, files[i])
}

// below reports whether a file is inside a folder of the package.
func below(folder, file string) bool {
	return folder == "." || strings.HasPrefix(file, folder+"/")
}

// inside reports whether a relative path stays in the package.
func inside(name string) bool {
	name = path.Clean(name)
	return name != ".." && !strings.HasPrefix(name, "../") && !path.IsAbs(name)
}

func (p Package) inCheckout(name string) bool {
	return p.Checkout != "" && fsx.Exists(filepath.Join(p.Checkout, name))
}

// maxText bounds what is read of a file to explain or place a finding.
const maxText = 1 << 20

// text returns the start of a shipped file, or "" if there is none.
func (p Package) text(file string) string {
	if !p.ships(file) {
		return ""
	}
	f, err := os.Open(filepath.Join(p.Tarball.Dir, file))
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, maxText))
	return string(data)
}

// lineOf returns the line of a shipped file where a pattern first matches, or 0.
func (p Package) lineOf(file string, pattern *regexp.Regexp) int {
	text := p.text(file)
	if match := pattern.FindStringIndex(text); match != nil {
		return 1 + strings.Count(text[:match[1]], "\n")
	}
	return 0
}

// line returns a line of a shipped file, or "".
func (p Package) line(file string, number int) string {
	if lines := strings.Split(p.text(file), "\n"); number >= 1 && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

// spelling returns a file or folder as the tarball spells it, whatever its letter case, or "".
func (p Package) spelling(name string) string {
	for _, file := range p.Tarball.Files {
		if len(file) >= len(name) && strings.EqualFold(file[:len(name)], name) && (len(file) == len(name) || file[len(name)] == '/') {
			return file[:len(name)]
		}
	}
	return ""
}

// whyAbsent explains a path that the tarball lacks. The cause completes a sentence about it.
func (p Package) whyAbsent(name string) (cause, fix string) {
	if shipped := p.spelling(name); shipped != "" {
		return "is spelt " + shipped + " in the tarball, and letter case matters on Linux", "write it as " + shipped + "."
	}
	switch {
	case p.inCheckout(name) && p.Tarball.Commit != "":
		return "is in the checkout but not committed", "commit " + name + "."
	case p.inCheckout(name) && p.isLink(name):
		return "is a symbolic link in the checkout, and npm packs no links", "replace the link with a copy, or copy it in a prepack script."
	case p.inCheckout(name) && p.isEmptyFolder(name):
		return "is an empty folder, which npm does not pack", "put its files in " + name + ", or stop naming it."
	case p.inCheckout(name):
		return "is in the checkout but not in the tarball",
			"add " + name + ` to "files" in package.json, and check that no .npmignore or .gitignore leaves it out.`
	case p.buildsOnPublish():
		return "is not in the tarball; the package builds in prepublishOnly, which packing does not run",
			"move the build to a prepack script, or build before you run piverify."
	}
	return "is not in the tarball", "correct the path, or build the file in a prepack script."
}

var buildCommand = regexp.MustCompile(`(?i)build|compile|bundle|generate|tsc|tsup|tsdown|rollup|vite\b|webpack|babel|swc|\bmake\b|\bcp\b|\bnode\b`)

func (p Package) buildsOnPublish() bool {
	return p.Checkout != "" && buildCommand.MatchString(p.Tarball.Manifest.Scripts["prepublishOnly"])
}

// buildsOnInstall reports whether an install may have files that the tarball lacks.
func (p Package) buildsOnInstall() bool {
	scripts := p.Tarball.Manifest.Scripts
	return scripts["preinstall"]+scripts["install"]+scripts["postinstall"] != "" || p.Tarball.Commit != "" && scripts["prepare"] != ""
}

func (p Package) isLink(name string) bool {
	for ; name != "." && inside(name); name = path.Dir(name) {
		if _, err := os.Readlink(filepath.Join(p.Checkout, name)); err == nil {
			return true
		}
	}
	return false
}

func (p Package) isEmptyFolder(name string) bool {
	entries, err := os.ReadDir(filepath.Join(p.Checkout, name))
	return err == nil && len(entries) == 0
}

// incidental matches the files that are shipped as samples or tests rather than to be used.
var incidental = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|tests?|__tests__|__mocks__|specs?|fixtures?|__fixtures__|testdata|examples?|samples?|docs?)/|\.(test|spec|d)\.[cm]?[jt]sx?$`)

// list joins names for a message, and keeps it short.
func list(names []string) string {
	const limit = 12
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > limit:
		return strings.Join(names[:limit], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
