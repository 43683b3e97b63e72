package verdict

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

// needsPi returns the oldest Pi that has the API that a package uses, if a run has found one.
func needsPi(p *evidence.Package) *report.NeedsPi {
	for _, r := range p.Runs {
		if r.API.Need == nil {
			continue
		}
		need := &report.NeedsPi{Version: r.API.Need.Version}
		for _, use := range r.API.Need.Because {
			need.Because = append(need.Because, report.Use{Name: use.Name, File: use.File, Line: use.Line})
		}
		return need
	}
	return nil
}
