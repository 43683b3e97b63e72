package rules

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "import-missing", Severity: report.Error,
			Summary: "A reachable import will not resolve for users.",
			Explanation: "The import graph is walked through the installed copy, with lazy imports, `require`, re-exports, and the scripts " +
				"of workers and child processes. So are the scripts that a skill has the model run with Node or tsx, but not their " +
				"modules if the skill or the script installs them. Letter case counts on every system. Pi's own modules are out of reach of " +
				"`createRequire`, workers, children, and `import()` in JavaScript that the runtime loads by itself. Types, unused " +
				"TypeScript imports, optional dependencies, and imports whose failure is caught are not faults. A catch in another file, or " +
				"several calls away, counts only if it goes on without the error. A fallback for an import that resolves is no fault, nor is a second " +
				"try after the code has run `npm install`.",
			Example: `const { show } = await import("./report.ts");    // and "files" leaves report.ts out`,
			Fix:     "Ship the file, or put the module in `dependencies`: Pi installs neither peers nor devDependencies.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkImports,
	})
}

func checkImports(r run) (found []Diagnostic) {
	for _, bad := range r.Imports.Faults {
		if bad.Problem == imports.MissingExport || bad.Problem == imports.BadSyntax && piReported(r, bad.File) {
			continue
		}
		caused := effectsOf(r, func(f fault) bool { return failedToImport(f, bad.Specifier) })
		if len(caused) == 0 && isOptionalImport(r, bad) {
			continue
		}
		d := diagnostic(describeImport(r.Package, bad)).about(bad.Specifier)
		d.Effect = moduleAbsent(imports.PackageName(bad.Specifier))
		found = append(found, atImport(d, bad).causing(caused))
	}
	return found
}

// piReported reports whether Pi itself has complained of a file, which is the better account.
func piReported(r run, file string) bool {
	return len(effectsOf(r, func(f fault) bool { return f.File == file || strings.Contains(f.text(), file) })) > 0
}

// isOptionalImport reports whether users may lack a module: the manifest says so, or
// a library asks for it, as libraries do for features that few of their users want.
func isOptionalImport(r run, bad imports.Fault) bool {
	name := imports.PackageName(bad.Specifier)
	return bad.Problem == imports.NotFound && name != "" && (bad.Via != "" || slices.Contains(optionalModules(r.Package), name))
}

func describeImport(p *evidence.Package, bad imports.Fault) (message, fix string) {
	quoted := strconv.Quote(bad.Specifier)
	if message, fix := describeScriptImport(p, bad); message != "" {
		return message, fix
	}
	switch bad.Problem {
	case imports.WrongCase:
		return quoted + " differs in letter case from " + bad.Detail + ", so it does not resolve on Linux.", "spell the import as the file is spelt."
	case imports.NotSupplied:
		return "Pi does not supply " + quoted + ".", "import from a module that this Pi supplies, or narrow the peer range to the versions that have this one."
	case imports.Unmapped:
		return "Pi supplies " + quoted + " only to the imports that its own loader handles. The runtime handles this one, and will not find it.",
			"use a static import in a file that the extension imports. Pi's mapping does not reach createRequire, resolve(), workers, child processes, or import() in JavaScript that the runtime loads by itself."
	case imports.NeedsJiti:
		return "Node handles this import, not Pi's loader, and Node will not take " + quoted + " to mean " + bad.Detail + ".",
			"name a JavaScript file in full, with its extension."
	case imports.NeedsCompiler:
		return "Node itself has to run " + quoted + ", and it refuses TypeScript under node_modules, where Pi installs the package.",
			"ship that file as JavaScript."
	case imports.BadSyntax:
		return "This file is imported, and does not parse: " + bad.Detail + ".", "correct the syntax."
	}
	if bad.Target != "" {
		return describeMissingFile(p, quoted, bad.Target)
	}
	return describeMissingModule(p, quoted, bad.Specifier)
}

