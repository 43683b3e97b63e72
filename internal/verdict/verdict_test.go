package verdict_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

const secret = "made-up-value-4471"

var missingImport = imports.Graph{Faults: []imports.Fault{{Site: imports.Site{File: "index.ts", Line: 1}, Specifier: "left-pad"}}}

func thrown(message string) evidence.Error {
	return evidence.Error{Origin: evidence.Hook, Name: "session_start", Code: evidence.CodeNoModule, Went: evidence.ToPi, Message: message, File: "index.ts", Line: 2}
}

func soundRun(pi string) *evidence.Run {
	return &evidence.Run{Pi: pi, Installed: true, Inspection: evidence.Inspection{Started: true}}
}

func soundPackage(runs ...*evidence.Run) *evidence.Package {
	text := map[string]string{"index.ts": "import pad from 'left-pad';\nconnect('" + secret + "');"}
	return &evidence.Package{Name: "pi-demo", Target: ".", Contents: evidence.Contents{Manifest: "{}", Text: text}, Runs: runs}
}

func decide(set *evidence.Set, policy verdict.Policy) *report.Report {
	return verdict.Decide(set, rules.Check(set), policy)
}

// summary gives the exit code, the statuses of the first run's checks and scenarios, and the findings.
func summary(r *report.Report) string {
	p := r.Packages[0]
	text := fmt.Sprint(r.ExitCode(), " ", p.Runs[0].Stages.Checks)
	for _, s := range p.Runs[0].Scenarios {
		text += " " + string(s.Status)
	}
	for _, f := range p.Findings {
		text += fmt.Sprintf(" %s[%s]", f.Severity, f.Rule)
	}
	for _, f := range p.Ignored {
		text += fmt.Sprintf(" ignored[%s: %s]", f.Rule, f.Reason)
	}
	return text
}

