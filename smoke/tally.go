package smoke

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/report"
)

// A tally keeps the score.
type tally struct {
	// total counts the expectations that the author wrote, reached or not.
	total, held int
	// misses are expectations that did not hold, which a threshold can forgive.
	misses []report.Finding
	// faults, such as a script that ran out, fail the scenario at any score.
	faults []report.Finding
}

func (t *tally) verdict(threshold float64) (score float64, reason string, failures []report.Finding) {
	score = 1
	if total := t.total + len(t.faults); total > 0 {
		score = float64(t.held) / float64(total)
	}
	switch {
	case threshold == 0:
	case score >= threshold:
		return score, "", t.faults
	default:
		reason = fmt.Sprintf("its score of %.2f is below its threshold of %g", score, threshold)
	}
	return score, reason, slices.Concat(t.faults, t.misses)
}

// expectations counts what the author has asked for.
func (s Scenario) expectations() int {
	n := len(s.Expect)
	for _, step := range s.Steps {
		n += len(step.Expect) + countTrue(step.expectsExit())
		for _, reply := range step.Model {
			for _, call := range reply.Calls {
				n += countTrue(call.expectsOutcome(), call.Mocked != nil, call.Text != nil, call.Reason != nil, call.Details != nil)
			}
		}
	}
	return n
}

func (s Step) expectsExit() bool { return s.Exit != 0 || s.Fails }

// expectsOutcome is also true of a call whose only expectation is that it succeeds.
func (c Call) expectsOutcome() bool {
	return c.Outcome != Succeeds || c.ExpectLine != 0 && c.Mocked == nil && c.Text == nil && c.Details == nil
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(condition bool) bool { return !condition }))
}

const fixEither = "correct the package, or the expectation if the package is right."

// failure returns a finding about a line of the scenario.
func (s Scenario) failure(line int, what, fix string) report.Finding {
	finding := report.SmokeFailed.Finding(fmt.Sprintf("In the scenario %q, %s.", s.Name, what), fix).At(s.File, line)
	finding.Name = s.Name
	return finding
}

// settle records whether an expectation held. One that the author did not write is only counted when it fails.
func (t *tally) settle(written, held bool, failure func() report.Finding) bool {
	switch {
	case held && written:
		t.held++
	case !held && written:
		t.misses = append(t.misses, failure())
	case !held:
		t.faults = append(t.faults, failure())
	}
	return held
}
