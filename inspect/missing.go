package inspect

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

// absentSources returns the manifest's entries that match nothing in the tarball.
func (in *Inspector) absentSources() []entry {
	var absent []entry
	for _, kind := range resourceKinds {
		for _, e := range in.layout.sources[kind] {
			matches := func(file string) bool { return e.root(file) != "" }
			if in.layout.explicit && !slices.ContainsFunc(in.pkg.Tarball.Files, matches) {
				absent = append(absent, e)
			}
		}
	}
	return absent
}

// mayAppear reports whether an install can have an entry that the tarball lacks, so that only an install can tell.
func (in *Inspector) mayAppear(e entry) bool {
	return in.pkg.buildsOnInstall() || below("node_modules", e.path())
}

func (in *Inspector) missingResources() []report.Finding {
	var findings []report.Finding
	for _, e := range in.absent {
		if !in.mayAppear(e) {
			findings = append(findings, in.resourceMissing(e))
		}
	}
	return findings
}

// uninstalledResources reports the entries that might have appeared in the install, and did not.
func (r *run) uninstalledResources() []report.Finding {
	var findings []report.Finding
	for _, e := range r.absent {
		if r.mayAppear(e) && len(matchesIn(r.install.Dir, e)) == 0 {
			findings = append(findings, r.resourceMissing(e))
		}
	}
	return findings
}

// matchesIn returns what an entry names in a folder on disk.
func matchesIn(dir string, e entry) []string {
	if dir == "" {
		return nil
	}
	if !e.isGlob() {
		if _, err := fs.Stat(os.DirFS(dir), e.path()); err != nil {
			return nil
		}
		return []string{e.path()}
	}
	matches, _ := doublestar.Glob(os.DirFS(dir), e.path(), doublestar.WithNoFollow())
	return matches
}

func (in *Inspector) resourceMissing(e entry) report.Finding {
	name := e.path()
	if e.isGlob() {
		if matches := matchesIn(in.pkg.Checkout, e); len(matches) > 0 {
			name = matches[0]
		}
	}
	cause, fix := in.pkg.whyAbsent(name)
	message := fmt.Sprintf("pi.%s names %s, which %s.", e.kind, e.text, cause)
	switch dependency, isDependency := strings.CutPrefix(e.path(), "node_modules/"); {
	case isDependency:
		message = fmt.Sprintf("pi.%s names %s, but npm does not install that inside the package.", e.kind, e.text)
		fix = fmt.Sprintf(`put %s in both "dependencies" and "bundleDependencies", and install it before you pack.`, imports.PackageName(dependency))
	case strings.Contains(e.text, `\`):
		fix = "write the path with forward slashes."
	case name != e.path():
		message = fmt.Sprintf("pi.%s names %s, which matches nothing in the tarball: %s %s.", e.kind, e.text, name, cause)
	}
	return about(e.path(), report.ResourceMissing.Finding(message+" Pi skips it without a word.", fix).At(manifestFile, e.line))
}

// leftBehind finds the resources that Pi would load from the checkout, and that are not packed.
// Leaving one out may be meant, so these are doubts.
func (in *Inspector) leftBehind() []report.Finding {
	if in.pkg.Checkout == "" {
		return nil
	}
	var findings []report.Finding
	for _, kind := range resourceKinds {
		for _, e := range in.layout.sources[kind] {
			// Where none at all is packed, a worse finding says so.
			if slices.Contains(in.absent, e) || !in.shipsSome(e) {
				continue
			}
			if files := in.unpacked(e); len(files) > 0 {
				cause, fix := in.pkg.whyAbsent(files[0])
				message := fmt.Sprintf("%s %s, so users will not get it.", files[0], cause)
				if len(files) > 1 {
					message += " The same goes for " + list(files[1:]) + "."
				}
				findings = append(findings, about(files[0], doubtful(report.ResourceMissing.Finding(message, fix)).At(manifestFile, e.line)))
			}
		}
	}
	return findings
}

// shipsSome reports whether the tarball gives Pi anything to load despite what an entry lacks.
func (in *Inspector) shipsSome(e entry) bool {
	return slices.ContainsFunc(in.pkg.Tarball.Files, func(file string) bool {
		if !in.layout.explicit {
			return slices.ContainsFunc(resourceKinds, func(kind string) bool { return below(kind, file) })
		}
		return e.root(file) != "" && suffixes[e.kind].MatchString(file) && !isDocument(file)
	})
}

// scans are the files that Pi takes from a folder, near enough to tell what was meant to ship.
var scans = map[string]string{extensions: "{*,*/index}.{ts,js}", skills: "{*,*/*}/SKILL.md", prompts: "**/*.md", themes: "**/*.json"}

func (in *Inspector) unpacked(e entry) []string {
	var files []string
	for _, match := range matchesIn(in.pkg.Checkout, e) {
		found := matchesIn(in.pkg.Checkout, entry{text: path.Join(match, scans[e.kind])})
		switch {
		case match == "." || e.kind == extensions && (in.pkg.ships(match+"/index.ts") || in.pkg.ships(match+"/index.js")):
			found = nil
		case path.Ext(match) != "" && e.isGlob():
			found = []string{match}
		case e.kind == skills && in.pkg.inCheckout(match+"/SKILL.md"):
			found = []string{match + "/SKILL.md"}
		}
		for _, file := range found {
			_, excluded := in.layout.exclusion(e.kind, file)
			if !excluded && !in.pkg.ships(file) && !incidental.MatchString(file) && !isDocument(file) && !in.shipsCompiled(file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func (in *Inspector) shipsCompiled(file string) bool {
	return in.pkg.ships(stem(file)+".js") || in.pkg.ships(stem(file)+".ts")
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// isDocument reports whether a file is a README, a LICENSE, a hidden file or the like.
func isDocument(file string) bool {
	name := path.Base(stem(file))
	return name != "SKILL" && name == strings.ToUpper(name) || strings.EqualFold(name, "readme") || strings.HasPrefix(path.Base(file), ".")
}