func TestPolicy(t *testing.T) {
	level := func(rule report.RuleID, to string) verdict.Settings {
		return verdict.Settings{Rules: map[report.RuleID]string{rule: to}}
	}
	ignore := func(ignore verdict.Ignore) verdict.Settings {
		ignore.Reason = "Known."
		return verdict.Settings{Ignore: []verdict.Ignore{ignore}}
	}
	dies := func(cutShort bool) func(*evidence.Package) {
		return func(p *evidence.Package) {
			death := evidence.Trace{Errors: []evidence.Error{{Went: evidence.Uncaught}}, Ended: &evidence.Process{End: evidence.Died, CutShort: cutShort}}
			p.Runs[0].Scenarios = []evidence.Scenario{{CutShort: cutShort, Traces: evidence.Traces{death}}}
		}
	}
	throws := func(p *evidence.Package) {
		trace := evidence.Trace{Errors: []evidence.Error{thrown("Cannot find module 'left-pad'")}}
		p.Runs[0].Scenarios = []evidence.Scenario{{Traces: evidence.Traces{trace}}}
	}
	throwsOfAnImport := func(p *evidence.Package) { throws(p); p.Runs[0].Imports = missingImport }
	misses := func(s evidence.Scenario) func(*evidence.Package) {
		s.Written, s.Held, s.Misses = 4, 3, []evidence.Miss{{What: "it missed"}}
		return func(p *evidence.Package) { p.Runs[0].Scenarios = []evidence.Scenario{s} }
	}
	leavesOut := func(kind evidence.Kind) func(*evidence.Package) {
		return func(p *evidence.Package) { p.LeftOut = []evidence.Kind{kind} }
	}
	for name, c := range map[string]struct {
		observed func(*evidence.Package)
		settings verdict.Settings
		want     string
	}{
		"an early crash is softened":        {dies(true), level(report.Crash, "warning"), "1 failed failed error[crash]"},
		"an early crash is ignored":         {dies(true), ignore(verdict.Ignore{Rule: report.Crash}), "1 failed failed error[crash]"},
		"a crash at the end is softened":    {dies(false), level(report.Crash, "warning"), "0 passed passed warning[crash]"},
		"a throw":                           {throws, verdict.Settings{}, "1 failed failed error[handler-error]"},
		"a throw is turned off":             {throws, level(report.HandlerError, "off"), "0 passed passed ignored[handler-error: the config turns this rule off]"},
		"a throw is ignored by its file":    {throws, ignore(verdict.Ignore{Rule: report.HandlerError, File: "*.ts"}), "0 passed passed ignored[handler-error: Known.]"},
		"a cause replaces its effect":       {throwsOfAnImport, verdict.Settings{}, "1 failed failed error[import-missing]"},
		"a softened cause does not":         {throwsOfAnImport, level(report.ImportMissing, "warning"), "1 failed failed error[handler-error] warning[import-missing]"},
		"a miss":                            {misses(evidence.Scenario{}), verdict.Settings{}, "1 passed failed error[smoke-failed]"},
		"a miss is softened":                {misses(evidence.Scenario{}), level(report.SmokeFailed, "warning"), "0 passed passed warning[smoke-failed]"},
		"a threshold forgives a miss":       {misses(evidence.Scenario{Threshold: 0.75}), verdict.Settings{}, "0 passed passed"},
		"nothing forgives a miss that ends": {misses(evidence.Scenario{Threshold: 0.75, CutShort: true}), level(report.SmokeFailed, "off"), "1 passed failed error[smoke-failed]"},
		"an ignore is unused":               {leavesOut(evidence.OfTour), ignore(verdict.Ignore{Rule: report.ToolSchema}), "0 passed warning[config-ineffective]"},
		"an ignore's check did not run":     {leavesOut(evidence.OfTour), ignore(verdict.Ignore{Rule: report.HandlerError}), "0 passed"},
		"an ignored cause brings back its effect": {
			throwsOfAnImport, ignore(verdict.Ignore{Rule: report.ImportMissing}), "1 failed failed error[handler-error] ignored[import-missing: Known.]",
		},
		"the effect of a cause that stands is not counted as ignored": {
			throwsOfAnImport, ignore(verdict.Ignore{Rule: report.HandlerError}), "1 failed passed error[import-missing]",
		},
		"an ignore's scenario was skipped": {
			func(p *evidence.Package) { p.Runs[0].Scenarios = []evidence.Scenario{{Skip: "not selected"}} }, ignore(verdict.Ignore{Rule: report.SmokeFailed}), "0 passed skipped",
		},
		"an inherited ignore may be for another member": {
			func(p *evidence.Package) { p.MembersLeftOut = true }, ignore(verdict.Ignore{Rule: report.ToolSchema, In: "../piverify.yaml"}), "0 passed",
		},
	} {
		p := soundPackage(soundRun("1.10.0"))
		c.observed(p)
		r := decide(&evidence.Set{Packages: []*evidence.Package{p}}, verdict.Policy{Packages: map[string]verdict.Settings{".": c.settings}})
		if got := summary(r); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPackedSecretIsHiddenEverywhere(t *testing.T) {
	run := soundRun("1.10.0")
	run.Traces = evidence.Traces{{Errors: []evidence.Error{thrown("bad token " + secret)}}}
	run.Notes, run.Scenarios = []string{"saw " + secret}, []evidence.Scenario{{Trouble: "refused " + secret}}
	p := soundPackage(run)
	p.Secrets = []evidence.Secret{{File: ".env", Line: 1, What: "a value for TOKEN", Masked: "TOKEN=…", Values: []string{secret}}}
	r := decide(&evidence.Set{Packages: []*evidence.Package{p}}, verdict.Policy{})
	if text := fmt.Sprintf("%+v", r); strings.Contains(text, secret) || r.Packages[0].Findings[1].Source != "connect('***');" {
		t.Errorf("got %s", text)
	}
}

func TestAnIgnoredFindingMergesAndHidesSecrets(t *testing.T) {
	p := soundPackage(soundRun("1.9.0"), soundRun("1.10.0"))
	for _, run := range p.Runs {
		run.Traces = evidence.Traces{{Errors: []evidence.Error{thrown("bad token " + secret)}}}
	}
	settings := verdict.Settings{Ignore: []verdict.Ignore{{Rule: report.HandlerError, Reason: "Known."}}}
	set := &evidence.Set{Packages: []*evidence.Package{p}, Credentials: []string{secret}}
	got := decide(set, verdict.Policy{Packages: map[string]verdict.Settings{".": settings}}).Packages[0].Ignored
	if len(got) != 1 || fmt.Sprint(got[0].Pi) != "[1.9.0 1.10.0]" || got[0].Source != "connect('***');" || strings.Contains(got[0].Message, secret) {
		t.Errorf("got %+v", got)
	}
}

func TestOneFaultMergesInOrderOfVersion(t *testing.T) {
	p := soundPackage()
	for _, pi := range []string{"0.85.1", "1.9.0", "1.10.0"} {
		p.Runs = append(p.Runs, soundRun(pi))
		p.Runs[len(p.Runs)-1].Imports = missingImport
	}
	findings := decide(&evidence.Set{Packages: []*evidence.Package{p}}, verdict.Policy{}).Packages[0].Findings
	if len(findings) != 1 || fmt.Sprint(findings[0].Pi) != "[0.85.1 1.9.0 1.10.0]" {
		t.Errorf("got %+v", findings)
	}
}
