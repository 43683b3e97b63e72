package verdict

import (
	"slices"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// noNews returns the earlier findings that are to fail nothing. That is not so for the one that
// is checked again, nor for its twins, which may take its id when the others are not played.
func (p Policy) noNews(earlier []report.Finding) []report.Finding {
	sought := slicex.First(earlier, p.isSought)
	return slicex.Filter(earlier, func(old report.Finding) bool {
		return sought.ID == "" || !isAt(sought, old) || sought.Message != old.Message
	})
}

func (p Policy) isSought(f report.Finding) bool { return p.Only != "" && f.ID == p.Only }

// narrow leaves in a concluded report only what concerns the finding that was checked again, and what is new.
func (p Policy) narrow(r *report.Report) {
	isKnown := func(f report.Finding) bool { return f.Known }
	// A package that passes has played all that it was to, so the finding would have shown.
	goneFrom := func(earlier, present []report.Finding) []report.Finding {
		if r.Status != report.Passed || slices.ContainsFunc(present, p.isSought) {
			return nil
		}
		return slicex.Filter(earlier, p.isSought)
	}
	r.Only, r.Notes = p.Only, []string{"This is no full verdict: only that finding was checked. Run piverify without --only before you publish."}
	r.Gone = goneFrom(p.Known.Findings, slices.Concat(r.Findings, r.Ignored))
	r.Findings, r.Ignored = slices.DeleteFunc(r.Findings, isKnown), slicex.Filter(r.Ignored, p.isSought)
	for i := range r.Packages {
		pkg := &r.Packages[i]
		pkg.Gone = goneFrom(p.earlier(pkg.Name).Findings, slices.Concat(pkg.Findings, pkg.Ignored))
		pkg.Findings, pkg.Ignored = slices.DeleteFunc(pkg.Findings, isKnown), slicex.Filter(pkg.Ignored, p.isSought)
		pkg.Coverage, pkg.Unreached, pkg.NeedsPi, pkg.Notes = nil, report.Unreached{}, nil, nil
	}
}
