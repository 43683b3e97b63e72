package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
	"github.com/tidwall/gjson"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "manifest-invalid", Severity: report.Error,
			Summary: "package.json is not one that npm and Pi can use.",
			Explanation: "The file does not parse, `pi` is not an object of lists of paths, or a path leaves the package. A string in " +
				"place of a list crashes older Pi versions, and newer ones ignore it. A misspelt key, an exclusion that " +
				"excludes nothing (`!./x`), or a path into a dependency that npm installs beside the package (`../DEP/index.ts`) is a warning.",
			Example: `"pi": {"extensions": "./index.ts"}`,
			Fix:     "Give each kind as a list of paths inside the package: `\"extensions\": [\"./index.ts\"]`.",
		},
		Needs: []evidence.Kind{evidence.OfTarball, evidence.OfLoad},
		Check: checkManifest, CheckRun: checkFilters,
	})
}

func checkManifest(p *evidence.Package) []Diagnostic {
	found := packFaults(p, report.ManifestInvalid)
	// add is for a fault that costs the package its resources of a kind, or with none, of every kind.
	add := func(kind string, line int, message, fix string) {
		d := diagnostic(message, fix).at(evidence.ManifestFile, line)
		d.Explains = []Effect{nothingLoaded, resourcesAbsent(kind)}
		if p.Layout.Invalid[kind] {
			d.Explains = append(d.Explains, startFailures(p)...)
		}
		found = append(found, d)
	}
	pi := p.Manifest.Get("pi")
	if pi.Type != gjson.Null && !pi.IsObject() {
		add("", p.ManifestLine("pi"), `"pi" must be an object.`, `write it as "pi": {"extensions": ["./index.ts"]}.`)
		return found
	}
	fields := pi.Map()
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value, isKind := fields[key], slices.Contains(evidence.ResourceKinds, key)
		if isKind && value.Type != gjson.Null && !value.IsArray() {
			example := `"./` + key + `"`
			if value.Type == gjson.String {
				example = value.Raw
			}
			add(key, p.ManifestLine("pi", key), fmt.Sprintf("pi.%s must be a list of paths. Older Pi versions crash on anything else, and newer ones ignore it.", key),
				fmt.Sprintf("write it as %q: [%s].", key, example))
		} else if meant, ok := suggest.Closest(key, evidence.ResourceKinds); ok && !isKind && !fields[meant].Exists() {
			typo := diagnostic(fmt.Sprintf("Pi ignores the key pi.%s.", key), fmt.Sprintf("rename it to %q.", meant))
			typo.Explains = []Effect{nothingLoaded, resourcesAbsent(meant)}
			found = append(found, typo.asWarning().at(evidence.ManifestFile, p.ManifestLine("pi", key)))
		}
	}
	for _, e := range p.Layout.NotPaths {
		add(e.Kind, p.EntryLine(e), fmt.Sprintf("pi.%s may hold only paths; with this item Pi loads none of them.", e.Kind), "replace the item with a path in quotes.")
	}
	for _, e := range p.Layout.Outside {
		if dependency := hoistedDependency(p, e.Text); dependency != "" {
			found = append(found, leansOnHoisting(p, e, dependency))
		} else {
			message, fix := describeOutside(p, e)
			add(e.Kind, p.EntryLine(e), message, fix)
		}
	}
	return found
}

func leansOnHoisting(p *evidence.Package, e evidence.Entry, dependency string) Diagnostic {
	return diagnostic(
		fmt.Sprintf("pi.%s names %s, which loads only while npm installs %s beside this package. "+
			"It does not under a Pi older than 0.75, or when another package needs another version of it.", e.Kind, e.Text, dependency),
		fmt.Sprintf(`add %s to "bundleDependencies", and write node_modules/%s.`, dependency, path.Join(p.Name, e.Text)),
	).asWarning().about(dependency).at(evidence.ManifestFile, p.EntryLine(e))
}

func describeOutside(p *evidence.Package, e evidence.Entry) (message, fix string) {
	meant := evidence.Entry{Text: upToModules(p) + strings.TrimPrefix(e.Path(), "../")}
	if dependency := hoistedDependency(p, meant.Text); dependency != "" && !evidence.IsAbsolute(e.Text) {
		return fmt.Sprintf("pi.%s names %s. From a scoped package that leads into the scope's folder, and npm does not install %s there.", e.Kind, e.Text, dependency),
			fmt.Sprintf(`write %s; or add %s to "bundleDependencies", and write node_modules/%s.`, meant.Text, dependency, path.Join(p.Name, meant.Text))
	}
	return fmt.Sprintf("pi.%s names %s, which is outside the package and will not be on a user's machine.", e.Kind, e.Text),
		"move it into the package, and give its path relative to package.json."
}

// startFailures returns the ways in which a Pi may have tripped over the manifest, before any of the package's code ran.
func startFailures(p *evidence.Package) (effects []Effect) {
	for _, r := range p.Runs {
		effects = append(effects, effectsOf(run{Package: p, Run: r}, func(f fault) bool { return f.File == "" && !r.Started })...)
	}
	return effects
}

// checkFilters finds the exclusions that Pi reads differently from how they look.
func checkFilters(r run) (found []Diagnostic) {
	seen := map[evidence.Entry]bool{}
	for _, kind := range comparableKinds(r) {
		for _, file := range r.Loaded.Found[kind] {
			if filter, ok := r.Layout.Exclusion(kind, file); ok && !seen[filter] {
				seen[filter] = true
				found = append(found, diagnostic(
					fmt.Sprintf("%q does not exclude %s: Pi still loads it.", filter.Text, file),
					fmt.Sprintf(`write "!%s". After "!" Pi matches a glob against files, so it takes no "./", and a folder needs "/**".`, file),
				).asWarning().at(evidence.ManifestFile, r.EntryLine(filter)))
			}
		}
	}
	return found
}