// describeScriptImport explains the faults that only a skill's script can have. Otherwise the message is "".
func describeScriptImport(p *evidence.Package, bad imports.Fault) (message, fix string) {
	name := imports.PackageName(bad.Specifier)
	if !bad.InScript || name == "" {
		return "", ""
	}
	if bad.Problem == imports.Unmapped || bad.Problem == imports.NotSupplied {
		return fmt.Sprintf("A skill's script runs outside Pi, so Pi does not supply %q to it.", bad.Specifier),
			"do without it, or move the work into a tool of an extension."
	}
	for dir := path.Dir(bad.File); bad.Problem == imports.NotFound && evidence.Inside(dir) && dir != "."; dir = path.Dir(dir) {
		if nested := path.Join(dir, evidence.ManifestFile); evidence.Manifest(p.Text[nested]).Table("dependencies")[name] != "" {
			return fmt.Sprintf("%q will not resolve for users: only %s declares it, and neither `pi install` nor the skill installs that.", bad.Specifier, nested),
				fmt.Sprintf(`add %s to the package's own "dependencies", or have the skill say to run npm install in %s.`, name, dir)
		}
	}
	return "", ""
}

func describeMissingFile(p *evidence.Package, quoted, target string) (message, fix string) {
	if hoistedDependency(p, target) != "" {
		return quoted + " leads out of the package to a dependency, and this Pi's install has no such file beside the package.",
			fmt.Sprintf("import the dependency by its name, as in %q, and check that it ships the file.", path.Join(p.Name, target))
	}
	if !evidence.Inside(target) {
		return quoted + " leads out of the package, to a file that users will not have.", "move the file into the package, or depend on a package that has it."
	}
	for _, file := range []string{target + ".ts", target + ".js", stem(target) + ".ts", target + "/index.ts", target + "/index.js"} {
		if p.Checkout.Has(file) && !p.Ships(file) && (!p.Checkout.Has(target) || evidence.Below(target, file)) {
			target = file
			break
		}
	}
	cause, fix := whyAbsent(p, target)
	return fmt.Sprintf("%s will not resolve for users: %s %s.", quoted, target, cause), fix
}

func describeMissingModule(p *evidence.Package, quoted, specifier string) (message, fix string) {
	name := imports.PackageName(specifier)
	in := func(field string) bool { return p.Manifest.Table(field)[name] != "" }
	message, fix = quoted+" will not resolve for users: ", "move "+name+` to "dependencies".`
	switch {
	case strings.HasPrefix(specifier, "#"):
		return message + `"imports" in package.json maps it to no file in the tarball.`, "correct the mapping, and ship its target."
	case name == "":
		return message + "it is a location outside the package.", "use a path relative to this file."
	case name == p.Name || in("dependencies"):
		return message + name + " is installed, but has no such file or export.", "import a path that " + name + " ships and exports."
	case in("peerDependencies"):
		return message + name + " is a peer dependency, and Pi does not install peers.", fix
	case in("optionalDependencies"):
		return message + name + " is optional and was not installed, but the code needs it.", "import it with import() inside try, and carry on without it."
	case in("devDependencies"):
		return message + name + " is only a devDependency.", fix
	case strings.HasPrefix(name, "@/") || name == "~" || p.ShipsAny(name):
		return message + "Pi does not read the path aliases of tsconfig.json.", `use a relative path, or "imports" in package.json.`
	}
	return message + name + " is not a dependency, and Pi does not supply it.", "add " + name + ` to "dependencies".`
}

// atImport places a diagnostic at the author's line, which for a dependency's fault is the one that imports it.
func atImport(d Diagnostic, bad imports.Fault) Diagnostic {
	if bad.Via != "" {
		d.Message = "In the dependency " + bad.Via + ", which this line imports: " + d.Message
		d.Fix = "use a version of " + bad.Via + " that works with this Pi, or narrow the peer range."
	}
	if bad.Doubtful {
		d = d.asWarning()
	}
	return d.at(bad.File, bad.Line)
}
