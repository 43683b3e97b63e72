package rules

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "entry-missing", Severity: report.Warning,
			Summary:     "A `main`, `exports`, `types` or `bin` target is not in the tarball.",
			Explanation: "Pi does not read these fields, but whatever imports the package or runs its commands does.",
			Example: `"main": "dist/index.js",
"files": ["index.ts"]`,
			Fix: "Ship the target, or remove the field.",
		},
		Needs: []evidence.Kind{evidence.OfTarball},
		Check: checkEntryPoints,
	})
}

func checkEntryPoints(p *evidence.Package) (found []Diagnostic) {
	if p.BuildsOnInstall() {
		return nil
	}
	// Each path is reported once, and not at all when it is a missing resource too.
	seen := map[string]bool{}
	for _, e := range sources(p) {
		seen[e.Path()] = seen[e.Path()] || isAbsent(p, e)
	}
	for _, field := range []string{"main", "exports", "types", "typings", "bin"} {
		eachString(p.Manifest.Get(field), []string{field}, func(target string, keys []string) {
			name := path.Clean(target)
			if seen[name] || shipsEntryPoint(p, field, name) {
				return
			}
			seen[name] = true
			cause, fix := whyAbsent(p, name)
			d := diagnostic(
				fmt.Sprintf("%q names %s, which %s. Pi does not need it, but whatever imports or runs the package does.", field, target, cause),
				strings.TrimSuffix(fix, ".")+". If nothing uses it, remove it from the manifest.",
			)
			if effects := pluginFailuresIn(p, name); len(effects) > 0 {
				d = diagnostic(fmt.Sprintf("%q names %s, which %s, so Pi Harness cannot load the plugin.", field, target, cause), fix).causing(effects)
			}
			found = append(found, d.about(name).at(evidence.ManifestFile, p.ManifestLine(keys...)))
		})
	}
	return found
}

// eachString visits the strings in a JSON value, with the keys that lead to each.
func eachString(value gjson.Result, keys []string, visit func(string, []string)) {
	switch {
	case value.Type == gjson.String:
		visit(value.Str, keys)
	case value.IsArray():
		for i, item := range value.Array() {
			eachString(item, append(slices.Clip(keys), strconv.Itoa(i)), visit)
		}
	case value.IsObject():
		for key, item := range value.ForEach {
			eachString(item, append(slices.Clip(keys), key.Str), visit)
		}
	}
}

func shipsEntryPoint(p *evidence.Package, field, name string) bool {
	if prefix, suffix, isPattern := strings.Cut(name, "*"); isPattern {
		return slices.ContainsFunc(p.Files, func(file string) bool { return strings.HasPrefix(file, prefix) && strings.HasSuffix(file, suffix) })
	}
	endings := []string{""}
	switch field {
	case "main":
		endings = []string{"", ".js", ".json", ".ts", "/index.js", "/index.ts"}
	case "types", "typings":
		endings = []string{"", ".d.ts", ".ts", "/index.d.ts", "/index.ts"}
	case "exports":
		return p.ShipsAny(name)
	}
	return slices.ContainsFunc(endings, func(ending string) bool { return p.Ships(path.Clean(name + ending)) })
}
