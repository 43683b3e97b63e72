package verdict_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

// throwing returns a package whose start hook throws on each line of its code that has "fail".
func throwing(pi, code string) *evidence.Set {
	p := soundPackage(soundRun(pi))
	p.Text = map[string]string{"index.ts": code}
	for i, line := range strings.Split(code, "\n") {
		if strings.Contains(line, "fail") {
			e := evidence.Error{Origin: evidence.Hook, Name: "session_start", Went: evidence.ToPi, Class: "Error", Message: "Words of Pi " + pi, File: "index.ts", Line: i + 1}
			p.Runs[0].Traces = append(p.Runs[0].Traces, evidence.Trace{Errors: []evidence.Error{e}})
		}
	}
	return &evidence.Set{Packages: []*evidence.Package{p}}
}

func idsOf(set *evidence.Set) (ids []string) {
	for _, f := range decide(set, verdict.Policy{}).Packages[0].Findings {
		ids = append(ids, f.ID)
	}
	return ids
}

// outcome gives the exit code, and the line of each finding with what became of it.
func outcome(r *report.Report) string {
	p, text := r.Packages[0], fmt.Sprint(r.ExitCode())
	for _, f := range p.Findings {
		text += fmt.Sprintf(" %s:%d", map[bool]report.RuleID{true: "known", false: f.Rule}[f.Known], f.Line)
	}
	for _, f := range p.Ignored {
		text += fmt.Sprintf(" ignored:%d", f.Line)
	}
	for _, f := range p.Gone {
		text += fmt.Sprintf(" gone:%d", f.Line)
	}
	return text
}

func TestAnIDFollowsItsFault(t *testing.T) {
	ids := idsOf(throwing("1.10.0", "fail(a);\nfail(b);\nfail(b);"))
	// Users have these in their configs, so they never change.
	if want := []string{"ff263acf", "ff80f1c3", "fff63427"}; !slices.Equal(ids, want) {
		t.Errorf("got %q, want %q", ids, want)
	}
	if moved := idsOf(throwing("0.85.1", "\r\n\r\n\t  fail(a);\r\nother();\r\nfail(b);\r\nfail(b);")); !slices.Equal(moved, ids) {
		t.Errorf("on another Pi and with moved lines, got %q, want %q", moved, ids)
	}
	other := throwing("1.10.0", "fail(a);")
	if other.Packages[0].Name = "pi-other"; idsOf(other)[0] == ids[0] {
		t.Error("another package has the same id")
	}
}

