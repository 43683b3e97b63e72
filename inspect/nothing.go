package inspect

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/report"
	"github.com/tidwall/gjson"
)

func (r *run) loadedNothing() bool {
	return len(r.loaded.resources)+len(r.loaded.broken) == 0
}

// barrenSources finds the declared folders and globs that have files, none of them a resource.
// Those that hold a file already reported as lost are explained.
func (r *run) barrenSources(kind string, lost []report.Finding) []report.Finding {
	if !r.layout.explicit {
		return nil
	}
	var findings []report.Finding
	for _, e := range r.layout.sources[kind] {
		within := func(file string) bool { return e.root(file) != "" }
		accounted := func(file string) bool {
			_, excluded := r.layout.exclusion(kind, file)
			return within(file) && (excluded || slices.Contains(r.loaded.found[kind], file))
		}
		if slices.ContainsFunc(r.pkg.Tarball.Files, accounted) || slices.ContainsFunc(r.loaded.found[kind], within) || slices.Contains(r.absent, e) ||
			slices.ContainsFunc(lost, func(f report.Finding) bool { return within(f.File) && f.Severity == report.Error }) {
			continue
		}
		message := fmt.Sprintf("pi.%s names %s, where Pi finds no %s.", kind, e.text, singular(kind))
		finding := report.ResourceMissing.Finding(message, wanted[kind])
		if files := r.unpacked(e); len(files) > 0 {
			cause, fix := r.pkg.whyAbsent(files[0])
			finding.Message, finding.Fix = fmt.Sprintf("%s %s %s.", message, files[0], cause), fix
		} else if !slices.ContainsFunc(r.pkg.Tarball.Files, func(file string) bool { return within(file) && !isDocument(file) }) {
			finding = doubtful(finding) // a folder kept for later, with only a README or a .gitkeep
		}
		findings = append(findings, about(e.path(), finding.At(manifestFile, e.line)))
	}
	return findings
}

// wanted says what Pi takes from a folder.
var wanted = map[string]string{
	extensions: "name the file itself. From a folder Pi takes index.ts or index.js, or else each .ts and .js file and each subfolder's index.",
	skills:     "give each skill a folder with a SKILL.md.",
	prompts:    "ship each prompt as a .md file.",
	themes:     "ship each theme as a .json file.",
}

// noResources reports a package that does nothing, unless another finding says why.
func (r *run) noResources() []report.Finding {
	if !r.loadedNothing() || len(r.failing(report.ManifestInvalid, report.ResourceMissing, report.ResourceDropped)) > 0 {
		return nil
	}
	why, fix := r.whyNothing()
	return []report.Finding{report.NoResources.Finding("Pi loads nothing from this package"+why+".", fix).At(manifestFile, r.layout.line("pi"))}
}

func (r *run) whyNothing() (why, fix string) {
	if r.layout.explicit {
		return `: the lists in "pi" select no file`, "list the package's resources there, and check the entries that start with ! or -."
	}
	for _, kind := range resourceKinds {
		switch {
		case r.pkg.shipsAny(kind) && gjson.GetBytes(r.pkg.Tarball.Manifest.Raw, "pi").Exists():
			return `: a "pi" object that lists no resources keeps these Pi versions from scanning ` + kind + "/", fmt.Sprintf(`add %q: ["./%s"] to it.`, kind, kind)
		case r.pkg.shipsAny(kind):
			return ": it finds no " + singular(kind) + " in " + kind + "/", wanted[kind]
		case r.pkg.inCheckout(kind):
			cause, fix := r.pkg.whyAbsent(kind)
			return ": " + kind + "/ " + cause, fix
		}
	}
	why = `: package.json lists no resources under "pi", and there is no extensions/, skills/, prompts/ or themes/ folder`
	entry := "index.ts"
	for _, file := range []string{"index.ts", "index.js", "src/index.ts", "dist/index.js"} {
		if r.pkg.ships(file) {
			entry, why = file, why+". Pi does not look for "+file+` or "main" in an installed package`
			break
		}
	}
	return why, fmt.Sprintf(`add "pi": {"extensions": ["./%s"]} to package.json.`, entry)
}
