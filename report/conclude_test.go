package report

import (
	"fmt"
	"testing"
)

func on(version string, rule RuleID, advisory bool) Finding {
	f := rule.Finding("cause", "fix")
	f.Pi, f.Advisory = []string{version}, advisory
	return f
}

func TestVerdict(t *testing.T) {
	old, next := Run{Pi: "1.0.0"}, Run{Pi: "2.0.0", Advisory: true}
	broken := func(r Run) Run { r.Status, r.Reason = Errored, "no registry"; return r }
	for name, test := range map[string]struct {
		report Report
		want   string // the exit code, then the first package's status and its runs'
	}{
		"nothing wrong":          {Report{Packages: []Package{{Runs: []Run{old}}}}, "0 passed passed"},
		"warning":                {Report{Packages: []Package{{Runs: []Run{old}, Findings: []Finding{on("1.0.0", ToolSchema, false)}}}}, "0 passed passed"},
		"warning, strict":        {Report{Strict: true, Packages: []Package{{Runs: []Run{old}, Findings: []Finding{on("1.0.0", ToolSchema, false)}}}}, "1 failed failed"},
		"advisory error, strict": {Report{Strict: true, Packages: []Package{{Runs: []Run{old, next}, Findings: []Finding{on("2.0.0", Crash, true)}}}}, "0 passed passed failed"},
		"fault in the tarball":   {Report{Packages: []Package{{Runs: []Run{old, next}, Findings: []Finding{SecretPacked.Finding("", "")}}}}, "1 failed failed failed"},
		"unverified":             {Report{Packages: []Package{{Runs: []Run{broken(old)}}}}, "3 error error"},
		"advisory unverified":    {Report{Packages: []Package{{Runs: []Run{old, broken(next)}}}}, "0 passed passed error"},
		"scenario unverified":    {Report{Packages: []Package{{Runs: []Run{{Scenarios: []Scenario{{Status: Errored}}}}}}}, "3 error error"},
		"fault outranks":         {Report{Packages: []Package{{Runs: []Run{broken(old)}}, {Findings: []Finding{PackFailed.Finding("", "")}}}}, "1 error error"},
		"fault between packages": {Report{Findings: []Finding{NameClash.Finding("", "")}, Packages: []Package{{Runs: []Run{old}}}}, "1 passed passed"},
	} {
		test.report.Conclude()
		p := test.report.Packages[0]
		got := fmt.Sprint(test.report.ExitCode(), " ", p.Status)
		for _, run := range p.Runs {
			got += " " + string(run.Status)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestMerge(t *testing.T) {
	var got string
	for _, f := range Merge([]Finding{
		on("3", ExitHang, true), on("1", ToolSchema, false), on("1", Crash, false), on("1", Crash, false), on("3", Crash, true),
		on("1", Crash, false).At("b.ts", 2),
	}) {
		got += fmt.Sprintln(f.Rule, f.Line, f.Pi, f.Advisory)
	}
	if want := "crash 0 [1 3] false\ncrash 2 [1] false\ntool-schema 0 [1] false\nexit-hang 0 [3] true\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
