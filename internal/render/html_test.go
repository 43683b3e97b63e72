package render_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// heavy returns a report whose packages each have a finding, a long tour and much source.
func heavy(packages int) *report.Report {
	r := many(packages)
	line := "const text = `" + strings.Repeat("word ", 30) + "`;\n"
	for i := range r.Packages {
		p, f := &r.Packages[i], report.Crash.Finding("Pi died.", "mend it.").At("0.ts", 2)
		f.ID, f.Pi = fmt.Sprintf("%08d", i), []string{"1.10.0"}
		p.Findings, p.Coverage, p.Source = []report.Finding{f}, &report.Coverage{}, map[string]string{}
		for n := range 3 {
			name := fmt.Sprint(n, ".ts")
			p.Coverage.Files, p.Source[name] = append(p.Coverage.Files, report.FileCoverage{File: name}), strings.Repeat(line, 700)
		}
		for n := range 40 {
			timeline := []report.Moment{{Kind: report.Called, Text: strings.Repeat(line, 20)}, {Kind: report.Drawn, Screen: [][]report.Span{{{Text: "a screen"}}}}}
			if n == 7 {
				timeline = append(timeline, report.Moment{Kind: report.Faulted, Text: "the fault", Finding: f.ID})
			}
			p.Runs[0].Tour = append(p.Runs[0].Tour, report.Stop{Subject: "tool", Timeline: timeline})
		}
	}
	r.Conclude()
	return r
}

func TestAPageStaysUnderTenMegabytesAndKeepsEachFailure(t *testing.T) {
	if page := write(t, "html", heavy(1), render.Options{}); strings.Contains(page, "To stay small") || strings.Count(page, "a screen") != 41 {
		t.Error("a page with room lacks something")
	}
	page := write(t, "html", heavy(30), render.Options{})
	if failures := strings.Count(page, "The step that failed"); len(page) > 10_000_000 || failures != 30 || !strings.Contains(page, "To stay small") {
		t.Errorf("got %d bytes and %d failed steps", len(page), failures)
	}
	for _, link := range regexp.MustCompile(`href="#([\w-]+?)(L\d+)?"`).FindAllStringSubmatch(page, 200) {
		if n := strings.Count(page, ` id="`+link[1]+`"`); n != 1 {
			t.Errorf("%s leads to %d places", link[0], n)
		}
	}
}

func TestMarksCountColumnsAsJavaScriptDoes(t *testing.T) {
	r := many(1)
	unrun := []report.Stretch{{Start: [2]int{1, 7}, End: [2]int{1, 8}}, {Start: [2]int{1, 11}, End: [2]int{2, 2}}}
	r.Packages[0].Coverage = &report.Coverage{Files: []report.FileCoverage{{File: "a.ts", Unrun: unrun}}}
	r.Packages[0].Source = map[string]string{"a.ts": "\t😀é ? a : b\r\n.c; d\r\n"}
	const want = "<li>    😀é ? <mark>a</mark> : <mark>b</mark><li><mark>.c</mark>; d</ol>"
	if got := regexp.MustCompile(`<li>.*</ol>`).FindString(write(t, "html", r, render.Options{})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestKnownFindingsAreFoldedAndNotRed(t *testing.T) {
	f := report.Crash.Finding("Pi died.", "mend it.")
	f.ID, f.Known = "7f3a91c2", true
	r := many(1, f)
	r.Packages[0].Gone = []report.Finding{{ID: "0a1b2c3d", Rule: report.Hang, Severity: report.Error}}
	page := write(t, "html", r, render.Options{})
	for _, want := range []string{"<summary>1 known finding</summary>", `class="finding advisory" id="id-7f3a91c2"`, "error[hang] id 0a1b2c3d"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestALongStepKeepsItsFaultInSight(t *testing.T) {
	f := report.Hang.Finding("Pi asks again and again.", "stop.")
	f.ID, f.Pi = "7f3a91c2", []string{"1.10.0"}
	r := many(1, f)
	timeline := slices.Repeat([]report.Moment{{Kind: report.Replied, Text: "OK."}}, 101)
	timeline[100] = report.Moment{Kind: report.Faulted, Text: "no end", Finding: f.ID}
	r.Packages[0].Runs[0].Tour = []report.Stop{{Timeline: timeline}}
	if page := write(t, "html", r, render.Options{}); !regexp.MustCompile(`<summary>87 more in between</summary>.*?</details>.*no end`).MatchString(page) {
		t.Errorf("got\n%s", page)
	}
}
