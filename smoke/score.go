package smoke

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
)

// countExpectations counts what the author has asked for.
func countExpectations(s scenario.Scenario) int {
	n := len(s.Expect)
	for _, step := range s.Steps {
		n += len(step.Until) + len(step.Expect) + countTrue(expectsExit(step), step.Outcome != scenario.Succeeds)
		for _, reply := range step.Model {
			for _, call := range reply.Calls {
				n += countTrue(expectsOutcome(call), call.Mocked != nil, call.Text != nil, call.Reason != nil, call.Details != nil, call.Updates != nil, call.Images != nil)
			}
		}
	}
	return n
}

func expectsExit(s scenario.Step) bool { return s.Exit != 0 || s.Fails }

// expectsOutcome is also true of a call whose only expectation is that it succeeds.
func expectsOutcome(c scenario.Call) bool {
	return c.Outcome != scenario.Succeeds || c.ExpectLine != 0 && c.Mocked == nil && c.Text == nil && c.Details == nil && c.Updates == nil && c.Images == nil
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(condition bool) bool { return !condition }))
}

const fixEither = "correct the package, or the expectation if the package is right."

// settle records whether an expectation held. One that the author did not write is only counted when it fails.
func (p *Player) settle(written, held bool, describe func() evidence.Miss) bool {
	switch {
	case !held:
		miss := describe()
		miss.Implied = !written
		p.result.Misses = append(p.result.Misses, miss)
	case written:
		p.result.Held++
	}
	return held
}

// fault records what no threshold forgives, such as a script that ran out.
func (p *Player) fault(line int, what, fix, detail string) {
	p.result.Misses = append(p.result.Misses, evidence.Miss{Line: line, What: what, Fix: fix, Detail: detail, Implied: true})
}
