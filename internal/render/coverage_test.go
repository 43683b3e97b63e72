package render_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

func coveredPackage(name, dir string) report.Package {
	functions := report.Count{Total: 3, Ran: 2}
	return report.Package{
		Name: name, Dir: dir, Status: report.Passed,
		Coverage: &report.Coverage{Tools: report.Count{Total: 1, Ran: 1}, Hooks: report.Count{Total: 8, Ran: 7}, Functions: &functions, Files: []report.FileCoverage{{
			File: "a.ts", Functions: functions, NotRun: []report.Function{{Name: "x,y", Line: 9}},
			Run: []report.Function{{Name: report.Anonymous, Line: 2}, {Name: report.Anonymous, Line: 2}},
		}}},
		Unreached: report.Unreached{Hooks: []string{"input"}, Reasons: []report.UnreachedReason{{Kind: "hooks", Name: "input", Reason: "nobody typed"}}, Blockers: []report.Blocker{
			{Kind: "program", Name: "gh", Needs: "the real output of gh", World: "world: {bin: {gh: []}}", Functions: 2}, {Kind: "steps", Name: "a.ts", Functions: 1},
		}},
	}
}

func written(t *testing.T, format string, opts render.Options, packages ...report.Package) string {
	t.Helper()
	var out strings.Builder
	if err := render.Write(&out, format, &report.Report{Status: report.Passed, Packages: packages}, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCoverageLines(t *testing.T) {
	one, unmeasured := coveredPackage("pi-a", "a"), coveredPackage("pi-b", "b")
	unmeasured.Coverage = &report.Coverage{Tools: report.Count{Total: 2}, NotMeasured: "no V8"}
	for want, got := range map[string]string{
		"coverage: ran 1/1 tool, 7/8 hooks, 66% of functions\n  not reached: hook input; 1 function in a.ts\n": written(t, "text", render.Options{}, one),
		"blocked: 2 functions, for lack of the real output of gh; world: {bin: {gh: []}}\n":                    written(t, "text", render.Options{}, one),
		"why: hook input: nobody typed\n  not run in a.ts: x,y:9\n":                                            written(t, "text", render.Options{Verbose: true}, one),
		"coverage: ran 0/2 tools\n  functions not measured: no V8\n":                                           written(t, "text", render.Options{}, unmeasured),
		"ran 2/4 tools, 14/16 hooks, 66% of functions\n  functions not measured: in 1 package\n":               written(t, "text", render.Options{}, one, one, unmeasured),
		"- coverage: ran 2/2 tools, 14/16 hooks":                                                               written(t, "markdown", render.Options{}, one, one),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestLCOV(t *testing.T) {
	const counts = "FN:9,x;y:9\nFN:2,(anonymous):2\nFN:2,(anonymous):2#2\nFNDA:0,x;y:9\nFNDA:1,(anonymous):2\nFNDA:1,(anonymous):2#2\nFNF:3\nFNH:2\n" +
		"DA:2,1\nDA:9,0\nLF:2\nLH:1\nend_of_record\n"
	got := written(t, "lcov", render.Options{RepoPrefix: "js"}, coveredPackage("pi-a", "packages/a"), report.Package{Name: "pi-skills"}, coveredPackage("pi-b", ""))
	if diff := cmp.Diff("TN:\nSF:js/packages/a/a.ts\n"+counts+"TN:\nSF:pi-b/a.ts\n"+counts, got); diff != "" {
		t.Error(diff)
	}
}
