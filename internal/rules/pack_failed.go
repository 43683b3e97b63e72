package rules

import (
	"fmt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "pack-failed", Severity: report.Error,
			Summary: "The packer failed.",
			Explanation: "piverify packs with the tool that would publish the package, lifecycle scripts included. When that fails, there " +
				"is no tarball to publish either.",
			Example: `"scripts": {"prepack": "tsc"}    // and tsc reports an error`,
			Fix:     "Run the packer in the package's folder, and correct what it names.",
		},
		Needs: []evidence.Kind{evidence.OfTarball, evidence.OfSiblings},
		Check: checkPack,
	})
}

func checkPack(p *evidence.Package) []Diagnostic {
	found := packFaults(p, report.PackFailed)
	for _, s := range siblingsIn(p, evidence.Unpackable) {
		d := aboutSibling(s,
			fmt.Sprintf("It needs the sibling %s%s, which cannot be packed.", s.Name, through(s)),
			fmt.Sprintf("correct %s: `piverify %s` shows the line.", s.Name, s.Target))
		found = append(found, d)
	}
	return found
}

// packFaults returns the reasons why there is no tarball that belong to one rule.
func packFaults(p *evidence.Package, rule report.RuleID) (found []Diagnostic) {
	for _, f := range p.PackFaults {
		if f.Rule == rule {
			found = append(found, Diagnostic{Finding: f, Halted: true})
		}
	}
	return found
}
