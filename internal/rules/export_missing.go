package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "export-missing", Severity: report.Error,
			Summary: "The code uses a name that this Pi version does not export.",
			Explanation: "A name that is not exported is `undefined`, so the package loads and then throws where it is used. The names " +
				"come from each Pi itself. A name that the code tests for is not a fault, and one that is used only inside `try` " +
				"is at most a warning.",
			Example: `import { AuthStorage } from "@earendil-works/pi-coding-agent";
AuthStorage.create();`,
			Fix: "Do as the entry of Pi's changelog says that the finding quotes. For a name that is too new, test for it first or narrow the peer range, which `piverify compat` finds.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkExports,
	})
}

// mayComeOfUndefined reports whether the engine refused to use a value, or to link an import.
func (f fault) mayComeOfUndefined() bool {
	return f.RaisedBy == evidence.ByEngine && (f.Class == "TypeError" || f.Class == "SyntaxError")
}

func checkExports(r run) (found []Diagnostic) {
	for _, bad := range r.Imports.Faults {
		if bad.Problem != imports.MissingExport {
			continue
		}
		d := diagnostic(
			fmt.Sprintf("%s does not export %s in these Pi versions. The name is undefined, and the code throws where it is used.", bad.Specifier, bad.Name),
			changeFix(r, bad.Specifier, bad.Name, "stop using it, test for it before use, or narrow the peer range to the versions that have it."))
		d.Fix = withUses(d.Fix, exportUses(r, bad))
		found = append(found, atImport(d.about(bad.Name), bad).causing(effectsOf(r, func(f fault) bool {
			return f.mayComeOfUndefined() && (hasWord(f.Message, bad.Name) || hasWord(r.SourceLine(f.File, f.Line), bad.Local))
		})))
	}
	return found
}
