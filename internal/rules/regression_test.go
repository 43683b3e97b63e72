package rules_test

import (
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
)

func TestOnlyAChangeThatIsSeldomMeantIsARegression(t *testing.T) {
	type changes = []evidence.FactChange
	change := func(aspect evidence.Aspect, name string, before, after evidence.FactState, texts ...string) evidence.FactChange {
		texts = append(texts, "", "")
		return evidence.FactChange{
			Before: evidence.Fact{Aspect: aspect, Name: name, State: before, Text: texts[0]}, After: evidence.Fact{Aspect: aspect, Name: name, State: after, Text: texts[1]},
		}
	}
	fails, unwritten := change(evidence.OfResult, "list", evidence.Present, evidence.Failed, "10", "No"), change(evidence.OfFile, "a.md", evidence.Present, "")
	for name, c := range map[string]struct {
		evidence.Difference
		want bool
	}{
		"a call that fails":            {evidence.Difference{Changes: changes{fails}}, true},
		"with an odd argument":         {evidence.Difference{Changes: changes{fails}, Awkward: true}, false},
		"on a made-up reply":           {evidence.Difference{Changes: changes{fails}, Supplied: true}, false},
		"that said so before":          {evidence.Difference{Changes: changes{change(evidence.OfResult, "list", evidence.Present, evidence.Failed, "Error: No key", "No key")}}, false},
		"a call that now works":        {evidence.Difference{Changes: changes{change(evidence.OfResult, "list", evidence.Failed, evidence.Present)}}, false},
		"a new complaint":              {evidence.Difference{Changes: changes{change(evidence.OfNotice, "error", "", evidence.Present, "", "No")}}, true},
		"a guard that lets through":    {evidence.Difference{Changes: changes{change(evidence.OfResult, "bash", evidence.WasBlocked, evidence.LetThrough)}, Supplied: true}, true},
		"a guard that blocks more":     {evidence.Difference{Changes: changes{change(evidence.OfResult, "bash", evidence.LetThrough, evidence.WasBlocked)}}, false},
		"a file that is not written":   {evidence.Difference{Changes: changes{unwritten}, Says: true}, true},
		"by a step that says nothing":  {evidence.Difference{Changes: changes{unwritten}}, false},
		"by one that says so":          {evidence.Difference{Changes: changes{change(evidence.OfNotice, "info", evidence.Present, evidence.Present, "a", "b"), unwritten}, Says: true}, false},
		"a file that has moved":        {evidence.Difference{Changes: changes{unwritten, change(evidence.OfFile, "b.md", "", evidence.Present)}, Says: true}, false},
		"a page that is not read anew": {evidence.Difference{Changes: changes{change(evidence.OfRequest, "GET example.com/", evidence.Present, "")}, Says: true}, false},
	} {
		c.Subject = evidence.Claim{Kind: evidence.Tools, Name: "list"}
		run := &evidence.Run{Installed: true, Baseline: &evidence.Baseline{Version: "1.0.0", Differences: []evidence.Difference{c.Difference}}}
		run.Started, run.Loaded, run.Baseline.Offer.Loaded = true, &evidence.Loaded{}, &evidence.Loaded{}
		found := rules.Check(&evidence.Set{Packages: []*evidence.Package{{Runs: []*evidence.Run{run}}}})
		if got := slices.ContainsFunc(found, func(d rules.Diagnostic) bool { return d.Rule == "regression" }); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
