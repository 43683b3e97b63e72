package compat

import (
	"context"
	"flag"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/report"
)

// TestMain fixes rapid's seed, so that a run can be repeated. -rapid.seed=0 explores.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20261225"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A history has a letter for each release, 1.0.0, 1.1.0 and so on: a dot for a
// pass, a question mark for no verdict, and any other for the fault of that name.
type history string

func (h history) status(i int) report.Status {
	switch h[i] {
	case '.':
		return report.Passed
	case '?':
		return report.Errored
	}
	return report.Failed
}

// search returns the result and how often each release was run.
func (h history) search(hints ...string) (Result, map[string]int) {
	var versions []string
	index, runs := map[string]int{}, map[string]int{}
	for i := range len(h) {
		versions = append(versions, fmt.Sprintf("1.%d.0", i))
		index[versions[i]] = i
	}
	return Conclude(Search(context.Background(), versions, hints, func(_ context.Context, batch []string) ([]Release, error) {
		var results []Release
		for _, version := range batch {
			runs[version]++
			result := Release{Status: h.status(index[version])}
			switch result.Status {
			case report.Errored:
				result.Reason = "the disk is full"
			case report.Failed:
				result.Findings = []report.Finding{{Rule: report.LoadFailed, Severity: report.Error, Message: "fault " + string(h[index[version]])}}
			}
			results = append(results, result)
		}
		return results, nil
	})), runs
}

func TestRanges(t *testing.T) {
	for h, want := range map[history]string{
		".":         ">=1.0.0",
		"aaa......": ">=1.3.0",
		"......bbb": ">=1.0.0 <=1.5.0",
		"a.bbbbbbb": "1.1.0",
		"...aaa...": ">=1.0.0 <=1.2.0 || >=1.6.0",
		"?...?....": ">=1.1.0",
		"aa?.....?": ">=1.3.0 <=1.7.0",
		"aaaabbbbb": "",
	} {
		if result, _ := h.search(); result.Range != want || (result.ExitCode() == 0) != (want != "") {
			t.Errorf("%s gives %q and exit %d, want %q", h, result.Range, result.ExitCode(), want)
		}
	}
}

func TestOneFaultEverywhereTakesThreeRuns(t *testing.T) {
	if result, runs := history(strings.Repeat("a", 50)).search(); len(runs) != 3 || result.ExitCode() != 1 {
		t.Errorf("ran %v, exit %d", runs, result.ExitCode())
	}
}

func TestHintsFindWhatHalvingWouldMiss(t *testing.T) {
	if result, _ := history("aa.aaaaaaaaa").search("1.2.0", "9.9.9"); result.Range != "1.2.0" {
		t.Errorf("got %q", result.Range)
	}
}

func TestMachineFaultsEndTheSearch(t *testing.T) {
	for _, h := range []history{"????????????", "?????......."} {
		result, runs := h.search()
		if result.ExitCode() != 3 || result.Range != "" || !strings.Contains(result.Reason, "the disk is full") || len(runs) > 6 {
			t.Errorf("%s gives %+v after %d runs", h, result, len(runs))
		}
	}
}

func TestFindsAnyWindowInFewRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := func(least int) int { return rapid.IntRange(least, 80).Draw(t, "length") }
		h := history(strings.Repeat("a", length(0)) + strings.Repeat(".", length(1)) + strings.Repeat("b", length(0)))
		result, runs := h.search()
		for i, release := range result.Releases {
			if release.Status != h.status(i) {
				t.Fatalf("%s is %s in %s", release.Pi, release.Status, h)
			}
		}
		if limit := 3 + 2*bits.Len(uint(len(h))); len(runs) > limit {
			t.Fatalf("%d runs for %d releases, want at most %d", len(runs), len(h), limit)
		}
		if want := min(1, strings.Count(string(h), "a")) + min(1, strings.Count(string(h), "b")); len(result.Edges) != want {
			t.Fatalf("edges of %s: %v", h, result.Edges)
		}
	})
}

func TestNeverContradictsARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := history(rapid.StringMatching(`(\.{1,9}|a{1,9}|b{1,9}|\?){1,12}`).Draw(t, "history"))
		result, runs := h.search()
		declared, err := npm.ParseRange(result.Range)
		if err != nil {
			t.Fatal(err)
		}
		for i, release := range result.Releases {
			if runs[release.Pi] > 1 || release.Ran != (runs[release.Pi] == 1) || release.Ran && release.Status != h.status(i) {
				t.Fatalf("%+v was run %d times in %s", release, runs[release.Pi], h)
			}
			if result.Status == report.Errored || release.Status == report.Errored {
				continue
			}
			if inRange := result.Range != "" && declared.Contains(release.Pi); !release.judged() || inRange != (release.Status == report.Passed) {
				t.Fatalf("%+v against the range %q of %s", release, result.Range, h)
			}
		}
		for _, edge := range result.Edges {
			if runs[edge.Passes] != 1 || runs[edge.Fails] != 1 {
				t.Fatalf("the edge %+v of %s was inferred", edge, h)
			}
		}
	})
}

func TestSearchGoesStraightToTheNeededRelease(t *testing.T) {
	var versions []string
	for i := range 41 {
		versions = append(versions, fmt.Sprintf("1.%d.0", i))
	}
	// The package passes from 1.7.0 on. A need that is wrong costs runs, and changes no result.
	for needed, mostRuns := range map[string]int{"1.7.0": 5, "1.3.0": 9, "1.30.0": 8} {
		runs := 0
		result := Conclude(Search(t.Context(), versions, nil, func(_ context.Context, batch []string) (results []Release, _ error) {
			for _, version := range batch {
				runs++
				result := Release{Status: report.Passed, NeedsPi: needed}
				if slices.Index(versions, version) < 7 {
					result = Release{Status: report.Failed, Findings: []report.Finding{{Message: "too old"}}}
				}
				results = append(results, result)
			}
			return results, nil
		}))
		if result.Range != ">=1.7.0" || runs > mostRuns {
			t.Errorf("needing %s: range %q after %d runs", needed, result.Range, runs)
		}
	}
}
