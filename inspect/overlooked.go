package inspect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/report"
)

// overlooked explains the shipped files that look like resources and that Pi never found.
func (r *run) overlooked(kind string) []report.Finding {
	var findings []report.Finding
	var unlisted []string
	for _, file := range r.pkg.Tarball.Files {
		if !r.mayBe(kind, file) {
			continue
		}
		_, root := r.layout.source(kind, file)
		switch {
		case root == "" && (below(kind, file) || kind == skills && path.Base(file) == "SKILL.md") && r.looksUnused(kind, file):
			unlisted = append(unlisted, file)
		case root != "" && kind == skills:
			findings = append(findings, r.skippedSkill(file)...)
		case root != "" && kind == extensions:
			findings = append(findings, r.skippedExtension(root, file)...)
		}
	}
	// When nothing at all is loaded, that is the finding.
	if len(unlisted) > 0 && !r.loadedNothing() {
		findings = append(findings, r.unlisted(kind, unlisted))
	}
	return findings
}

var suffixes = map[string]*regexp.Regexp{
	extensions: regexp.MustCompile(`\.[cm]?[jt]sx?$`),
	skills:     regexp.MustCompile(`(?i)\.md$`),
	prompts:    regexp.MustCompile(`\.md$`),
	themes:     regexp.MustCompile(`\.json$`),
}

// mayBe reports whether a file has the name of such a resource, and is neither used nor left out on purpose.
func (r *run) mayBe(kind, file string) bool {
	if !suffixes[kind].MatchString(file) || isDocument(file) || r.graph.Files[file] || slices.Contains(r.loaded.found[kind], file) || r.loaded.has(kind, file) {
		return false
	}
	// The name of a skill's own folder says nothing about it.
	place := file
	if kind == skills {
		place = path.Join(path.Dir(path.Dir(file)), path.Base(file))
	}
	_, excluded := r.layout.exclusion(kind, file)
	sources, listed := r.layout.sources[kind]
	return !excluded && !incidental.MatchString(place) && (!listed || len(sources) > 0 || len(r.layout.filters[kind]) > 0) && !r.underIgnoreFile(file)
}

