package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

const knownStandsNote = "A known error stops further checks. It fails the run, since those did not run."

// earlier returns what the known report has of a package.
func (p Policy) earlier(name string) report.Package {
	return slicex.First(cmp.Or(p.Known, &report.Report{}).Packages, func(old report.Package) bool { return old.Name == name && old.Status != report.Skipped })
}

// withIDs gives the findings of a report that has no ids those of the diagnostics that they are.
func withIDs(earlier []report.Finding, found []rules.Diagnostic) []report.Finding {
	earlier = slices.Clone(earlier)
	taken := map[string]bool{}
	// A message may have been reworded since, so it only decides between findings that are otherwise alike.
	for _, exact := range []bool{true, false} {
		for i, old := range earlier {
			if old.ID == "" {
				earlier[i].ID = slicex.First(found, func(d rules.Diagnostic) bool {
					return (exact || !taken[d.ID]) && isAt(old, d.Finding) && (old.Message == d.Message || !exact && old.Source != "") && (old.Line == d.Line || !taken[d.ID])
				}).ID
				taken[earlier[i].ID] = true
			}
		}
	}
	return earlier
}

// withFolded adds the places that a report with no ids leaves out: it has a finding for only the first three of one fault.
func withFolded(earlier []report.Finding, found []rules.Diagnostic) (all []report.Finding) {
	const listedPlaces = 3
	for _, d := range found {
		alike := slicex.Filter(earlier, func(old report.Finding) bool { return old.ID == "" && old.Rule == d.Rule && old.Message == d.Message })
		if len(alike) == listedPlaces && slices.ContainsFunc(alike, func(old report.Finding) bool { return old.Detail != "" }) {
			all = append(all, d.Finding)
		}
	}
	return append(all, withIDs(earlier, found)...)
}

func isAt(old, f report.Finding) bool {
	sameLine := f.File == evidence.ManifestFile || slices.Equal(strings.Fields(old.Source), strings.Fields(f.Source))
	return old.Rule == f.Rule && old.File == f.File && old.Name == f.Name && sameLine && slices.Equal(old.Packages, f.Packages)
}

// has reports whether an earlier report has a finding. An error that was only a warning then is news.
func has(earlier []report.Finding, f report.Finding) bool {
	return slices.ContainsFunc(earlier, func(old report.Finding) bool {
		return old.ID == f.ID && (old.Severity == report.Error || f.Severity != report.Error)
	})
}

// markKnown marks what the earlier findings have, and what follows from that. It spares whatever cut
// the checks short, and its cause, and reports whether it did.
func markKnown(judged []rules.Diagnostic, earlier []report.Finding) (spared bool) {
	for i, d := range judged {
		halts := d.Halted || slices.ContainsFunc(judged, func(effect rules.Diagnostic) bool { return effect.Halted && explains(d, effect) })
		judged[i].Known, spared = has(earlier, d.Finding) && !halts, spared || has(earlier, d.Finding) && halts
	}
	followsFromKnown := isConsequence(judged, func(d rules.Diagnostic) bool { return d.Known && isError(d) })
	for i, d := range judged {
		judged[i].Known = d.Known || !d.Halted && followsFromKnown(d)
	}
	return spared
}

// absent returns the earlier findings that no diagnostic is.
func absent(earlier []report.Finding, found []rules.Diagnostic) []report.Finding {
	return slicex.Filter(earlier, func(old report.Finding) bool {
		return !slices.ContainsFunc(found, func(d rules.Diagnostic) bool { return d.ID == old.ID })
	})
}

// gone returns the earlier findings that were looked for and not found, and a note on those that were not looked for.
func gone(p *evidence.Package, earlier report.Package, found []rules.Diagnostic) (gone []report.Finding, notes []string) {
	unsure := 0
	for _, old := range absent(earlier.Findings, found) {
		// A finding that every Pi had is one that any other would show.
		onItsPi := len(old.Pi) == 0 || len(old.Pi) == len(earlier.Runs) || slices.ContainsFunc(p.Runs, func(r *evidence.Run) bool { return slices.Contains(old.Pi, r.Pi) })
		if old.Known = false; onItsPi && slicex.Every(rules.Needs(old.Rule), p.Complete) {
			gone = append(gone, old)
		} else {
			unsure++
		}
	}
	if unsure > 0 {
		notes = []string{fmt.Sprintf("Of the known findings, %d did not show and may not be gone, since their checks did not all run.", unsure)}
	}
	return gone, notes
}
