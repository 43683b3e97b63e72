package render_test

import (
	"testing"

	junit "github.com/joshdk/go-junit"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// readJUnit returns the tests that an independent reader finds, by status.
func readJUnit(t *testing.T, r *report.Report) map[junit.Status][]junit.Test {
	t.Helper()
	suites, err := junit.Ingest([]byte(write(t, "junit", r, render.Options{})))
	if err != nil {
		t.Fatal(err)
	}
	tests := map[junit.Status][]junit.Test{}
	for _, suite := range suites {
		for _, test := range suite.Tests {
			tests[test.Status] = append(tests[test.Status], test)
		}
	}
	return tests
}

func TestJUnitAgreesWithTheVerdict(t *testing.T) {
	reports := saved(t)
	for _, status := range []report.Status{report.Errored, report.Skipped} {
		reports["no packages, "+string(status)] = &report.Report{Status: status}
	}
	interrupted := many(1)
	interrupted.Status, interrupted.Reason = report.Errored, "interrupted"
	reports["interrupted"] = interrupted
	softened := many(1, report.Finding{Rule: report.SmokeFailed, Severity: report.Warning, Name: "a", Pi: []string{"1.10.0"}})
	softened.Packages[0].Runs[0].Scenarios = []report.Scenario{{Name: "a", Status: report.Passed}}
	reports["softened by the config"] = softened

	for name, r := range reports {
		tests := readJUnit(t, r)
		failures, errors := len(tests[junit.StatusFailed]), len(tests[junit.StatusError])
		got := 0
		if failures > 0 {
			got = 1
		} else if errors > 0 {
			got = 3
		}
		if got != r.ExitCode() || len(tests) == 0 {
			t.Errorf("%s: exit code %d, but the reader finds %v", name, r.ExitCode(), tests)
		}
	}
}

func TestJUnitGivesEachFailureToItsTest(t *testing.T) {
	got := map[string]string{}
	for _, test := range readJUnit(t, savedReport(t, "failed"))[junit.StatusFailed] {
		got[test.Classname+": "+test.Name] = test.Message
	}
	for name, want := range map[string]string{
		"pi-greeter on Pi 0.74.2: checks":        "",
		"pi-greeter on Pi 0.74.2: smoke: guards": `The guard "short flag" did not hold.`,
		"pi-greeter on Pi 1.10.0: smoke: greets": "The result of greet is not as expected.",
		"pi-greeter on Pi 1.10.0: checks":        "This Pi does not export AuthStorage. The package loads, then throws where the name is used.",
	} {
		if got[name] != want {
			t.Errorf("%s: got %q, want %q", name, got[name], want)
		}
	}
}
