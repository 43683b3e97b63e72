package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "bin-broken", Severity: report.Warning,
			Summary: "A `bin` program does not work through npm's link.",
			Explanation: "Each program of the installed package is run with `--help`, sealed, through a link as npm makes it. If it gives no answer, " +
				"it is run by its real path too. It is broken if it works only by that path, has no shebang, or dies of a mistake or a " +
				"missing module. One that waits, refuses `--help`, or needs a peer dependency or an interpreter that is not installed is no finding. " +
				"Where the kernel has no seal, only the shebang is checked.",
			Example: `if (import.meta.url === pathToFileURL(process.argv[1]).href) main();    // argv[1] is the link`,
			Fix:     "Begin the file with `#!/usr/bin/env node`, ship JavaScript, and resolve `process.argv[1]` with `realpathSync` before use.",
		},
		Needs: []evidence.Kind{evidence.OfLoad},
		Check: checkBins,
	})
}

func checkBins(p *evidence.Package) (found []Diagnostic) {
	for _, r := range p.Runs {
		for _, bin := range r.Bins {
			if d, broken := binFault(p, bin); broken {
				found = append(found, d.about(bin.Name))
			}
		}
	}
	return found
}

func binFault(p *evidence.Package, bin evidence.BinProgram) (Diagnostic, bool) {
	const resolveLink = "resolve the link before you use the program's own path: realpathSync(process.argv[1]) in Node, or realpath \"$0\" in a shell."
	link, path := bin.ByLink, bin.ByPath
	file, line := bin.File, lineOfOwnPath(p, bin.File)
	var d Diagnostic
	switch {
	case bin.NoShebang:
		d = diagnostic(fmt.Sprintf("The program %s does not begin with a shebang, so a shell takes it for a script of its own.", bin.Name),
			"make `#!/usr/bin/env node`, or the like for its language, the first line.")
		return d.at(file, 0), true
	case link == nil || path == nil:
		return d, false
	case link.ExitCode == 0 && path.Works():
		d = diagnostic(fmt.Sprintf("The program %s does nothing through the link that npm makes for it. It works by its real path.", bin.Name), resolveLink)
	case link.ExitCode != 0 && (path.Works() || diedOfMistake(p, link) && !diedOfMistake(p, path)):
		d = diagnostic(fmt.Sprintf("The program %s fails through the link that npm makes for it, and not by its real path.", bin.Name), resolveLink)
		d.Detail = cmp.Or(link.Error, &evidence.Error{Message: link.Said}).Message
	case diedOfMistake(p, link):
		d = diagnostic(fmt.Sprintf("The program %s dies when it is asked for --help: %s", bin.Name, link.Error.Message), "correct the code there.")
		if line = 0; link.Error.Code == evidence.CodeNoModule {
			d.Fix = `ship it and what it imports as JavaScript, and list its modules in "dependencies". It runs outside Pi, which compiles and supplies nothing for it.`
		}
	default:
		return d, false
	}
	if link.Error != nil && link.Error.Line > 0 {
		file, line = link.Error.File, link.Error.Line
	}
	return d.at(file, line), true
}

// diedOfMistake allows for a missing peer: Pi installs none, but npx and `npm install -g` do.
func diedOfMistake(p *evidence.Package, run *evidence.BinRun) bool {
	if run.Error == nil || !isBug(*run.Error) {
		return false
	}
	peers := slices.Collect(maps.Keys(p.Manifest.Table("peerDependencies")))
	isNamed := func(name string) bool { return hasWord(run.Error.Message, name) }
	return run.Error.Code != evidence.CodeNoModule || !slices.ContainsFunc(slices.Concat(peers, optionalModules(p)), isNamed)
}

// lineOfOwnPath returns the last line at which a program reads the path that it was started by, or 0.
func lineOfOwnPath(p *evidence.Package, file string) int {
	text := p.Source(file)
	if i := strings.LastIndex(text, "argv[1]"); i >= 0 {
		return strings.Count(text[:i], "\n") + 1
	}
	return 0
}
