package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "upgrade-failed", Severity: report.Error,
			Summary: "The package works on a fresh HOME, and fails on what its baseline left there.",
			Explanation: "Most users get a release on top of the one before. The [baseline](releases.md#compare-with-the-last-release) is toured, so that it saves its " +
				"settings, files and session entries. Pi then upgrades it in that HOME, and the tour runs again from the saved sessions.",
			Example: `JSON.parse(readFileSync(file, "utf8")).items.length    // the release before saved a list`,
			Fix:     "Read the old format too, or migrate it when the package starts.",
		},
		Needs:    []evidence.Kind{evidence.OfBaseline, evidence.OfTour},
		CheckRun: checkUpgrade,
	})
}

func checkUpgrade(r run) (found []Diagnostic) {
	if r.Baseline == nil || r.Baseline.Upgrade == nil {
		return nil
	}
	upgrade := r.Baseline.Upgrade
	failure := func(message, detail string) Diagnostic {
		d := diagnostic(fmt.Sprintf("After an upgrade from %s, and not on a fresh HOME: %s", r.Baseline.Version, message),
			"read what "+r.Baseline.Version+" saved too, or migrate it when the package starts.")
		d.Detail = strings.TrimSpace(detail + "\n" + describeSaved(r))
		return d
	}
	if fault := upgrade.InstallFault; fault != nil {
		d := failure(fault.Message, fault.Detail)
		d.Fix = "let the install succeed over " + r.Baseline.Version + " and what that saved."
		return []Diagnostic{d.about(fault.Name).at(evidence.ManifestFile, lineOfEntry(r.Package, fault.Name))}
	}
	for _, f := range tourFaults(upgrade.Tour, func(t evidence.Trace, e evidence.Error) bool { return MayComeOfUpgrade(upgrade, t, e) }) {
		notLoaded, _ := describeLoadFailure(f)
		hung, _ := describeHang(f)
		message := cmp.Or(notLoaded, hung, describeThrow(f))
		if message == "" && f.IsFatal() {
			message, _ = describeCrash(f)
		}
		if message == "" || f.Repeat.Anyway {
			continue
		}
		d := failure(message, doubt(f)+"\n"+f.Detail).about(f.Name).at(placeOf(r, f))
		if d.Key, d.Identity = f.Key(), f.identity(r, d); doubt(f) != "" {
			d = d.asWarning()
		}
		found = append(found, softenThrow(f, d))
	}
	return found
}

// describeSaved lists what the baseline left, beginning with the files whose names the code has.
func describeSaved(r run) string {
	var named, others, lines []string
	for _, file := range r.Baseline.Upgrade.Files {
		if mentions(r, path.Base(file)) {
			named = append(named, file)
		} else {
			others = append(others, file)
		}
	}
	if files := slices.Concat(named, others); len(files) > 0 {
		lines = append(lines, r.Baseline.Version+" had saved: "+evidence.List(files))
	}
	if entries := r.Baseline.Upgrade.Entries; len(entries) > 0 {
		lines = append(lines, "Its sessions had: "+evidence.List(entries))
	}
	return strings.Join(lines, "\n")
}

func mentions(r run, name string) bool {
	for file := range r.Imports.Files {
		if strings.Contains(r.Text[file], name) {
			return true
		}
	}
	return false
}
