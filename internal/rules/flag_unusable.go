package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "flag-unusable", Severity: report.Error,
			Summary: "A flag does not do what it says.",
			Explanation: "Pi adds the dashes to a flag's name itself, and takes its own flags before any extension's. It parses flags after the extensions " +
				"have loaded, so one that is read only in the factory always has its default, which is a warning.",
			Example: `pi.registerFlag("--token", { type: "string" });`,
			Fix:     "Register the bare name, and call `getFlag` in a hook, a tool or a command.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfTour, evidence.OfScenarios},
		CheckRun: checkFlags,
	})
}

var flagUnusableWordings = map[string]wording{
	evidence.EarlyFlag: {
		message: "The flag --{name} is read only while the package loads. Pi has not parsed it by then, so it is ignored.", severity: report.Warning,
		fix: "call getFlag in a session_start hook, or where the value is used.",
	},
}

func checkFlags(r run) (found []Diagnostic) {
	if r.Loaded == nil {
		return nil
	}
	for _, flag := range r.Loaded.Of(evidence.Flags) {
		var d Diagnostic
		switch bare := strings.TrimLeft(flag.Name, "-"); {
		case bare != flag.Name:
			d = diagnostic(fmt.Sprintf("The flag is registered as %q. Pi adds the dashes itself, so it refuses --%s as unknown.", flag.Name, bare),
				fmt.Sprintf("write %q, here and in getFlag.", bare))
		case slices.Contains(r.Host.Flags, flag.Name):
			d = diagnostic(fmt.Sprintf("These Pi versions take --%s for themselves, so the package never gets it.", flag.Name),
				"give the flag a name of its own, such as one that begins with the package's.")
		default:
			continue
		}
		found = append(found, d.about(flag.Name).at(declaration(r, flag)))
	}
	// The code may read a flag again in a place that the tour did not reach.
	return append(found, slicex.Filter(breaches(r, flagUnusableWordings), func(d Diagnostic) bool {
		return len(matches(r, regexp.MustCompile(`getFlag\(\s*["'\x60]`+regexp.QuoteMeta(d.Name)+`["'\x60]`))) <= 1
	})...)
}
