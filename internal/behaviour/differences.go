package behaviour

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/explore"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// differences returns one for each step of a use that differs, up to the first that leaves the two Pis in different states.
func (c *comparison) differences(use int, rounds ...round) (found []evidence.Difference) {
	outcomes := func(play evidence.Play) []outcome {
		return slicex.Map(play.Uses[use].Traces, func(traces evidence.Traces) outcome { return outcomeOf(traces, c.versions) })
	}
	before, after := slicex.Map(rounds, func(r round) []outcome { return outcomes(r.before) }), slicex.Map(rounds, func(r round) []outcome { return outcomes(r.after) })
	reached := slices.Min(slicex.Map(slices.Concat(before, after), func(steps []outcome) int { return len(steps) }))
	// Work that is not awaited may fall into a later step.
	hasMoved := func(change evidence.FactChange) bool {
		elsewhere := func(steps []outcome, f evidence.Fact) bool {
			return slices.ContainsFunc(steps, func(o outcome) bool { return o[keyOf(f)].State == f.State && alike(o[keyOf(f)].Text, f.Text) })
		}
		return change.After.State == "" && elsewhere(after[0], change.Before) || change.Before.State == "" && elsewhere(before[0], change.After)
	}
	play := rounds[0].after
	for step := range reached {
		at := func(steps []outcome) outcome { return steps[step] }
		old, current := rounds[0].before.Uses[use].Traces[step], play.Uses[use].Traces[step]
		all := slicex.Filter(changes(slicex.Map(before, at), slicex.Map(after, at)), func(change evidence.FactChange) bool { return c.isOfBoth(change) && !hasMoved(change) })
		// What was made up for one release may have the wrong shape for the other.
		if len(all) > 0 && (!play.Supplied || !slices.ContainsFunc(slices.Concat(old, current).Errors(), isMistake)) {
			d := describe(play, play.Uses[use], step, all)
			if d.Says = says(after[0][step]); slices.ContainsFunc(all, isOfScreen) {
				d.ScreenBefore, d.ScreenAfter = screenOf(old), screenOf(current)
			}
			found = append(found, d)
		}
		if old.Last().Outcome != current.Last().Outcome {
			break
		}
	}
	return found
}

func isMistake(e evidence.Error) bool {
	return e.RaisedBy == evidence.ByEngine && e.Went != evidence.Caught
}

func (c *comparison) isOfBoth(change evidence.FactChange) bool {
	ofTool := change.After.Aspect == evidence.OfOffer || change.After.Aspect == evidence.OfResult
	return !ofTool || !slices.Contains(c.oneSided, evidence.Claim{Kind: evidence.Tools, Name: change.After.Name})
}

func isOfScreen(c evidence.FactChange) bool { return c.After.Aspect == evidence.OfScreen }

func screenOf(traces evidence.Traces) string {
	return cmp.Or(traces.Last().Seen, &evidence.Seen{}).Screen
}

func says(o outcome) bool {
	for key := range o {
		if key.aspect == evidence.OfResult || key.aspect == evidence.OfNotice || key.aspect == evidence.OfMessage && key.name != "user" && key.name != "assistant" {
			return true
		}
	}
	return false
}

func describe(play evidence.Play, use evidence.Played, step int, all []evidence.FactChange) evidence.Difference {
	traces := use.Traces[step]
	last := traces.Last()
	d := evidence.Difference{
		Subject: use.Subject, Scenario: play.Launch, Changes: all, Supplied: play.Supplied,
		Awkward: use.Steps[step].Intent == scenario.Hostile || last.Fault != "" || last.CutFile != "",
		Errors:  slicex.Filter(traces.Errors(), func(e evidence.Error) bool { return e.Went != evidence.Caught }),
	}
	if d.Subject.Name == "" && len(last.Entered) == 1 {
		d.Subject = last.Entered[0]
	}
	use.Steps = use.Steps[:step+1]
	d.Step, d.Scenario.Steps = explore.StepName(use.Steps[step], d.Subject), realSteps(use)
	// The screen shows what the other facts say, and is a change of its own only without them.
	if slices.ContainsFunc(all, func(c evidence.FactChange) bool {
		return !isOfScreen(c) && !c.After.Aspect.IsEffect() && c.After.Aspect != evidence.OfPrompt && c.After.Aspect != evidence.OfOffer
	}) {
		d.Changes = slices.DeleteFunc(slices.Clone(all), isOfScreen)
	}
	return d
}
