package render_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

var forPeople = []string{"text", "markdown", "github"}

func wantCounts(t *testing.T, out string, counts map[string]int) {
	t.Helper()
	for text, want := range counts {
		if got := strings.Count(out, text); got != want {
			t.Errorf("%q occurs %d times, want %d, in:\n%s", text, got, want, out)
		}
	}
}

func TestOneCauseIsShownOnceWithItsPackages(t *testing.T) {
	r := many(12, report.PackFailed.Finding("", "build it.").At("package.json", 3))
	for i, p := range r.Packages {
		p.Findings[0].Message = "The build of " + p.Name + " failed."
		p.Findings[0].Detail = "tsc: not found in " + p.Dir
		if i == 11 {
			p.Findings[0].Detail = "out of memory"
		}
	}
	for _, format := range forPeople {
		wantCounts(t, write(t, format, r, render.Options{}), map[string]int{
			"The build of <package> failed.": 1, "fix: build it.": 1, "tsc: not found": 1, "out of memory": 1,
			"pi-0 (package.json:3)": 1, "pi-11 (package.json:3)": 1,
		})
	}
	wantCounts(t, write(t, "text", r, render.Options{}), map[string]int{"piverify pi-": 1, "install": 0})
	wantCounts(t, write(t, "text", r, render.Options{Verbose: true}), map[string]int{"fix: build it.": 12})
}

func TestAPackageKeepsWhatItAloneHas(t *testing.T) {
	r := many(3, report.NoResources.Finding("Nothing loads.", "add some."))
	r.Packages[2].Findings = append(r.Packages[2].Findings, report.Crash.Finding("Pi died.", "catch it."))
	wantCounts(t, write(t, "text", r, render.Options{}), map[string]int{
		"Nothing loads.": 1, "Pi died.": 1, "piverify pi-0": 1, "piverify pi-1": 0, "piverify pi-2": 1,
		"not reached: 3 tools": 1,
	})
}

func TestTheMachinesTroubleIsSaidOnce(t *testing.T) {
	for name, reason := range map[string]func(pkg, pi string) string{
		"in the same words":  func(string, string) string { return "the disk is full" },
		"naming the package": func(pkg, _ string) string { return "installing " + pkg + ": the disk is full" },
		"naming the Pi":      func(_, pi string) string { return "starting Pi " + pi + ": the disk is full" },
		"naming both":        func(pkg, pi string) string { return pkg + " on " + pi + ": the disk is full" },
	} {
		t.Run(name, func(t *testing.T) {
			r := &report.Report{Status: report.Errored, Reason: reason("pi-0", "0.85.1")}
			for i := range 4 {
				p := report.Package{Name: fmt.Sprint("pi-", i), Status: report.Errored}
				p.Reason = reason(p.Name, "0.85.1")
				for _, pi := range []string{"0.85.1", "1.10.0"} {
					run := report.Run{Pi: pi, Status: report.Errored, Reason: reason(p.Name, pi)}
					for j := range i {
						run.Scenarios = append(run.Scenarios, report.Scenario{Name: fmt.Sprint("s", i, j), Status: report.Errored, Reason: run.Reason})
					}
					p.Runs = append(p.Runs, run)
				}
				r.Packages = append(r.Packages, p)
			}
			for _, format := range forPeople {
				out := write(t, format, r, render.Options{})
				wantCounts(t, strings.ReplaceAll(out, "`", ""), map[string]int{"the disk is full": 1, "pi-0, pi-1, pi-2, pi-3": 1})
			}
		})
	}
}

func TestARowWithWarningsIsNoPlainPass(t *testing.T) {
	r := many(2)
	r.Packages[1].Findings = []report.Finding{report.EntryMissing.Finding("main is not shipped.", "ship it.")}
	wantCounts(t, write(t, "text", r, render.Options{}), map[string]int{"✓ pi-0     ✓": 1, "! pi-1     !": 1})
	wantCounts(t, write(t, "markdown", r, render.Options{}), map[string]int{"| ✅ `pi-0` | ✅ |": 1, "| ⚠️ `pi-1` | ⚠️ |": 1})
}

func TestAnAnnotationFitsWithItsFix(t *testing.T) {
	f := report.SmokeFailed.Finding("The reply differs.", "correct the tool or the scenario.")
	f.Expected, f.Actual, f.Detail = strings.Repeat("é", 5000), strings.Repeat("100%\n", 5000), strings.Repeat("\x1b", 9000)+"the last error"
	trouble := &report.Report{Status: report.Errored, Reason: strings.Repeat("npm error\n", 900) + "fix: correct the proxy."}
	for want, r := range map[string]*report.Report{
		"the last error%0Afix: correct the tool or the scenario.": many(1, f),
		"fix: correct the tool or the scenario.":                  many(400, f),
		"fix: correct the proxy.":                                 trouble,
	} {
		line, _, _ := strings.Cut(write(t, "github", r, render.Options{}), "\n")
		if len(line) > 4096 || len(line) < 2048 || !utf8.ValidString(line) || !strings.HasSuffix(line, want) {
			t.Errorf("got %d bytes, want at most 4096 that end in %q:\n%s", len(line), want, line)
		}
	}
}
