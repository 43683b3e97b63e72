package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "resource-missing", Severity: report.Error,
			Summary: "A declared path or glob has nothing in the tarball.",
			Explanation: "Pi skips such an entry without a word. The finding says when the file is in the checkout, or is built only by " +
				"`prepublishOnly`. An entry under `node_modules/` needs a bundled dependency. When only some of a folder's " +
				"resources are left out of the tarball, or the file of `pi.changelogPath` is, that is a warning.",
			Example: `"files": ["dist"],
"pi": {"extensions": ["./src/index.ts"]}`,
			Fix: "Add the path to `files`, build it in `prepack`, or correct the entry.",
		},
		Needs: []evidence.Kind{evidence.OfTarball, evidence.OfCheckout, evidence.OfLoad},
		Check: checkEntriesShip, CheckRun: checkEntriesLoad,
	})
}

func checkEntriesShip(p *evidence.Package) (found []Diagnostic) {
	for _, e := range sources(p) {
		switch absent := isAbsent(p, e); {
		case absent && !mayAppearInInstall(p, e):
			found = append(found, absentEntry(p, e))
		case !absent && shipsSome(p, e):
			found = append(found, leftBehind(p, e)...)
		}
	}
	return append(found, checkChangelog(p)...)
}

// checkChangelog finds a pi.changelogPath that names no shipped file. An empty one turns the changelog off.
func checkChangelog(p *evidence.Package) []Diagnostic {
	given := p.Manifest.Get("pi.changelogPath").Str
	name := path.Clean(given)
	cause, fix := whyAbsent(p, name)
	switch {
	case given == "" || p.Ships(name):
		return nil
	case !evidence.Inside(name) || evidence.IsAbsolute(given):
		cause, fix = "is outside the package", "copy it into the package, and give its path relative to package.json."
	case p.ShipsAny(name):
		cause, fix = "is a folder", "name the changelog's file."
	case p.BuildsOnInstall() && !p.Checkout.Has(name):
		return nil
	}
	d := diagnostic(fmt.Sprintf("pi.changelogPath names %s, which %s. Users will see no changelog after an update.", given, cause), fix)
	return []Diagnostic{d.asWarning().about(name).at(evidence.ManifestFile, p.ManifestLine("pi", "changelogPath"))}
}

func checkEntriesLoad(r run) (found []Diagnostic) {
	var dropped []Diagnostic
	if len(comparableKinds(r)) > 0 {
		dropped = checkDroppedResources(r)
	}
	for _, e := range sources(r.Package) {
		switch absent := isAbsent(r.Package, e); {
		case absent && r.Added != nil && mayAppearInInstall(r.Package, e) && len(r.Added.Glob(e.Path())) == 0:
			found = append(found, absentEntry(r.Package, e))
		case !absent && r.Layout.Explicit && slices.Contains(comparableKinds(r), e.Kind) && yieldsNothing(r, e, dropped):
			found = append(found, emptyEntry(r.Package, e))
		}
	}
	for _, e := range r.Layout.Outside {
		if dependency := hoistedDependency(r.Package, e.Text); dependency != "" && r.Added.Has(upToModules(r.Package)+dependency) && !loadsFromDependency(r, e) {
			message := fmt.Sprintf("pi.%s names %s, but the installed %s has nothing there. Pi skips it without a word.", e.Kind, e.Text, dependency)
			found = append(found, aboutEntry(r.Package, e, e.Path(), message, "name a path that "+dependency+" ships."))
		}
	}
	return found
}

// mayAppearInInstall reports whether an install can have an entry that the tarball lacks.
func mayAppearInInstall(p *evidence.Package, e evidence.Entry) bool {
	return p.BuildsOnInstall() || evidence.Below("node_modules", e.Path())
}

func aboutEntry(p *evidence.Package, e evidence.Entry, name, message, fix string) Diagnostic {
	d := diagnostic(message, fix).about(name).at(evidence.ManifestFile, p.EntryLine(e))
	d.Explains = []Effect{nothingLoaded, resourcesAbsent(e.Kind)}
	return d
}

