package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "windows-broken", Severity: report.Warning,
			Summary: "The code cannot work on Windows, which the package does not leave out.",
			Explanation: "Three faults are read from the code, on any system. Windows has `pi`, `npm` and all that npm installs as batch files, " +
				"which `pi.exec`, `spawn` and `execFile` do not start without a shell. Node's own `import()` takes the drive of an absolute path for a URL's scheme; " +
				"in a file that Pi's loader compiles, such as TypeScript, that works. And the `pathname` of a file URL is `/C:/…`, which is no path. " +
				"A file is left out if it tests the platform, or if every file that imports it does. A program whose name is computed is not seen.",
			Example: `spawn("npm", ["test"]);    // ENOENT on Windows`,
			Fix:     "Use `cross-spawn`, `pathToFileURL` or `fileURLToPath`. Or leave Windows out with `\"os\": [\"!win32\"]` in package.json.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkWindows,
	})
}

func checkWindows(r run) (found []Diagnostic) {
	if leavesOutWindows(slicex.Map(r.Manifest.Get("os").Array(), gjson.Result.String)) {
		return nil
	}
	const or = ` Or leave Windows out with "os": ["!win32"] in package.json.`
	for _, fault := range r.Imports.Windows {
		var d Diagnostic
		switch fault.Kind {
		case syntax.NeedsShell:
			d = diagnostic(fmt.Sprintf("On Windows %s is a batch file, and this starts it with no shell, which fails there.", fault.Program),
				"start it with the package cross-spawn, which finds batch files and quotes their arguments."+or).about(fault.Program)
		case syntax.ImportsPath:
			d = diagnostic("This gives import() an absolute path, which Node refuses on Windows.", "import pathToFileURL(path).href, from node:url."+or)
		case syntax.URLPathname:
			d = diagnostic("This takes a URL's pathname for a path. On Windows it is /C:/…, and on any system a space in it is %20.",
				"use fileURLToPath(url), from node:url.")
		}
		found = append(found, d.at(fault.File, fault.Line))
	}
	return found
}

// leavesOutWindows reads the manifest's os as npm does.
func leavesOutWindows(systems []string) bool {
	listsSome := slices.ContainsFunc(systems, func(system string) bool { return !strings.HasPrefix(system, "!") && system != "any" })
	return slices.Contains(systems, "!win32") || listsSome && !slices.Contains(systems, "win32")
}
