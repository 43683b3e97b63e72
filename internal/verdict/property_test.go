package verdict_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/joshdk/go-junit"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
)

func TestMain(m *testing.M) {
	// These are defaults, which the command line can change to search further.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// seldom keeps most of the evidence sound, so that one fault often decides alone.
func seldom(t *rapid.T, label string) bool { return rapid.IntRange(0, 15).Draw(t, label) == 9 }

func anyTraces(t *rapid.T) evidence.Traces {
	trace := evidence.Trace{Ended: &evidence.Process{End: evidence.Exited}}
	if seldom(t, "throws") {
		trace.Errors = append(trace.Errors, thrown("Cannot find module 'left-pad' with "+secret))
	}
	if p := trace.Ended; seldom(t, "ends badly") {
		p.End = rapid.SampledFrom([]evidence.End{evidence.Died, evidence.Hung, evidence.Lingered, evidence.NeverStarted}).Draw(t, "end")
		p.CutShort = p.End != evidence.Lingered && (p.End != evidence.Died || rapid.Bool().Draw(t, "early"))
		if p.End == evidence.Hung {
			trace.Errors = append(trace.Errors, evidence.Error{Went: evidence.Stuck})
		} else if p.Dead() {
			trace.Errors = append(trace.Errors, evidence.Error{Code: evidence.CodeSilence, Went: evidence.EndedPi, Detail: secret})
		}
	}
	if seldom(t, "reaches out") {
		trace.Effects.Hosts = []string{"example.com"}
	}
	return evidence.Traces{trace}
}

func anyScenario(t *rapid.T, name string) evidence.Scenario {
	s := evidence.Scenario{Name: name, Written: 2, Held: 2, Traces: anyTraces(t)}
	s.CutShort = s.Traces.CutShort() || seldom(t, "cut short")
	if seldom(t, "misses") {
		s.Held, s.Misses = 1, []evidence.Miss{{What: "it missed", Actual: secret, Implied: rapid.Bool().Draw(t, "implied")}}
		s.Threshold = rapid.SampledFrom([]float64{0, 0.3, 0.9}).Draw(t, "threshold")
	}
	if seldom(t, "trouble") {
		return evidence.Scenario{Name: name, Trouble: "no model"}
	}
	return s
}

func anyRun(t *rapid.T, pi string, advisory bool) *evidence.Run {
	r := soundRun(pi)
	r.Advisory, r.Traces = advisory, anyTraces(t)
	r.Started = r.Traces[0].Ended.End != evidence.NeverStarted
	if seldom(t, "imports") {
		r.Imports = missingImport
	}
	for i := range rapid.IntRange(0, 2).Draw(t, "scenarios") {
		r.Scenarios = append(r.Scenarios, anyScenario(t, fmt.Sprint("scenario ", i)))
	}
	switch {
	case seldom(t, "does not install"):
		return &evidence.Run{Pi: pi, Advisory: advisory, InstallFault: new(report.InstallFailed.Finding("It fails.", ""))}
	case seldom(t, "trouble"):
		return &evidence.Run{Pi: pi, Advisory: advisory, Trouble: "no registry"}
	}
	return r
}

func anyCase(t *rapid.T) (*evidence.Set, verdict.Policy) {
	set, policy := &evidence.Set{}, verdict.Policy{Strict: rapid.Bool().Draw(t, "strict"), Packages: map[string]verdict.Settings{}}
	for i := range rapid.IntRange(1, 2).Draw(t, "packages") {
		p := soundPackage(anyRun(t, "1.0.0", false))
		if p.Name, p.Target = fmt.Sprint("pi-", i), fmt.Sprint("packages/", i); rapid.Bool().Draw(t, "two Pis") {
			p.Runs = append(p.Runs, anyRun(t, "2.0.0", rapid.Bool().Draw(t, "advisory")))
		}
		if set.Credentials = []string{secret}; seldom(t, "does not pack") {
			p.Contents, p.Runs, p.PackFaults = evidence.Contents{}, nil, []report.Finding{report.PackFailed.Finding("It fails.", "")}
		}
		settings := verdict.Settings{Rules: map[report.RuleID]string{}}
		for _, rule := range []report.RuleID{
			report.PackFailed, report.InstallFailed, report.LoadFailed, report.Crash, report.ExitHang, report.HandlerError, report.ImportMissing, report.NetworkAccess, report.SmokeFailed,
		} {
			if level := rapid.SampledFrom([]string{"", "off", "warning", "error", "ignore"}).Draw(t, string(rule)); level == "ignore" {
				settings.Ignore = append(settings.Ignore, verdict.Ignore{Rule: rule, Reason: "Known."})
			} else if level != "" {
				settings.Rules[rule] = level
			}
		}
		settings.Rules[report.ConfigIneffective] = "off"
		set.Packages, policy.Packages[p.Target] = append(set.Packages, p), settings
	}
	return set, policy
}

var passLine = regexp.MustCompile(`(?m)^✓ .*verified`)

func write(t *rapid.T, format string, r *report.Report) string {
	var out strings.Builder
	if err := render.Write(&out, format, r, render.Options{Verbose: true}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryFormatAgreesWithTheExitCode(t *testing.T) {
	seen := map[int]int{}
	rapid.Check(t, func(t *rapid.T) {
		r := decide(anyCase(t))
		code := r.ExitCode()
		seen[code]++
		suites, err := junit.Ingest([]byte(write(t, "junit", r)))
		if err != nil {
			t.Fatal(err)
		}
		var failures, errors int
		for _, suite := range suites {
			failures, errors = failures+suite.Totals.Failed, errors+suite.Totals.Error
		}
		for format, agrees := range map[string]bool{
			"json":     gjson.Get(write(t, "json", r), "status").Str == map[int]string{0: "passed", 1: "failed", 3: "error"}[code],
			"junit":    (failures > 0) == (code == 1) && (failures+errors == 0) == (code == 0),
			"text":     passLine.MatchString(write(t, "text", r)) == (code == 0),
			"markdown": strings.Contains(evidence.FirstLine(write(t, "markdown", r)), "verified") == (code == 0),
			"github":   strings.Contains(write(t, "github", r), "::error") == (code != 0),
		} {
			if out := write(t, format, r); !agrees || strings.Contains(out, secret) {
				t.Fatalf("the exit code is %d, and %s shows the secret or another verdict:\n%s", code, format, out)
			}
		}
	})
	if seen[0] < 10 || seen[1] < 10 || seen[3] < 10 {
		t.Errorf("the cases are too much alike: %v", seen)
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, policy := anyCase(t)
		found := rules.Check(set)
		before, _ := json.Marshal(set)
		shuffled := rapid.Permutation(found).Draw(t, "order")
		if diff := cmp.Diff(verdict.Decide(set, found, policy), verdict.Decide(set, shuffled, policy)); diff != "" {
			t.Fatal(diff)
		}
		if after, _ := json.Marshal(set); string(after) != string(before) {
			t.Fatal("deciding changed the evidence")
		}
	})
}

func TestNoPolicyPassesUnfinishedWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, policy := anyCase(t)
		found := rules.Check(set)
		// Not even a rule that says nothing may let it pass.
		if rapid.Bool().Draw(t, "rules are silent") {
			found = nil
		}
		r := verdict.Decide(set, found, policy)
		for i, p := range set.Packages {
			unfinished := len(p.Runs) == 0
			for k, run := range p.Runs {
				cutShort := !run.Finished() || slices.ContainsFunc(run.Scenarios, func(s evidence.Scenario) bool { return s.CutShort || s.Trouble != "" })
				if unfinished = unfinished || cutShort && !run.Advisory; cutShort && r.Packages[i].Runs[k].Status == report.Passed {
					t.Fatalf("the run on %s passed", run.Pi)
				}
			}
			if unfinished && (r.Packages[i].Status == report.Passed || r.ExitCode() == 0) {
				t.Fatalf("%s is %s, and the exit code %d", p.Name, r.Packages[i].Status, r.ExitCode())
			}
		}
	})
}

func TestEveryFailureHasAFinding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, policy := anyCase(t)
		for _, p := range decide(set, policy).Packages {
			if fails := slices.ContainsFunc(p.Findings, func(f report.Finding) bool { return f.Fails(policy.Strict) }); fails != (p.Status == report.Failed) {
				t.Fatalf("the package is %s with %+v", p.Status, p.Findings)
			}
		}
	})
}

func TestNoPolicyMakesAFindingVanish(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, policy := anyCase(t)
		judged := decide(set, policy)
		for i, p := range decide(set, verdict.Policy{}).Packages {
			listed := slices.Concat(judged.Packages[i].Findings, judged.Packages[i].Ignored)
			for _, f := range p.Findings {
				if !slices.ContainsFunc(listed, func(other report.Finding) bool { return other.Rule == f.Rule && other.Message == f.Message }) {
					t.Fatalf("%+v is not among %+v", f, listed)
				}
			}
		}
	})
}
