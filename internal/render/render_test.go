package render_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// saved returns the reports in testdata by path. They are what earlier
// releases wrote, so a field that is renamed or removed fails here.
func saved(t *testing.T) map[string]*report.Report {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no saved reports: %v", err)
	}
	reports := map[string]*report.Report{}
	for _, path := range paths {
		decoder := json.NewDecoder(bytes.NewReader(read(t, path)))
		decoder.DisallowUnknownFields()
		reports[path] = new(report.Report)
		if err := decoder.Decode(reports[path]); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	return reports
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, format string, r *report.Report, opts render.Options) string {
	t.Helper()
	var out strings.Builder
	if err := render.Write(&out, format, r, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGolden(t *testing.T) {
	for path, r := range saved(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var archive txtar.Archive
			add := func(name, format string, opts render.Options) {
				archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(write(t, format, r, opts))})
			}
			add("text", "text", render.Options{})
			add("text --verbose", "text", render.Options{Verbose: true, RerunFlags: "--verbose"})
			for _, format := range []string{"markdown", "github", "junit"} {
				add(format, format, render.Options{RepoPrefix: "js"})
			}
			golden, got := strings.TrimSuffix(path, ".json")+".txtar", txtar.Format(&archive)
			if *update {
				if err := os.WriteFile(golden, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(read(t, golden)), string(got)); diff != "" {
				t.Errorf("output differs from %s (-want +got):\n%s", golden, diff)
			}
		})
	}
}

func TestJSONIsAsSaved(t *testing.T) {
	for path, r := range saved(t) {
		var want, got any
		if err := json.Unmarshal(read(t, path), &want); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(write(t, "json", r, render.Options{})), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-saved +written):\n%s", path, diff)
		}
	}
}

func TestJSONLeavesRangesReadable(t *testing.T) {
	const reason = ">=0.74 <2 && more"
	if out := write(t, "json", &report.Report{Reason: reason}, render.Options{}); !strings.Contains(out, reason) {
		t.Errorf("%q is escaped in %s", reason, out)
	}
}

func TestColorOnlyAddsStyle(t *testing.T) {
	for path, r := range saved(t) {
		plain, styled := write(t, "text", r, render.Options{}), write(t, "text", r, render.Options{Color: true})
		if styled == plain {
			t.Errorf("%s: no colour", path)
		}
		if diff := cmp.Diff(plain, ansi.Strip(styled)); diff != "" {
			t.Errorf("%s (-plain +styled):\n%s", path, diff)
		}
	}
}

func TestUnknownFormat(t *testing.T) {
	err := render.Write(new(bytes.Buffer), "xml", new(report.Report), render.Options{})
	if err == nil || !strings.Contains(err.Error(), "text, json, junit, markdown, github") {
		t.Errorf("got %v, want an error that lists the formats", err)
	}
}

// many returns a concluded report of n packages with the same findings.
func many(n int, findings ...report.Finding) *report.Report {
	r := new(report.Report)
	for i := range n {
		name := fmt.Sprintf("pi-%d", i)
		r.Packages = append(r.Packages, report.Package{
			Name: name, Dir: name, Findings: findings, Runs: []report.Run{{Pi: "1.10.0"}},
			Unreached: report.Unreached{Tools: []string{"greet"}},
		})
	}
	r.Conclude()
	return r
}

// distinct gives each package's findings a cause of their own.
func distinct(r *report.Report) *report.Report {
	for i, p := range r.Packages {
		for j := range p.Findings {
			p.Findings[j].Message += fmt.Sprint(" Case ", i)
		}
	}
	return r
}

func TestPassingPackagesTakeALineEach(t *testing.T) {
	out := write(t, "text", many(30), render.Options{})
	if lines := strings.Count(out, "\n"); lines != 35 || !strings.Contains(out, "not reached: 30 tools") {
		t.Errorf("got %d lines:\n%s", lines, out)
	}
}

