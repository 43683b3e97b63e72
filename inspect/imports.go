package inspect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

// ReadAhead parses the code that Pi is likely to load, so that Run finds that
// done. It is optional, and meant for the time when the package is being installed.
func (in *Inspector) ReadAhead() {
	var entries []imports.Entry
	for _, file := range in.pkg.Tarball.Files {
		if slices.ContainsFunc(in.layout.sources[extensions], func(e entry) bool {
			root := e.root(file)
			return root == file || scansFor(root, file)
		}) {
			entries = append(entries, imports.Entry{File: file})
		}
	}
	in.walker.Walk(in.pkg.Tarball.Dir, entries, imports.Host{})
}

func (r *run) walkImports() {
	defer r.phase("imports", time.Now())
	var entries []imports.Entry
	if r.loaded != nil {
		for _, extension := range r.loaded.extensions {
			entries = append(entries, imports.Entry{File: extension.Path, Loaded: true})
		}
		for _, file := range r.loaded.broken {
			entries = append(entries, imports.Entry{File: file})
		}
	}
	// A Pi that is one bundle or one binary has no files to alias its modules to.
	runtime := r.install.Runtime
	aliased := runtime.Node != "" && !strings.Contains(strings.TrimPrefix(runtime.Entry, runtime.PackageDir), "bundle")
	r.graph = r.walker.Walk(r.install.Dir, entries, imports.Host{Modules: r.host.Modules, Aliased: aliased})
	if len(r.graph.Unread) > 0 {
		r.note("The imports of these files were not followed, as they are too large or could not be parsed: " + list(r.graph.Unread) + ".")
	}
}

func (r *run) importFaults() []cause {
	var causes []cause
	for _, fault := range r.graph.Faults {
		c := cause{explains: func(symptom report.Finding) bool { return failedToImport(symptom, fault.Specifier) }}
		switch {
		case fault.Problem == imports.MissingExport:
			c = r.exportMissing(fault)
		case r.saidElsewhere(fault) || r.isOptional(fault) && !slices.ContainsFunc(r.symptoms, c.explains):
			continue
		default:
			c.Finding = about(fault.Specifier, report.ImportMissing.Finding(r.describeImport(fault)))
		}
		if fault.Via != "" {
			c.Message = "In the dependency " + fault.Via + ", which this line imports: " + c.Message
			c.Fix = "use a version of " + fault.Via + " that works with this Pi, or narrow the peer range."
		}
		if c.Finding = c.At(fault.File, fault.Line); fault.Doubtful {
			c.Finding = doubtful(c.Finding)
		}
		causes = append(causes, c)
	}
	return foldRepeats(causes)
}

// maxPlaces is how many lines get a finding each for one fault.
const maxPlaces = 3

// foldRepeats lists the further places of a fault under its first.
func foldRepeats(causes []cause) []cause {
	var kept []cause
	first, places := map[string]int{}, map[string][]string{}
	for _, c := range causes {
		key := string(c.Severity) + c.Message
		if places[key] = append(places[key], fmt.Sprintf("%s:%d", c.File, c.Line)); len(places[key]) == 1 {
			first[key] = len(kept)
		}
		if len(places[key]) <= maxPlaces {
			kept = append(kept, c)
		} else {
			kept[first[key]].Detail = "Also at " + list(places[key][maxPlaces:])
		}
	}
	return kept
}

// saidElsewhere reports whether another finding is a better account of the fault.
func (r *run) saidElsewhere(fault imports.Fault) bool {
	if fault.Problem == imports.BadSyntax {
		return slices.ContainsFunc(r.symptoms, func(symptom report.Finding) bool {
			return symptom.File == fault.File || strings.Contains(evidence(symptom), fault.File)
		})
	}
	return slices.ContainsFunc(r.failing(report.LocalDependency), func(f report.Finding) bool {
		return f.Name == imports.PackageName(fault.Specifier)
	})
}

// isOptional reports whether users may lack a module: the manifest says so, or
// a library asks for it, as libraries do for features that few of their users want.
func (r *run) isOptional(fault imports.Fault) bool {
	name := imports.PackageName(fault.Specifier)
	return fault.Problem == imports.NotFound && name != "" && (fault.Via != "" || r.optionalModules()[name])
}

func (r *run) describeImport(fault imports.Fault) (message, fix string) {
	quoted := fmt.Sprintf("%q", fault.Specifier)
	switch fault.Problem {
	case imports.WrongCase:
		return quoted + " differs in letter case from " + fault.Detail + ", so it does not resolve on Linux.", "spell the import as the file is spelt."
	case imports.NotSupplied:
		return "Pi does not supply " + quoted + ".", "import from a module that this Pi supplies, or narrow the peer range to the versions that have this one."
	case imports.Unmapped:
		return "Pi supplies " + quoted + " only to the imports that its own loader handles. Node handles this one, and will not find it.",
			"use a static import in a file that the extension imports. Pi's mapping does not reach createRequire, resolve(), workers, child processes, or import() in JavaScript that Node loads by itself."
	case imports.NeedsJiti:
		return "Node handles this import, not Pi's loader, and Node will not take " + quoted + " to mean " + fault.Detail + ".",
			"name a JavaScript file in full, with its extension."
	case imports.NeedsCompiler:
		return "Node itself has to run " + quoted + ", and it refuses TypeScript under node_modules, where Pi installs the package.",
			"ship that file as JavaScript."
	case imports.BadSyntax:
		return "This file is imported, and does not parse: " + fault.Detail + ".", "correct the syntax."
	}
	if fault.Target != "" {
		return r.describeMissingFile(quoted, fault.Target)
	}
	return r.describeMissingModule(quoted, fault.Specifier)
}

