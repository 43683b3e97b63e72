package render

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/report"
)

// A matrix is the table of attempted packages by Pi version.
type matrix struct {
	packages []report.Package
	together []report.Finding
	versions []string // oldest first
	advisory bool     // some run is advisory
}

func newMatrix(r *report.Report) matrix {
	m := matrix{together: r.Findings}
	for _, p := range r.Packages {
		if p.Status == report.Skipped {
			continue
		}
		m.packages = append(m.packages, p)
		for _, run := range p.Runs {
			m.advisory = m.advisory || run.Advisory
			if !slices.Contains(m.versions, run.Pi) {
				m.versions = append(m.versions, run.Pi)
			}
		}
	}
	slices.SortStableFunc(m.versions, func(a, b string) int {
		va, errA := semver.NewVersion(a)
		vb, errB := semver.NewVersion(b)
		if errA != nil || errB != nil {
			return 0
		}
		return va.Compare(vb)
	})
	return m
}

// cells returns a package's cell for each version, empty where it did not run.
func (m matrix) cells(p report.Package, cell func(report.Run) string) []string {
	cells := make([]string, len(m.versions))
	for _, run := range p.Runs {
		cells[slices.Index(m.versions, run.Pi)] += cell(run)
	}
	return cells
}

// warned reports whether a run has a finding: its own, or the tarball's.
func warned(p report.Package, run report.Run) bool {
	return slices.ContainsFunc(p.Findings, func(f report.Finding) bool { return len(f.Pi) == 0 || slices.Contains(f.Pi, run.Pi) })
}

// warned reports whether a package has a finding, alone or together with others.
func (m matrix) warned(p report.Package) bool {
	return len(p.Findings) > 0 || slices.ContainsFunc(m.together, func(f report.Finding) bool { return slices.Contains(f.Packages, p.Name) })
}

// star marks an advisory run.
func star(run report.Run) string {
	if run.Advisory {
		return "*"
	}
	return ""
}

// loaded describes what the newest Pi that loaded the package found in it.
func loaded(p report.Package) string {
	for _, run := range slices.Backward(p.Runs) {
		if text := inventory(run.Inventory); text != "" && run.Stages.Load == report.Passed {
			return text
		}
	}
	return ""
}
