package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "local-dependency", Severity: report.Error,
			Summary: "A dependency can only be installed in the author's checkout.",
			Explanation: "npm publishes `workspace:`, `catalog:`, `link:` and `file:` as they are written, and no user can install them. A " +
				"`file:` path that is shipped inside the package is fine.",
			Example: `"dependencies": {"@acme/kit": "workspace:*"}`,
			Fix:     "Give a version range, or pack and publish with pnpm, yarn or bun, which rewrite `workspace:` and `catalog:`.",
		},
		Needs: []evidence.Kind{evidence.OfTarball, evidence.OfSiblings},
		Check: checkLocalDependencies,
	})
}

func checkLocalDependencies(p *evidence.Package) (found []Diagnostic) {
	for _, field := range dependencyFields {
		specs := p.Manifest.Table(field)
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			if cause, fix := whyLocal(p, name, specs[name]); cause != "" {
				d := diagnostic(fmt.Sprintf("The packed manifest asks for %s as %q, %s.", name, specs[name], cause), fix)
				d.Explains = []Effect{installFails, moduleAbsent(name)}
				for _, r := range p.Runs {
					d.Explains = append(d.Explains, effectsOf(run{Package: p, Run: r}, func(f fault) bool { return failedToImport(f, name) })...)
				}
				found = append(found, d.about(name).at(evidence.ManifestFile, p.ManifestLine(field, name)))
			}
		}
	}
	for _, s := range siblingsIn(p, evidence.Private) {
		found = append(found, aboutSibling(s,
			fmt.Sprintf("It needs the sibling %s%s, which is private, so users can never install it.", s.Name, through(s)),
			fmt.Sprintf(`remove "private" from %s and publish it, or bundle it and move it to devDependencies.`, s.Name)))
	}
	for _, s := range siblingsIn(p, evidence.Shadowed) {
		found = append(found, aboutSibling(s,
			fmt.Sprintf("The sibling %s%s is private, so users get the registry's %[1]s@%[3]s in its place. It was verified with that.", s.Name, through(s), s.Version),
			"check that the published package is yours; if it is not, rename the sibling, and publish or bundle it.").asWarning())
	}
	return found
}

// whyLocal says why users cannot install a dependency. The cause is "" if they can.
func whyLocal(p *evidence.Package, name, spec string) (cause, fix string) {
	protocol, target, found := strings.Cut(spec, ":")
	if !found {
		target = spec
	}
	isPath := protocol == "file" || protocol == "git+file" || strings.HasPrefix(spec, ".") || evidence.IsAbsolute(spec)
	switch {
	case found && (protocol == "workspace" || protocol == "catalog"):
		return "which npm cannot install", "pack and publish with pnpm, yarn or bun, which rewrite it, or give a version range."
	case found && slices.Contains([]string{"link", "portal", "patch"}, protocol):
		return "which npm cannot install", "publish " + name + " and give a version range, or bundle it."
	case !isPath || p.ShipsAny("node_modules/"+name):
	case !evidence.Inside(target) || evidence.IsAbsolute(target) || evidence.IsAbsolute(spec):
		return "a path outside the package that users will not have", "publish " + name + " and give a version range, or bundle it."
	case !p.ShipsAny(path.Clean(target)):
		cause, fix = whyAbsent(p, path.Clean(target))
		return "which " + cause, fix
	}
	return "", ""
}
