package rules

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "sibling-unpublished", Severity: report.Warning,
			Summary: "A sibling that the package needs is neither published nor part of this run.",
			Explanation: "The package was verified with the sibling's own tarball. Users will ask the registry, which does not have that " +
				"version.",
			Example: `"dependencies": {"@acme/kit": "^2.0.0"}    // and only 1.0.0 is published`,
			Fix:     "Publish the sibling first, or verify and publish both together.",
		},
		Needs: []evidence.Kind{evidence.OfSiblings},
		Check: checkSiblingsArePublished,
	})
}

func checkSiblingsArePublished(p *evidence.Package) (found []Diagnostic) {
	for _, s := range siblingsIn(p, evidence.Unpublished) {
		fix := fmt.Sprintf("publish %s first, or verify the monorepo's root and publish both.", s.Name)
		if strings.HasPrefix(s.Name, "@") {
			fix += " If it is published as restricted, log in to the registry."
		}
		found = append(found, aboutSibling(s,
			fmt.Sprintf("It needs the sibling %s@%s%s, which is not published. It was verified with the sibling's packed tarball.", s.Name, s.Version, through(s)),
			fix))
	}
	return found
}
