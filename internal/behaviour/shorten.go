package behaviour

import (
	"context"
	"reflect"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/explore"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// Each try starts a Pi for each release, so there are few: for one difference, and for all.
const (
	maxTriesEach = 5
	maxTries     = 20
)

// shorten returns a difference with the fewest steps that were seen to give it. One that may only follow from another, or from a race, has no changes.
func (c *comparison) shorten(ctx context.Context, f finding) (shortest evidence.Difference, err error) {
	shortest, own := f.Difference, f.Scenario
	shortest.Scenario.Steps = slices.Concat(f.history, own.Steps)
	if len(own.Steps) == 0 {
		return shortest, nil
	}
	limit, tried := min(c.tries+maxTriesEach, maxTries), []scenario.Scenario{}
	holds := func(candidate scenario.Scenario) bool {
		if reflect.DeepEqual(candidate, shortest.Scenario) {
			return true
		} else if err != nil || c.tries >= limit || slices.ContainsFunc(tried, func(s scenario.Scenario) bool { return reflect.DeepEqual(s, candidate) }) {
			return false
		}
		c.tries, tried = c.tries+1, append(tried, candidate)
		var again evidence.Difference
		if again, err = c.again(ctx, f, candidate); len(again.Changes) > 0 {
			shortest = again
		}
		return len(again.Changes) > 0
	}
	last := own
	last.Steps = []scenario.Step{simplified(own.Steps[len(own.Steps)-1], f.Changes)}
	bare := last
	if !f.play.Supplied && !f.play.Authored {
		bare.Files, bare.Branch = nil, ""
	}
	switch {
	case holds(bare), holds(last), holds(own):
	case f.afterEffect && !slices.ContainsFunc(f.Changes, isLoss) && c.tries < limit:
		return evidence.Difference{}, err
	// A stand-in answers at once, so a long way through a made-up world races with it.
	case f.Supplied && !slices.ContainsFunc(f.Changes, isLoss):
		return evidence.Difference{}, err
	default:
		// The world stays, since the few tries are better spent on the steps.
		explore.FewerSteps(shortest.Scenario, holds)
	}
	return shortest, err
}

// again returns the difference of a finding as the last step of a scenario gives it, or one with no changes.
func (c *comparison) again(ctx context.Context, f finding, s scenario.Scenario) (evidence.Difference, error) {
	play := f.play
	play.Launch, play.Uses = s, []evidence.Played{{Subject: f.Subject, Steps: s.Steps}}
	if !play.Authored {
		play.Uses = append(f.play.Uses[:1:1], play.Uses...)
	}
	played, err := c.playBoth(ctx, play)
	if err != nil {
		return evidence.Difference{}, err
	}
	d := slicex.First(c.differences(len(play.Uses)-1, played), func(d evidence.Difference) bool { return len(d.Scenario.Steps) == len(s.Steps) })
	fresh := d.Changes
	d.Changes = nil
	for _, confirmed := range f.Changes {
		i := slices.IndexFunc(fresh, func(c evidence.FactChange) bool { return comesAgain(confirmed, c) })
		switch {
		case i < 0:
			return evidence.Difference{}, nil
		// Only the texts from two runs have their noise left out.
		case alike(confirmed.Before.Text, fresh[i].Before.Text) && alike(confirmed.After.Text, fresh[i].After.Text):
			fresh[i].Before.Text, fresh[i].After.Text = confirmed.Before.Text, confirmed.After.Text
		}
		d.Changes = slicex.AppendNew(d.Changes, fresh[i])
	}
	return d, nil
}

// simplified leaves a turn only the call that the changes may need.
func simplified(step scenario.Step, all []evidence.FactChange) scenario.Step {
	first := all[0].After
	calls := slices.Concat(slicex.Map(step.Model, func(r scenario.Reply) []scenario.Call { return r.Calls })...)
	same := slicex.Filter(calls, func(call scenario.Call) bool { return call.Tool == first.Name })
	inCalls := slicex.Every(all, func(c evidence.FactChange) bool {
		return c.After.Aspect == evidence.OfResult && c.After.Name == first.Name
	})
	switch {
	case first.Aspect == evidence.OfPrompt, first.Aspect == evidence.OfOffer:
		step.Model = nil
	case inCalls && len(calls) > 1 && first.Call < len(same):
		step.Model = []scenario.Reply{{Calls: same[first.Call : first.Call+1]}, {Says: "OK."}}
	}
	return step
}

// asTest has the scenario of a difference expect a call to work if it did on the baseline.
func asTest(d evidence.Difference, authored bool) evidence.Difference {
	if authored || len(d.Scenario.Steps) == 0 {
		return d
	}
	d.Scenario.Timeout, d.Scenario.Steps = 0, slices.Clone(d.Scenario.Steps)
	last := &d.Scenario.Steps[len(d.Scenario.Steps)-1]
	last.Model = slicex.Map(last.Model, func(reply scenario.Reply) scenario.Reply {
		reply.Calls = slicex.Map(reply.Calls, func(call scenario.Call) scenario.Call {
			if slices.ContainsFunc(d.Changes, func(c evidence.FactChange) bool {
				return c.Before.Name == call.Tool && c.Before.State == evidence.Present && c.After.State == evidence.Failed
			}) {
				call.Outcome = scenario.Succeeds
			}
			return call
		})
		return reply
	})
	return d
}
