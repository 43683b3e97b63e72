package render

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/report"
)

// This file words how a report differs from the one that --known names, or from an installed package's latest release.

const knownLabel = "known"

// placeAndID says which finding is meant, as in "index.ts:3, id 7f3a91c2".
func placeAndID(f report.Finding) string {
	if f.ID == "" {
		return place(f)
	}
	return strings.TrimPrefix(place(f)+", "+idOf(f), ", ")
}

func goneRemarks(gone []report.Finding) (all []remark) {
	for _, f := range gone {
		all = append(all, remark{label: "gone", text: strings.TrimSpace(fmt.Sprintf("%s[%s] %s", f.Severity, f.Rule, placeAndID(f)))})
	}
	return all
}

func goneCount(r *report.Report) int {
	n := len(r.Gone)
	for _, p := range r.Packages {
		n += len(p.Gone)
	}
	return n
}

func newerRemarks(p report.Package) []remark {
	if p.Newer == nil {
		return nil
	}
	outcome := map[report.Status]string{
		report.Passed: "%s passes, so update this package first.", report.Failed: "%s breaks too.", report.Errored: "%s could not be verified.",
	}[p.Newer.Status]
	return []remark{{label: "newer release", text: fmt.Sprintf(outcome, p.Newer.Version)}}
}
