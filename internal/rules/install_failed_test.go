package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/testkit/recording"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

// What a saved case saw with no install scripts is what it sees under npm 12.
func TestABlockedScriptIsNamedInPlaceOfWhatItLeftOut(t *testing.T) {
	fragile := 0
	recording.Each(t, func(t *testing.T, call recording.Call) {
		for _, p := range call.Evidence.Packages {
			i := slices.IndexFunc(p.Runs, func(r *evidence.Run) bool { return r.WithoutScripts != nil })
			if i < 0 {
				continue
			}
			set := &evidence.Set{Packages: []*evidence.Package{p}}
			before := rules.Check(set)
			blocked := &evidence.Run{Pi: p.Runs[i].Pi, Installed: true, Inspection: *p.Runs[i].WithoutScripts}
			for _, script := range p.Runs[i].Scripts {
				script.Blocked = true
				blocked.Scripts = append(blocked.Scripts, script)
			}
			p.Runs = []*evidence.Run{blocked}
			after := verdict.DropConsequences(rules.Check(set), func(rules.Diagnostic) bool { return true })
			isAboutScript := func(d rules.Diagnostic) bool {
				return d.Rule == report.InstallFragile && strings.Contains(d.Message, "script")
			}
			switch j := slices.IndexFunc(before, func(d rules.Diagnostic) bool { return isAboutScript(d) }); {
			case j >= 0:
				fragile++
				if len(after) != 1 || after[0].Name != before[j].Name || !strings.Contains(after[0].Message, "npm blocked") {
					t.Errorf("%s gives %+v", p.Name, after)
				}
			case slices.ContainsFunc(after, func(d rules.Diagnostic) bool { return d.Rule == report.InstallFailed }):
				t.Errorf("%s blames a harmless script: %+v", p.Name, after)
			}
		}
	})
	if fragile == 0 {
		t.Error("no saved case needs an install script")
	}
}