func (r *run) describeMissingFile(quoted, target string) (message, fix string) {
	if !inside(target) {
		return quoted + " leads out of the package, to a file that users will not have.", "move the file into the package, or depend on a package that has it."
	}
	for _, file := range []string{target + ".ts", target + ".js", stem(target) + ".ts", target + "/index.ts", target + "/index.js"} {
		if r.pkg.inCheckout(file) && !r.pkg.ships(file) && (!r.pkg.inCheckout(target) || below(target, file)) {
			target = file
			break
		}
	}
	cause, fix := r.pkg.whyAbsent(target)
	return fmt.Sprintf("%s will not resolve for users: %s %s.", quoted, target, cause), fix
}

func (r *run) describeMissingModule(quoted, specifier string) (message, fix string) {
	manifest, name := r.pkg.Tarball.Manifest, imports.PackageName(specifier)
	message, fix = quoted+" will not resolve for users: ", "move "+name+` to "dependencies".`
	switch {
	case strings.HasPrefix(specifier, "#"):
		return message + `"imports" in package.json maps it to no file in the tarball.`, "correct the mapping, and ship its target."
	case name == "":
		return message + "it is a location outside the package.", "use a path relative to this file."
	case name == manifest.Name || manifest.Dependencies[name] != "":
		return message + name + " is installed, but has no such file or export.", "import a path that " + name + " ships and exports."
	case manifest.PeerDependencies[name] != "":
		return message + name + " is a peer dependency, and Pi does not install peers.", fix
	case manifest.OptionalDependencies[name] != "":
		return message + name + " is optional and was not installed, but the code needs it.", "import it with import() inside try, and carry on without it."
	case manifest.DevDependencies[name] != "":
		return message + name + " is only a devDependency.", fix
	case strings.HasPrefix(name, "@/") || name == "~" || r.pkg.shipsAny(name):
		return message + "Pi does not read the path aliases of tsconfig.json.", `use a relative path, or "imports" in package.json.`
	}
	return message + name + " is not a dependency, and Pi does not supply it.", "add " + name + ` to "dependencies".`
}

var importError = regexp.MustCompile(`Cannot find (module|package)|MODULE_NOT_FOUND|not defined by "exports"|No "exports" main|import specifier|Stripping types|Directory import`)

// failedToImport reports whether a symptom is the failure to import a specifier.
// Loaders quote it whole or as the path that they tried, so its last part is what they share.
func failedToImport(symptom report.Finding, specifier string) bool {
	text := evidence(symptom)
	named := func(name string) bool { return name != "" && hasWord(firstLine(text), name) }
	return importError.MatchString(text) && (named(path.Base(specifier)) || named(imports.PackageName(specifier)))
}

func hasWord(text, word string) bool {
	return regexp.MustCompile(`(^|[^\w$-])` + regexp.QuoteMeta(word) + `($|[^\w$-])`).MatchString(text)
}

var undefinedValue = regexp.MustCompile(`undefined|is not (a function|a constructor|an object|iterable|callable)|does not provide an export`)

func (r *run) exportMissing(fault imports.Fault) cause {
	finding := report.ExportMissing.Finding(
		fmt.Sprintf("%s does not export %s in these Pi versions. The name is undefined, and the code throws where it is used.", fault.Specifier, fault.Name),
		"stop using it, test for it before use, or narrow the peer range to the versions that have it.")
	return cause{Finding: about(fault.Name, finding), explains: func(symptom report.Finding) bool {
		return undefinedValue.MatchString(symptom.Message) &&
			(hasWord(symptom.Message, fault.Name) || hasWord(r.pkg.line(symptom.File, symptom.Line), fault.Local))
	}}
}

// undeclaredImports finds the packages that are there only because another one needs them.
func (r *run) undeclaredImports() []report.Finding {
	manifest := r.pkg.Tarball.Manifest
	seen := map[string]bool{manifest.Name: true}
	for _, declared := range []map[string]string{manifest.Dependencies, manifest.OptionalDependencies, manifest.PeerDependencies} {
		for name := range declared {
			seen[name] = true
		}
	}
	var findings []report.Finding
	for _, dependency := range r.graph.Dependencies {
		name := dependency.Name
		if seen[name] || r.pkg.shipsAny("node_modules/"+name) || below("node_modules", dependency.File) {
			continue
		}
		seen[name] = true
		findings = append(findings, about(name, report.ImportUndeclared.Finding(
			name+` is not in "dependencies". It resolves only because another package brings it along, which any update can change.`,
			"add "+name+` to "dependencies".`).At(dependency.File, dependency.Line)))
	}
	return findings
}
