package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "install-fragile", Severity: report.Warning,
			Summary: "The package installs here, but not with the newest npm, or not by the Git route that its README offers.",
			Explanation: "npm 12 runs no install script, and refuses dependencies on a Git repository or a URL. When the package or a " +
				"dependency has an install script, it is installed once more with none, and loaded. What only a tool call would " +
				"need, such as an addon that is opened late, is not seen there. When the README offers `pi install git:…` and " +
				"there is a `prepare` script, the checkout is installed that way too: `prepare` then runs with no devDependency.",
			Example: `"scripts": {"postinstall": "node build.js", "prepare": "husky"}`,
			Fix: "Build in `prepack` and ship the result, depend on versions from the registry, and let `prepare` succeed without " +
				"its tools, as in `husky || exit 0`.",
		},
		Needs: []evidence.Kind{evidence.OfCheckout, evidence.OfLoad},
		Check: checkPortability,
	})
}

func checkPortability(p *evidence.Package) (found []Diagnostic) {
	var links []evidence.Link
	for _, r := range p.Runs {
		found = slices.Concat(found, checkWithoutScripts(run{Package: p, Run: r}), checkByGit(p, r.ByGit))
		for _, link := range r.Links {
			// A clone's own .npmrc can allow them.
			if !link.Optional && !slices.Contains(links, link) && (!p.FromGit || !p.Ships(".npmrc")) {
				links, found = append(links, link), append(found, refusedLink(p, link))
			}
		}
	}
	return found
}

func refusedLink(p *evidence.Package, link evidence.Link) Diagnostic {
	what, fix := link.Name, `depend on a version from the registry, or list it in "bundleDependencies".`
	if link.Through != link.Name {
		what, fix = link.Through+" needs "+link.Name+", which", fmt.Sprintf(`use a version of %s that has no such dependency, or list it in "bundleDependencies".`, link.Through)
	}
	message := fmt.Sprintf("The dependency %s comes from %s. npm 12 refuses Git and URL dependencies, so `pi install` fails there.", what, link.Spec)
	return diagnostic(message, fix).about(link.Name).at(evidence.ManifestFile, lineOfEntry(p, link.Through))
}

func checkWithoutScripts(r run) []Diagnostic {
	if r.WithoutScripts == nil || len(r.Scripts) == 0 {
		return nil
	}
	known, without := loadErrors(r), run{Package: r.Package, Run: &evidence.Run{Installed: true, Inspection: *r.WithoutScripts}}
	for _, broken := range loadErrors(without) {
		if slices.ContainsFunc(known, func(d Diagnostic) bool {
			return d.Rule == broken.Rule && d.File == broken.File && d.Line == broken.Line
		}) {
			continue
		}
		script, certain := scriptBehind(r, broken, r.Scripts)
		what := describeScript(script)
		if !certain && len(r.Scripts) > 1 {
			what += ", or another install script"
		}
		d := diagnostic(fmt.Sprintf("The package needs %s. npm 12 runs none, and the package fails there.", what), scriptFix(script))
		d.Detail = broken.Message
		if broken.File != "" {
			d.Detail = fmt.Sprintf("%s:%d: %s", broken.File, broken.Line, broken.Message)
		}
		name := cmp.Or(script.Through, script.Name)
		return []Diagnostic{d.about(name).at(evidence.ManifestFile, lineOfEntry(r.Package, name))}
	}
	return nil
}

func checkByGit(p *evidence.Package, install *evidence.GitInstall) []Diagnostic {
	if install == nil || install.Fault == nil {
		return nil
	}
	fault := install.Fault
	d := diagnostic(fmt.Sprintf("%s:%d offers an install by Git, which does not work. %s", install.File, install.Line, fault.Message), fault.Fix)
	if fault.Name == "prepare" {
		d.Fix = "a Git install runs prepare with no devDependency. Let it succeed without them, as in `husky || exit 0`, " +
			`move the tool to "dependencies", or offer only the npm install.`
	}
	d.Detail = fault.Detail
	return []Diagnostic{d.about(fault.Name).at(evidence.ManifestFile, p.ManifestLine("scripts", "prepare"))}
}
