package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/surface"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "regression", Severity: report.Warning,
			Summary: "A step that worked on the baseline now fails, no longer blocks, or no longer has its effect.",
			Explanation: "With a [baseline](releases.md#what-it-does-differently), the same steps are played on both releases. Most differences are " +
				"meant, and are only listed. These three seldom are. A new refusal does not count if the argument was empty or odd, " +
				"or the world was failing or made up.",
			Example: `if (event.toolName === "Bash") return { block: true };    // it was "bash"`,
			Fix:     "Have it do what the baseline did, or ignore the finding by its name if the change is meant.",
		},
		Needs:    []evidence.Kind{evidence.OfBaseline},
		CheckRun: checkRegressions,
	})
}

func checkRegressions(r run) (found []Diagnostic) {
	if r.Baseline == nil {
		return nil
	}
	for _, d := range r.Baseline.Differences {
		subject, message := regression(r, d)
		if message == "" {
			continue
		}
		shown, f := surface.StepChange(d), fault{Error: evidence.Error{Origin: evidence.Origins[subject.Kind], Name: subject.Name}}
		finding := diagnostic(capitalized(cmp.Or(f.source(), "the step "+d.Step))+" "+message+".",
			"have it do what "+r.Baseline.Version+" did, or ignore this finding if the change is meant.").about(subject.Name).at(placeOf(r, f))
		finding.Expected, finding.Actual, finding.Repeat = shown.Before, shown.After, shown.Repeat
		found = append(found, finding)
	}
	return found
}

// regression returns what to blame for a difference and what to say of it, or "" for one that may well be meant.
func regression(r run, d evidence.Difference) (subject evidence.Claim, message string) {
	version := r.Baseline.Version
	if c := slicex.First(d.Changes, isLetThrough); c.After.Name != "" {
		return evidence.Claim{Kind: evidence.Hooks, Name: "tool_call"}, fmt.Sprintf("lets through a call of %s that %s blocked", c.After.Name, version)
	}
	// A fault has a finding of its own.
	hasFault := slices.ContainsFunc(d.Errors, func(e evidence.Error) bool { return IsFault(evidence.Trace{Intent: scenario.MadeUp}, e) })
	switch {
	case d.Subject.Name == "", d.Awkward, d.Supplied:
	case !hasFault && newlyFails(r, d):
		return d.Subject, "fails in a step that worked on " + version
	case d.Says && lostItsEffect(d.Changes):
		return d.Subject, "says the same as on " + version + ", and no longer has its effect"
	}
	return subject, ""
}

func isLetThrough(c evidence.FactChange) bool {
	return c.Before.State == evidence.WasBlocked && slices.Contains([]evidence.FactState{evidence.Present, evidence.Failed, evidence.LetThrough}, c.After.State)
}

// newlyFails leaves out a failure that the baseline gave as ordinary text, and arguments that the list of breaks has.
func newlyFails(r run, d evidence.Difference) bool {
	narrowed := slices.ContainsFunc(surface.Compare(r.Baseline.Offer, r.Offer(&r.Contents)), func(c report.Change) bool {
		return c.Kind == evidence.Arguments && c.Level == report.Major && strings.HasPrefix(c.Name, d.Subject.Name+".")
	})
	return slices.ContainsFunc(d.Changes, func(c evidence.FactChange) bool {
		failed := c.After.Aspect == evidence.OfResult && c.Before.State == evidence.Present && (c.After.State == evidence.Failed || c.After.State == evidence.Rejected && !narrowed)
		complains := c.Before.State == "" && (c.After.Aspect == evidence.OfError || c.After.Aspect == evidence.OfNotice && c.After.Name == "error")
		saidBefore := slices.ContainsFunc(d.Changes, func(other evidence.FactChange) bool {
			said := other.Before
			return said.Aspect == evidence.OfNotice && said.State != "" && said.Name != "info" || said.Text != "" && c.After.Text != "" && strings.Contains(said.Text, c.After.Text)
		})
		return (failed || complains) && !saidBefore
	})
}

// lostItsEffect reports whether an effect has gone, with nothing new in its place. To read less is no loss.
func lostItsEffect(changes []evidence.FactChange) bool {
	changes = slicex.Filter(changes, func(c evidence.FactChange) bool {
		return c.After.Aspect != evidence.OfPrompt && c.After.Aspect != evidence.OfOffer
	})
	isGone := func(c evidence.FactChange) bool { return c.After.Aspect.IsEffect() && c.After.State == "" }
	return slicex.Every(changes, isGone) && slices.ContainsFunc(changes, func(c evidence.FactChange) bool {
		return c.After.Aspect != evidence.OfRequest || !strings.HasPrefix(c.After.Name, "GET ")
	})
}
