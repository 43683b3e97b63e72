package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
)

// An unseenFile is shipped and named like a resource, and Pi never found it.
type unseenFile struct {
	// root is the listed folder that holds it, or "".
	file, root string
}

// unseenFiles leaves out the files that the code imports and those that the author excludes.
func unseenFiles(r run, kind string) (unseen []unseenFile) {
	if entries, listed := r.Layout.Sources[kind]; listed && len(entries)+len(r.Layout.Filters[kind]) == 0 {
		return nil // An empty list says that none is meant.
	}
	for _, file := range r.Files {
		if !suffixes[kind].MatchString(file) || isDocument(file) || r.Imports.Files[file] || slices.Contains(r.Loaded.Found[kind], file) || r.Loaded.Has(kind, file) {
			continue
		}
		// The name of a skill's own folder says nothing about it.
		place := file
		if kind == evidence.Skills {
			place = path.Join(path.Dir(path.Dir(file)), path.Base(file))
		}
		if _, excluded := r.Layout.Exclusion(kind, file); !excluded && !incidental.MatchString(place) && !isUnderIgnoreFile(r.Package, file) {
			_, root := r.Layout.Source(kind, file)
			unseen = append(unseen, unseenFile{file, root})
		}
	}
	return unseen
}

func isUnderIgnoreFile(p *evidence.Package, file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		for _, name := range []string{".gitignore", ".ignore", ".fdignore"} {
			for line := range strings.Lines(p.Text[dir+"/"+name]) {
				if pattern := strings.Trim(line, "/ \r\n"); pattern != "" && (evidence.Entry{Text: dir + "/**/" + pattern}).Root(file) != "" {
					return true
				}
			}
		}
	}
	return false
}

var (
	defaultExport   = regexp.MustCompile(`export\s+default\b|\bas\s+default\b|module\.exports\s*=`)
	defaultFunction = regexp.MustCompile(`(export\s+default|module\.exports\s*=)\s*(async\s*)?(function\b|\()`)
	usesPi          = regexp.MustCompile(`\.register(Tool|Command|Flag|Shortcut|Provider)\b|\bpi\.on\(|\bExtensionAPI\b|default\s+(async\s+)?(function\s*\w*\s*)?\(\s*_?pi\b`)
	buildFolder     = regexp.MustCompile(`^(dist|build|out|lib|bundle)/.*js$`)
)

func looksLikeExtension(code string) bool {
	return defaultExport.MatchString(code) && usesPi.MatchString(code)
}

// isSkippedExtension reports whether a file in a listed folder is an extension that the package uses in no other way.
func isSkippedExtension(r run, f unseenFile) bool {
	code := r.Text[f.file]
	return (hasWrongType(f) && defaultFunction.MatchString(code) || looksLikeExtension(code)) &&
		!hasLoadedCopy(r, evidence.Extensions, f.file) && !codeMayRead(r, evidence.Extensions, f.file)
}

// hasWrongType reports whether Pi would have loaded the file, had it been a .ts or .js file.
func hasWrongType(f unseenFile) bool {
	return evidence.Scanned(f.root, f.file) && path.Ext(f.file) != ".ts" && path.Ext(f.file) != ".js"
}

// hidingIndex returns the index file that keeps Pi from looking at a file, or "".
func hidingIndex(r run, file string) string {
	for _, index := range r.Loaded.Found[evidence.Extensions] {
		if path.Base(stem(index)) == "index" && evidence.Below(path.Dir(index), file) {
			return index
		}
	}
	return ""
}

// hasLoadedCopy reports whether Pi loaded a built or copied version of the file.
func hasLoadedCopy(r run, kind, file string) bool {
	identity := func(file string) string {
		if name := path.Base(stem(file)); name != "SKILL" && name != "index" {
			return name
		}
		return path.Base(path.Dir(file))
	}
	return slices.ContainsFunc(r.Loaded.Of(kind), func(c evidence.Claim) bool {
		built := kind == evidence.Extensions && buildFolder.MatchString(c.File) && !buildFolder.MatchString(file)
		return built || identity(c.File) == identity(file)
	})
}

// codeMayRead reports whether the package's code names the file or a folder around it, and so may use it itself.
func codeMayRead(r run, kind, file string) bool {
	for _, asset := range r.Imports.Assets {
		if asset.Path == file || evidence.Below(asset.Path, file) && asset.Path != "." && (kind != evidence.Extensions || asset.Path != path.Dir(asset.File)) {
			return true
		}
	}
	name := path.Base(file)
	if name == "SKILL.md" || kind == evidence.Extensions {
		return false
	}
	quoted := regexp.MustCompile("[\"'`/]" + regexp.QuoteMeta(name) + "[\"'`]")
	for code := range r.Imports.Files {
		if strings.Contains(r.Text[code], name) && quoted.MatchString(r.Text[code]) {
			return true
		}
	}
	return false
}