func TestLongGuardTableCountsTheRowsThatHeld(t *testing.T) {
	guards := []report.Guard{{Name: "hole", Status: report.Failed}}
	for range 199 {
		guards = append(guards, report.Guard{Name: "holds", Status: report.Passed})
	}
	r := many(1)
	r.Packages[0].Runs[0].Scenarios = []report.Scenario{{Name: "guards", Status: report.Failed, Guards: guards}}
	if out := write(t, "text", r, render.Options{}); strings.Contains(out, "holds") || !strings.Contains(out, "✗ hole") || !strings.Contains(out, "199 other rows") {
		t.Errorf("got:\n%s", out)
	}
	if out := write(t, "text", r, render.Options{Verbose: true}); strings.Count(out, "holds") != 199 {
		t.Errorf("verbose output lacks rows:\n%s", out)
	}
}

func TestMarkdownFitsInAJobSummary(t *testing.T) {
	f := report.LoadFailed.Finding("Pi would not start.", "read the output.")
	f.Detail = strings.Repeat("é long output\n", 3000)
	out := write(t, "markdown", distinct(many(80, f)), render.Options{})
	if len(out) > 1<<20 {
		t.Errorf("got %d bytes", len(out))
	}
	for _, want := range []string{"| ❌ `pi-79` |", "fix: read the output.", "```\n\n", "The rest does not fit"} {
		if !strings.Contains(out, want) {
			t.Errorf("the summary lacks %q", want)
		}
	}
}

func TestAnnotationsSayWhatGitHubHides(t *testing.T) {
	out := write(t, "github", distinct(many(13, report.NoResources.Finding("Nothing.", "add some."))), render.Options{})
	if strings.Count(out, "::error ") != 13 || !strings.Contains(out, "The log has 3 more.") {
		t.Errorf("got:\n%s", out)
	}
}

func TestAnnotationPaths(t *testing.T) {
	for _, tc := range []struct{ prefix, dir, file, want string }{
		{"", ".", "a.ts", "::error file=a.ts,line=2,"},
		{"js", "packages/a", "../../piverify.yaml", "::error file=js/piverify.yaml,line=2,"},
		{"js/b", "../a", "a.ts", "::error file=js/a/a.ts,line=2,"},
		{"", ".", "50%,a:b.ts", "::error file=50%25%2Ca%3Ab.ts,line=2,"},
		{"", "../outside", "a.ts", "::error title=crash in pi-0::a.ts:2%0A"},
		{"", "D:/elsewhere", "a.ts", "::error title=crash in pi-0::a.ts:2%0A"},
		{"js", "", "a.ts", "::error title=crash in pi-0::a.ts:2%0A"},
	} {
		r := many(1, report.Crash.Finding("Pi died.", "").At(tc.file, 2))
		r.Packages[0].Dir = tc.dir
		if out := write(t, "github", r, render.Options{RepoPrefix: tc.prefix}); !strings.HasPrefix(out, tc.want) {
			t.Errorf("%+v: got %s", tc, out)
		}
	}
}

func savedReport(t *testing.T, name string) *report.Report {
	t.Helper()
	return saved(t)[filepath.Join("testdata", name+".json")]
}

func TestARerunHasThePatternOnlyWhereItMatches(t *testing.T) {
	r := distinct(many(2, report.Crash.Finding("Pi died.", "")))
	r.Packages[0].Runs[0].Scenarios = []report.Scenario{{Name: "greets", Status: report.Failed}}
	r.Packages[1].Runs[0].Scenarios = []report.Scenario{{Name: "other", Status: report.Skipped}}
	out := write(t, "text", r, render.Options{RerunPattern: "greets"})
	if !strings.Contains(out, "piverify pi-0 --run greets\n") || !strings.HasSuffix(out, "piverify pi-1\n") {
		t.Errorf("got:\n%s", out)
	}
}
