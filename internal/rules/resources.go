package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
)

func singular(kind string) string { return strings.TrimSuffix(kind, "s") }

// folderFixes say what Pi takes from a folder.
var folderFixes = map[string]string{
	evidence.Extensions: "name the file itself. From a folder Pi takes index.ts or index.js, or else each .ts and .js file and each subfolder's index.",
	evidence.Skills:     "give each skill a folder with a SKILL.md.",
	evidence.Prompts:    "ship each prompt as a .md file.",
	evidence.Themes:     "ship each theme as a .json file.",
}

var suffixes = map[string]*regexp.Regexp{
	evidence.Extensions: regexp.MustCompile(`\.[cm]?[jt]sx?$`),
	evidence.Skills:     regexp.MustCompile(`(?i)\.md$`),
	evidence.Prompts:    regexp.MustCompile(`\.md$`),
	evidence.Themes:     regexp.MustCompile(`\.json$`),
}

// sources returns every place in which Pi looks for the package's resources.
func sources(p *evidence.Package) (entries []evidence.Entry) {
	for _, kind := range evidence.ResourceKinds {
		entries = append(entries, p.Layout.Sources[kind]...)
	}
	return entries
}

// isAbsent reports whether the manifest lists an entry that matches nothing in the tarball.
func isAbsent(p *evidence.Package, e evidence.Entry) bool {
	return p.Layout.Explicit && !slices.ContainsFunc(p.Files, func(file string) bool { return e.Root(file) != "" })
}

// comparableKinds returns the kinds of resource for which what was shipped can be held against what Pi loaded.
func comparableKinds(r run) []string {
	return slices.DeleteFunc(slices.Clone(evidence.ResourceKinds), func(kind string) bool {
		return r.Loaded == nil || !r.Loaded.Complete || r.Layout.Invalid[kind]
	})
}

// isMeantAs tells a resource from a file that a folder or a glob swept up with the others.
func isMeantAs(r run, kind, file string) bool {
	if e, _ := r.Layout.Source(kind, file); e.Path() == file {
		return true
	}
	switch kind {
	case evidence.Skills:
		return path.Base(file) == "SKILL.md" || path.Ext(file) == ".md" && !isDocument(file) && skillAround(r, file) == ""
	case evidence.Prompts:
		return path.Ext(file) == ".md"
	case evidence.Themes:
		return path.Ext(file) == ".json" && path.Base(file) != evidence.ManifestFile && !strings.Contains(path.Base(file), "schema")
	}
	return true
}

// skillAround returns the SKILL.md of another skill whose folder holds the file, or "".
func skillAround(r run, file string) string {
	for _, skill := range r.Loaded.Found[evidence.Skills] {
		if skill != file && path.Base(skill) == "SKILL.md" && evidence.Below(path.Dir(skill), file) {
			return skill
		}
	}
	return ""
}
