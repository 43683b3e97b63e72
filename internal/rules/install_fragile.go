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
				"need, such as an addon that is opened late, is not seen there. When the README offers `pi install git:…`, the " +
				"checkout is installed that way too: `prepare` then runs with no devDependency, and what Git ignores is absent.",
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
		here := run{Package: p, Run: r}
		found = slices.Concat(found, checkWithoutScripts(here), checkInstallByGit(here), checkLoadByGit(here))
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
	errs := newErrors(r, r.WithoutScripts)
	if len(errs) == 0 {
		return nil
	}
	broken := errs[0]
	script, certain := scriptBehind(r.seenAs(r.WithoutScripts), broken, r.Scripts)
	what := describeScript(script)
	if !certain && len(r.Scripts) > 1 {
		what += ", or another install script"
	}
	d := diagnostic(fmt.Sprintf("The package needs %s. npm 12 runs none, and the package fails there.", what), scriptFix(script))
	if d.Detail = broken.Message; broken.File != "" {
		d.Detail = fmt.Sprintf("%s:%d: %s", broken.File, broken.Line, broken.Message)
	}
	name := cmp.Or(script.Through, script.Name)
	return []Diagnostic{d.about(name).at(evidence.ManifestFile, lineOfEntry(r.Package, name))}
}

// seenAs returns a run of the same package that has only another install's inspection.
func (r run) seenAs(other *evidence.Inspection) run {
	return run{Package: r.Package, Run: &evidence.Run{Installed: true, Inspection: *other}}
}

// newErrors returns the errors in loading another install that the run's own does not have.
func newErrors(r run, other *evidence.Inspection) []Diagnostic {
	known := loadErrors(r)
	return slices.DeleteFunc(loadErrors(r.seenAs(other)), func(broken Diagnostic) bool {
		return slices.ContainsFunc(known, func(d Diagnostic) bool {
			return d.Rule == broken.Rule && d.File == broken.File && d.Line == broken.Line
		})
	})
}

func checkInstallByGit(r run) []Diagnostic {
	if r.ByGit == nil || r.ByGit.Fault == nil {
		return nil
	}
	fault := r.ByGit.Fault
	d := diagnostic(fmt.Sprintf("%s:%d offers an install by Git, which does not work. %s", r.ByGit.File, r.ByGit.Line, fault.Message), fault.Fix)
	if fault.Name == "prepare" {
		d.Fix = "a Git install runs prepare with no devDependency. Let it succeed without them, as in `husky || exit 0`, " +
			`move the tool to "dependencies", or offer only the npm install.`
	}
	d.Detail = fault.Detail
	return []Diagnostic{d.about(fault.Name).at(evidence.ManifestFile, cmp.Or(lineOfEntry(r.Package, fault.Name), r.ManifestLine("scripts", "prepare")))}
}

// checkLoadByGit lets a Git install load other files than the tarball's, as when packing swaps sources for their build.
func checkLoadByGit(r run) []Diagnostic {
	if r.ByGit == nil || r.ByGit.Inspection == nil {
		return nil
	}
	install := r.ByGit.Inspection
	lostSome := r.Loaded != nil && install.Loaded != nil && slices.ContainsFunc(evidence.ResourceKinds, func(kind string) bool {
		return len(install.Loaded.Of(kind)) < len(r.Loaded.Of(kind))
	})
	fails := slices.ContainsFunc(newErrors(r, install), func(d Diagnostic) bool { return d.Rule != report.ResourceMissing })
	if !lostSome && !fails {
		return nil
	}
	message := fmt.Sprintf("An install by Git does not work without %s, which Git ignores and that install does not build.", evidence.List(r.ByGit.Lacks))
	d := diagnostic(message, "commit those files, build them in a prepare script that needs no devDependency, or offer only the npm install.")
	return []Diagnostic{d.about(r.ByGit.Lacks[0]).at(r.ByGit.File, r.ByGit.Line)}
}
