package rules

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "no-resources", Severity: report.Error,
			Summary: "Pi loaded nothing from the package.",
			Explanation: "An installed package is read through its `pi` object or, with none, its `extensions/`, `skills/`, `prompts/` and " +
				"`themes/` folders. `main` and a root `index.ts` are not looked for. Before Pi 1.5.0, a `pi` object with only an " +
				"image or a video turns the folders off too.",
			Example: `{"name": "pi-demo", "main": "index.ts"}`,
			Fix:     "List the resources under `pi`, or move them into the conventional folders.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkAnythingLoads,
	})
}

func checkAnythingLoads(r run) []Diagnostic {
	if !r.Started || r.Loaded == nil || !r.Loaded.Empty() {
		return nil
	}
	if slices.ContainsFunc(r.Layout.Outside, func(e evidence.Entry) bool { return loadsFromDependency(r, e) }) {
		return nil
	}
	why, fix := whyNothingLoads(r.Package)
	d := diagnostic("Pi loads nothing from this package"+why+".", fix).at(evidence.ManifestFile, r.ManifestLine("pi"))
	d.Effect, d.Explains = nothingLoaded, []Effect{nothingLoaded}
	return []Diagnostic{d}
}

func whyNothingLoads(p *evidence.Package) (why, fix string) {
	for _, e := range p.Layout.Outside {
		if dependency := hoistedDependency(p, e.Text); dependency != "" {
			return ": under these Pi versions npm does not install " + dependency + " beside it", "bundle " + dependency + ", or narrow the peer range."
		}
	}
	if p.Layout.Explicit {
		return `: the lists in "pi" select no file`, "list the package's resources there, and check the entries that start with ! or -."
	}
	for _, kind := range evidence.ResourceKinds {
		switch {
		case p.ShipsAny(kind) && p.Manifest.Get("pi").Exists():
			return `: a "pi" object that lists no resources keeps these Pi versions from scanning ` + kind + "/", fmt.Sprintf(`add %q: ["./%s"] to it.`, kind, kind)
		case p.ShipsAny(kind):
			return ": it finds no " + singular(kind) + " in " + kind + "/", folderFixes[kind]
		case p.Checkout.Has(kind):
			cause, fix := whyAbsent(p, kind)
			return ": " + kind + "/ " + cause, fix
		}
	}
	why = `: package.json lists no resources under "pi", and there is no extensions/, skills/, prompts/ or themes/ folder`
	entry := "index.ts"
	for _, file := range []string{"index.ts", "index.js", "src/index.ts", "dist/index.js"} {
		if p.Ships(file) {
			entry, why = file, why+". Pi does not look for "+file+` or "main" in an installed package`
			break
		}
	}
	return why, fmt.Sprintf(`add "pi": {"extensions": ["./%s"]} to package.json.`, entry)
}