func absentEntry(p *evidence.Package, e evidence.Entry) Diagnostic {
	name := e.Path()
	if matches := p.Checkout.Glob(name); len(matches) > 0 {
		name = matches[0]
	}
	cause, fix := whyAbsent(p, name)
	message := fmt.Sprintf("pi.%s names %s, which %s.", e.Kind, e.Text, cause)
	switch dependency, isDependency := strings.CutPrefix(e.Path(), "node_modules/"); {
	case isDependency:
		message = fmt.Sprintf("pi.%s names %s, but npm does not install that inside the package.", e.Kind, e.Text)
		fix = fmt.Sprintf(`put %s in both "dependencies" and "bundleDependencies", and install it before you pack.`, imports.PackageName(dependency))
	case strings.Contains(e.Text, `\`):
		fix = "write the path with forward slashes."
	case name != e.Path():
		message = fmt.Sprintf("pi.%s names %s, which matches nothing in the tarball: %s %s.", e.Kind, e.Text, name, cause)
	}
	d := aboutEntry(p, e, e.Path(), message+" Pi skips it without a word.", fix)
	d.Effect = fileAbsent(e.Path())
	return d
}

// shipsSome reports whether the tarball gives Pi anything to load despite what an entry lacks.
func shipsSome(p *evidence.Package, e evidence.Entry) bool {
	return slices.ContainsFunc(p.Files, func(file string) bool {
		if !p.Layout.Explicit {
			return slices.ContainsFunc(evidence.ResourceKinds, func(kind string) bool { return evidence.Below(kind, file) })
		}
		return e.Root(file) != "" && suffixes[e.Kind].MatchString(file) && !isDocument(file)
	})
}

// leftBehind warns of resources that Pi would load from the checkout. Leaving one out may be meant.
func leftBehind(p *evidence.Package, e evidence.Entry) []Diagnostic {
	files := unpackedResources(p, e)
	if len(files) == 0 {
		return nil
	}
	cause, fix := whyAbsent(p, files[0])
	message := fmt.Sprintf("%s %s, so users will not get it.", files[0], cause)
	if len(files) > 1 {
		message += " The same goes for " + evidence.List(files[1:]) + "."
	}
	return []Diagnostic{aboutEntry(p, e, files[0], message, fix).asWarning()}
}

// scans are the files that Pi takes from a folder, near enough to tell what was meant to ship.
var scans = map[string]string{
	evidence.Extensions: "{*,*/index}.{ts,js}", evidence.Skills: "{*,*/*}/SKILL.md", evidence.Prompts: "**/*.md", evidence.Themes: "**/*.json",
}

func unpackedResources(p *evidence.Package, e evidence.Entry) (files []string) {
	for _, match := range p.Checkout.Glob(e.Path()) {
		var found []string
		switch {
		case match == "." || e.Kind == evidence.Extensions && (p.Ships(match+"/index.ts") || p.Ships(match+"/index.js")):
		case path.Ext(match) != "" && e.IsGlob():
			found = []string{match}
		case e.Kind == evidence.Skills && p.Checkout.Has(match+"/SKILL.md"):
			found = []string{match + "/SKILL.md"}
		case p.Checkout[match].Folder:
			found = p.Checkout.Glob(path.Join(match, scans[e.Kind]))
		}
		for _, file := range found {
			_, excluded := p.Layout.Exclusion(e.Kind, file)
			compiled := p.Ships(stem(file)+".js") || p.Ships(stem(file)+".ts")
			if !excluded && !compiled && !p.Ships(file) && !incidental.MatchString(file) && !isDocument(file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// yieldsNothing reports whether an entry has files, none of which is a resource or is reported as dropped.
func yieldsNothing(r run, e evidence.Entry, dropped []Diagnostic) bool {
	within := func(file string) bool { return e.Root(file) != "" }
	excluded := func(file string) bool {
		_, excluded := r.Layout.Exclusion(e.Kind, file)
		return excluded && within(file)
	}
	return !slices.ContainsFunc(r.Files, excluded) && !slices.ContainsFunc(r.Loaded.Found[e.Kind], within) &&
		!slices.ContainsFunc(dropped, func(d Diagnostic) bool { return within(d.File) && slices.Contains(d.Explains, resourcesAbsent(e.Kind)) })
}

func emptyEntry(p *evidence.Package, e evidence.Entry) Diagnostic {
	message := fmt.Sprintf("pi.%s names %s, where Pi finds no %s.", e.Kind, e.Text, singular(e.Kind))
	if files := unpackedResources(p, e); len(files) > 0 {
		cause, fix := whyAbsent(p, files[0])
		return aboutEntry(p, e, e.Path(), fmt.Sprintf("%s %s %s.", message, files[0], cause), fix)
	}
	d := aboutEntry(p, e, e.Path(), message, folderFixes[e.Kind])
	if !slices.ContainsFunc(p.Files, func(file string) bool { return e.Root(file) != "" && !isDocument(file) }) {
		return d.asWarning() // The folder is kept for later, with only a README or a .gitkeep.
	}
	return d
}
