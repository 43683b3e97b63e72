package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "config-ineffective", Severity: report.Warning,
			Summary: "A part of piverify.yaml, or a piverify-ignore comment, does not do what it seems to.",
			Explanation: "An `ignore` that matches nothing will hide a future fault for no reason, and a comment with no reason silences nothing. A mock of the package's own tool means " +
				"that the scenario does not test that tool. A `skip` that matches nothing protects nothing, so the tour stays sealed until it is fixed. " +
				"An expectation that cannot fail tests nothing, and an `exclude` glob is not read as a line of .npmignore is.",
			Example: `ignore: [{rule: tool-schema, name: gone, reason: Anthropic only}]`,
			Fix:     "Remove the entry, or correct its name.",
		},
		Needs: []evidence.Kind{evidence.OfLoad, evidence.OfScenarios},
		Check: func(p *evidence.Package) []Diagnostic {
			return slices.Concat(checkSkips(p), checkExcludes(p), checkComments(p))
		},
		CheckRun: checkPlaybook,
	})
}

func checkSkips(p *evidence.Package) (found []Diagnostic) {
	for _, skip := range p.UnmatchedSkips {
		fix := "remove it, or correct its name."
		if skip.Near != "" {
			fix = fmt.Sprintf("did you mean %s?", skip.Near)
		}
		message := fmt.Sprintf("The skip of %s matches no tool, command, shortcut or flag. The tour stays sealed until it is fixed.", skip.Name)
		found = append(found, diagnostic(message, fix).about(skip.Name).at(skip.File, skip.Line))
	}
	return found
}

// checkExcludes finds a glob that matches nothing, and would match in .npmignore. There a
// leading slash stands for the root, and a name with no other slash matches in any folder.
func checkExcludes(p *evidence.Package) (found []Diagnostic) {
	for _, item := range p.Expect.Exclude {
		meant, anchored := strings.CutPrefix(item.Text, "/")
		if !anchored && !strings.Contains(path.Clean(meant), "/") {
			meant = "**/" + meant
		}
		if files := filesMatching(p, meant); len(files) > 0 && len(filesMatching(p, item.Text)) == 0 {
			found = append(found, diagnostic(fmt.Sprintf("The exclude glob %s misses %s, which it would match in .npmignore.", item.Text, evidence.List(files)),
				fmt.Sprintf("write %q.", meant)).about(item.Text).at(p.Expect.File, item.Line))
		}
	}
	return found
}

func checkPlaybook(r run) (found []Diagnostic) {
	for i, s := range r.Scenarios {
		for _, part := range s.Ineffective {
			d := diagnostic(fmt.Sprintf("In the scenario %q, %s.", s.Name, part.What), part.Fix)
			d.Scenario = i + 1
			found = append(found, d.about(s.Name).at(s.File, part.Line))
		}
		for _, mock := range s.Mocks {
			var d Diagnostic
			switch {
			case mock.Own:
				d = diagnostic(fmt.Sprintf("The mock of %s replaces the package's own tool, whose code is then not tested.", mock.Tool),
					"remove the mock, and stub what the tool talks to with `bin` or `http`.")
			case !mock.Exists:
				d = diagnostic(fmt.Sprintf("The mock of %s has no effect, because there is no such tool.", mock.Tool), "correct its name, or remove it.")
			default:
				continue
			}
			d.Scenario = i + 1
			found = append(found, d.about(mock.Tool).at(s.File, mock.Line))
		}
	}
	return found
}

// UnusedIgnore returns the diagnostic for an ignore of a rule or an id that matched nothing. Only the verdict can know that.
func UnusedIgnore(p *evidence.Package, of, file string, line int) Diagnostic {
	finding := report.ConfigIneffective.Finding(fmt.Sprintf("This ignore of %s matches no finding.", of), "remove it, or correct what it names.")
	return Diagnostic{Finding: finding, Targets: []string{p.Target}}.about(of).at(file, line)
}
