package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "sibling-changed", Severity: report.Warning,
			Summary: "A sibling differs from what is published under its version.",
			Explanation: "A published version cannot be replaced, so users get the registry's copy and not the one in the tree. The " +
				"package is verified with the registry's.",
			Example: `"version": "1.0.0"    // in a sibling that was edited after 1.0.0 was published`,
			Fix:     "Raise the sibling's version.",
		},
		Needs: []evidence.Kind{evidence.OfSiblings},
		Check: checkSiblingsAreUnchanged,
	})
}

func checkSiblingsAreUnchanged(p *evidence.Package) (found []Diagnostic) {
	for _, s := range siblingsIn(p, evidence.Changed) {
		found = append(found, aboutSibling(s,
			fmt.Sprintf("The sibling %s@%s%s is already published with other contents. Users get the published copy, so it was verified with that.", s.Name, s.Version, through(s)),
			fmt.Sprintf("raise the version of %s, and the range here if this package needs the change.", s.Name)))
	}
	return found
}
