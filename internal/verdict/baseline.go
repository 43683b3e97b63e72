package verdict

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/surface"
	"github.com/piverify/piverify/report"
)

// baseline returns the comparison with an earlier release, if a run has made one.
func baseline(p *evidence.Package, judged []rules.Diagnostic, policy Policy) *report.Baseline {
	for _, r := range p.Runs {
		if r.Baseline == nil {
			continue
		}
		changes := append([]report.Change{}, surface.Compare(r.Baseline.Offer, r.Offer(&p.Contents))...)
		b := &report.Baseline{Version: r.Baseline.Version, Pi: r.Pi, Changes: changes, SuggestedBump: surface.Bump(r.Baseline.Version, changes), Upgrade: report.Passed}
		for _, d := range r.Baseline.Differences {
			b.StepChanges = append(b.StepChanges, surface.StepChange(d))
		}
		if b.StepsCompared = r.Baseline.Compared; r.Baseline.Upgrade == nil {
			b.Upgrade = report.Skipped
		} else if slices.ContainsFunc(judged, func(d rules.Diagnostic) bool { return d.Rule == report.UpgradeFailed && (policy.Strict || isError(d)) }) {
			b.Upgrade = report.Failed
		}
		return b
	}
	return nil
}