func TestKnown(t *testing.T) {
	asItIs := func(*report.Finding) {}
	for name, c := range map[string]struct {
		code    string
		earlier func(*report.Finding)
		observe func(*evidence.Package)
		want    string
	}{
		"moved lines":             {"\nfail(a);\nfail(b);", asItIs, nil, "0 known:2 known:3"},
		"one new and one gone":    {"fail(c);\n\nfail(b);", asItIs, nil, "1 handler-error:1 known:3 gone:1"},
		"a twin of a known fault": {"fail(a);\nfail(b);\nfail(b);", asItIs, nil, "1 handler-error:3 known:1 known:2"},
		"a warning is an error":   {"fail(a);\nfail(b);", func(f *report.Finding) { f.Severity = report.Warning }, nil, "1 handler-error:1 handler-error:2"},
		"a report with no ids": {
			"fail(b);\nfail(b);\nfail(c);", func(f *report.Finding) { f.ID, f.Message = "", "Other words." }, nil, "1 handler-error:2 handler-error:3 known:1 gone:1",
		},
		"a check that did not run": {"fail(b);", asItIs, func(p *evidence.Package) { p.LeftOut = []evidence.Kind{evidence.OfTour} }, "0 known:1"},
	} {
		known := decide(throwing("1.10.0", "fail(a);\nfail(b);"), verdict.Policy{})
		for i := range known.Packages[0].Findings {
			c.earlier(&known.Packages[0].Findings[i])
		}
		set := throwing("1.11.0", c.code)
		if c.observe != nil {
			c.observe(set.Packages[0])
		}
		if got := outcome(decide(set, verdict.Policy{Known: known, Strict: true})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNothingPassesARunThatWasCutShort(t *testing.T) {
	run := soundRun("1.10.0")
	e := thrown("Cannot find module 'left-pad'")
	e.Went, e.Origin = evidence.EndedPi, evidence.Load
	run.Started, run.Imports = false, missingImport
	run.Traces = evidence.Traces{{Errors: []evidence.Error{e}, Ended: &evidence.Process{End: evidence.NeverStarted, CutShort: true}}}
	set := &evidence.Set{Packages: []*evidence.Package{soundPackage(run)}}
	first := decide(set, verdict.Policy{})
	if got := outcome(decide(set, verdict.Policy{Known: first})); got != "1 import-missing:1" {
		t.Errorf("with the cause known, got %q", got)
	}
	ignore := verdict.Settings{Ignore: []verdict.Ignore{{ID: first.Packages[0].Findings[0].ID, Reason: "Known."}}}
	if got := outcome(decide(set, verdict.Policy{Packages: map[string]verdict.Settings{".": ignore}})); got != "1 load-failed:2 ignored:1" {
		t.Errorf("with the cause ignored, got %q", got)
	}
}

func TestACommentSilencesOneFinding(t *testing.T) {
	for code, want := range map[string]string{
		"// piverify-ignore handler-error: why\nfail(a);\nfail(a);":            "1 handler-error:3 ignored:2",
		"fail(a); // piverify-ignore handler-error: why\r\nfail(b);":           "1 handler-error:2 ignored:1",
		"  /* piverify-ignore handler-error: why */\n// More words.\nfail(a);": "0 ignored:3",
		"// piverify-ignore handler-error:\nfail(a);":                          "1 handler-error:2 config-ineffective:1",
		"// piverify-ignore handler-eror: why\nfail(a);":                       "1 handler-error:2 config-ineffective:1",
		"// piverify-ignore crash: why\nfail(a);":                              "1 handler-error:2 config-ineffective:1",
		"// piverify-ignore handler-error: why\nsound();\nfail(a);":            "1 handler-error:3 config-ineffective:1",
		"// piverify-ignore handler-error: why":                                "0 config-ineffective:1",
		"// piverify-ignore regression: there is no baseline to show it":       "0",
	} {
		if got := outcome(decide(throwing("1.10.0", code), verdict.Policy{})); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

func TestAnIgnoreByID(t *testing.T) {
	id := idsOf(throwing("1.10.0", "fail(b);"))[0]
	policy := verdict.Policy{Packages: map[string]verdict.Settings{".": {Ignore: []verdict.Ignore{{ID: id, Reason: "Known.", In: "piverify.yaml", Line: 9}}}}}
	untoured := throwing("1.10.0", "")
	untoured.Packages[0].LeftOut = []evidence.Kind{evidence.OfTour}
	for want, set := range map[string]*evidence.Set{
		"1 handler-error:1 ignored:2": throwing("1.10.0", "fail(a);\nfail(b);"), "0 config-ineffective:9": throwing("1.10.0", ""), "0": untoured,
	} {
		if got := outcome(decide(set, policy)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnly(t *testing.T) {
	known := decide(throwing("1.10.0", "fail(a);\nfail(b);\nfail(b);"), verdict.Policy{})
	policy := verdict.Policy{Known: known, Only: known.Packages[0].Findings[2].ID}
	for code, want := range map[string]string{
		"fail(a);":                     "0 gone:3",
		"fail(a);\nfail(b);\nfail(b);": "1 handler-error:2 handler-error:3",
		"fail(a);\nfail(b);":           "1 handler-error:2",
		"fail(a);\nfail(edited);":      "1 handler-error:2",
	} {
		if got := outcome(decide(throwing("1.10.0", code), policy)); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}