func (r *run) underIgnoreFile(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		for _, name := range []string{".gitignore", ".ignore", ".fdignore"} {
			for line := range strings.Lines(r.pkg.text(dir + "/" + name)) {
				if pattern := strings.Trim(line, "/ \r\n"); pattern != "" && (entry{text: dir + "/**/" + pattern}).root(file) != "" {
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
	describedText   = regexp.MustCompile(`(?s)\A---.*?\ndescription:.*?\n---`)
)

func (r *run) looksLikeExtension(file string) bool {
	text := r.pkg.text(file)
	return defaultExport.MatchString(text) && usesPi.MatchString(text)
}

// looksUnused reports whether a file outside the manifest's lists is a resource that the package uses in no other way.
func (r *run) looksUnused(kind, file string) bool {
	if r.hasTwin(kind, file) || r.codeMayRead(kind, file) {
		return false
	}
	switch kind {
	case extensions:
		return r.looksLikeExtension(file)
	case skills:
		return path.Base(file) == "SKILL.md" && r.skillAround(file) == "" && !incidental.MatchString(strings.TrimPrefix(file, skills+"/")) ||
			path.Dir(file) == skills && describedText.MatchString(r.pkg.text(file))
	case themes:
		return strings.Contains(r.pkg.text(file), `"colors"`)
	}
	return !r.loaded.has(skills, file) && r.skillAround(file) == ""
}

var buildFolder = regexp.MustCompile(`^(dist|build|out|lib|bundle)/.*js$`)

// hasTwin reports whether Pi loaded a built or copied version of the file.
func (r *run) hasTwin(kind, file string) bool {
	identity := func(file string) string {
		if name := path.Base(stem(file)); name != "SKILL" && name != "index" {
			return name
		}
		return path.Base(path.Dir(file))
	}
	return slices.ContainsFunc(r.loaded.resources[kind], func(resource pi.Resource) bool {
		built := kind == extensions && buildFolder.MatchString(resource.Path) && !buildFolder.MatchString(file)
		return built || identity(resource.Path) == identity(file)
	})
}

// codeMayRead reports whether the package's code names the file or a folder around it, and so may use it itself.
func (r *run) codeMayRead(kind, file string) bool {
	for _, asset := range r.graph.Assets {
		if asset.Path == file || below(asset.Path, file) && asset.Path != "." && (kind != extensions || asset.Path != path.Dir(asset.File)) {
			return true
		}
	}
	return r.quotes(path.Base(file)) && path.Base(file) != "SKILL.md" && kind != extensions
}

// quotes reports whether a string in the package's code ends with this file name.
func (r *run) quotes(name string) bool {
	if r.quoted == nil {
		r.quoted = map[string]bool{}
		for file := range r.graph.Files {
			for _, match := range quotedFile.FindAllStringSubmatch(r.pkg.text(file), -1) {
				r.quoted[match[1]] = true
			}
		}
	}
	return r.quoted[name]
}

var quotedFile = regexp.MustCompile("[\"'`/]([\\w.-]+\\.(?:md|json))[\"'`]")

func (r *run) unlisted(kind string, files []string) report.Finding {
	reason := fmt.Sprintf("no entry of pi.%s leads there", kind)
	if _, listed := r.layout.sources[kind]; !listed {
		reason = fmt.Sprintf(`once "pi" lists any resources, Pi scans no folder by itself, and there is no pi.%s`, kind)
	} else if !r.layout.explicit {
		reason = "with no manifest, Pi looks only in " + kind + "/"
	}
	message := fmt.Sprintf("Pi never looks at %s: %s.", list(files), reason)
	place := files[0]
	if below(kind, place) && len(r.layout.sources[kind]) == 0 {
		place = kind
	}
	fix := fmt.Sprintf(`add "./%s" to pi.%s in package.json, or leave it out of the tarball.`, place, kind)
	return report.ResourceUnlisted.Finding(message, fix).At(files[0], 0)
}

// samples matches the folders in which a skill keeps material, such as a template for other skills.
var samples = regexp.MustCompile(`(^|/)(templates?|assets|references?|resources|scripts)/`)

func (r *run) skippedSkill(file string) []report.Finding {
	name, outer := path.Base(file), r.skillAround(file)
	switch {
	case outer != "" && name == "SKILL.md" && !samples.MatchString(strings.TrimPrefix(file, path.Dir(outer))):
		return []report.Finding{report.ResourceDropped.Finding(
			fmt.Sprintf("Pi drops this skill: it lies inside the skill %s, and Pi looks no deeper than the first SKILL.md.", outer),
			fmt.Sprintf(`move it beside that skill, or add "./%s" to pi.skills.`, path.Dir(file))).At(file, 0)}
	case outer != "" || name == "SKILL.md":
		return nil
	case strings.EqualFold(name, "SKILL.md"):
		return []report.Finding{report.ResourceDropped.Finding(
			"Pi drops this skill: in a subfolder it reads only a file called SKILL.md, in exactly those letters.", "rename it to SKILL.md.").At(file, 0)}
	case describedText.MatchString(r.pkg.text(file)) && !r.loaded.has(prompts, file) && !r.layoutNamesRoot(skills):
		return []report.Finding{report.ResourceUnlisted.Finding(
			"This looks like a skill, but in a subfolder Pi reads only SKILL.md.", "make it the SKILL.md of a folder of its own.").At(file, 0)}
	}
	return nil
}

func (r *run) layoutNamesRoot(kind string) bool {
	return slices.ContainsFunc(r.layout.sources[kind], func(e entry) bool { return e.path() == "." })
}

// scansFor reports whether a file lies where Pi looks for extensions in the folder root.
func scansFor(root, file string) bool {
	dir := path.Dir(file)
	return dir == root || path.Dir(dir) == root && path.Base(stem(file)) == "index"
}

func (r *run) skippedExtension(root, file string) []report.Finding {
	scanned := scansFor(root, file)
	wrongType := scanned && path.Ext(file) != ".ts" && path.Ext(file) != ".js" && defaultFunction.MatchString(r.pkg.text(file))
	if !wrongType && !r.looksLikeExtension(file) || r.hasTwin(extensions, file) || r.codeMayRead(extensions, file) {
		return nil
	}
	for _, index := range r.loaded.found[extensions] {
		if path.Base(stem(index)) == "index" && below(path.Dir(index), file) {
			return []report.Finding{report.ResourceUnlisted.Finding(
				fmt.Sprintf("This looks like an extension, but %s hides the rest of its folder from Pi, and does not import it.", index),
				fmt.Sprintf(`call it from %s, or add "./%s" to pi.extensions.`, index, file)).At(file, 0)}
		}
	}
	fix := fmt.Sprintf(`add "./%s" to pi.extensions.`, file)
	if extension := path.Ext(file); scanned && extension != ".ts" && extension != ".js" {
		return []report.Finding{report.ResourceDropped.Finding(
			fmt.Sprintf("Pi drops this extension: from a folder it takes only .ts and .js files, not %s.", extension), "rename it, or "+fix).At(file, 0)}
	}
	return []report.Finding{report.ResourceUnlisted.Finding(
		"This looks like an extension, but from a subfolder Pi takes only index.ts or index.js.", "rename it, or "+fix).At(file, 0)}
}
