// Package behaviour finds the steps whose outcomes differ between two releases. It starts no process and judges nothing.
//
// The tours of the two releases give leads. Each lead is then played on both, twice if they differ, and what
// differs between two runs of one release is noise.
package behaviour

import (
	"cmp"
	"context"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A Release is one side of a comparison.
type Release struct {
	Version string
	// Toured are the plays of its own tour, with their traces.
	Toured []evidence.Play
	// Play returns a play with the traces that this release gives. The two releases play at once. An error means that no verdict is possible.
	Play func(context.Context, evidence.Play) (evidence.Play, error)
}

type comparison struct {
	before, after Release
	versions      []string
	// oneSided are the tools, commands and shortcuts that only one release has. The list of what it offers tells of them.
	oneSided []evidence.Claim
	known    causes
	found    []finding
	// tries counts the plays that only served to shorten a finding.
	tries int
}

// A finding is a difference, and the steps that came before its own in the same Pi.
type finding struct {
	evidence.Difference
	play    evidence.Play
	history []scenario.Step
	// afterEffect says that one of those steps differed in its effects.
	afterEffect bool
}

// Compare plays the authored scenarios, and what the tours may differ in, on both releases.
func Compare(ctx context.Context, before, after Release, authored []scenario.Scenario) ([]evidence.Difference, error) {
	c := &comparison{before: before, after: after, known: causes{}, oneSided: oneSided(before.Toured, after.Toured)}
	// One version may begin with the other.
	c.versions = slices.SortedFunc(slices.Values([]string{before.Version, after.Version}), func(a, b string) int { return len(b) - len(a) })
	for _, s := range authored {
		play := evidence.Play{Launch: s, Authored: true, Uses: []evidence.Played{{Steps: s.Steps}}}
		if _, err := c.confirm(ctx, play, []int{0}); err != nil {
			return nil, err
		}
	}
	for _, l := range c.leads() {
		if err := c.follow(ctx, l); err != nil {
			return nil, err
		}
	}
	var all []evidence.Difference
	for _, f := range c.found {
		shortest, err := c.shorten(ctx, f)
		if err != nil {
			return nil, err
		}
		if len(shortest.Changes) > 0 {
			all = append(all, asTest(shortest, f.play.Authored))
		}
	}
	return all, nil
}

// follow plays the uses of a lead by themselves. Those that differed in the tours, and do not now, get all that came before them.
func (c *comparison) follow(ctx context.Context, l lead) error {
	chosen := slices.Compact(slices.Sorted(slices.Values(slices.Concat([]int{0}, l.differing, l.unpaired))))
	alone, indexes := l.play, make([]int, len(chosen))
	alone.Uses = nil
	for i, use := range chosen {
		alone.Uses, indexes[i] = append(alone.Uses, l.play.Uses[use]), i
	}
	differed, err := c.confirm(ctx, alone, indexes)
	rest := slicex.Filter(l.differing, func(use int) bool {
		i := slices.Index(chosen, use)
		return i < use && !slices.Contains(differed, i)
	})
	if err != nil || len(rest) == 0 {
		return err
	}
	l.play.Uses = l.play.Uses[:slices.Max(rest)+1]
	_, err = c.confirm(ctx, l.play, rest)
	return err
}

// confirm plays on both releases, and keeps the differences in some uses that a second run confirms.
// It returns the uses that differed in the first.
func (c *comparison) confirm(ctx context.Context, play evidence.Play, uses []int) (differed []int, err error) {
	first, err := c.playBoth(ctx, play)
	if err != nil {
		return nil, err
	}
	differed = slicex.Filter(uses, func(use int) bool { return len(c.differences(use, first)) > 0 })
	if len(differed) == 0 {
		return nil, nil
	}
	play.Uses = play.Uses[:slices.Max(differed)+1]
	second, err := c.playBoth(ctx, play)
	if err != nil {
		return nil, err
	}
	afterEffect := false
	for _, use := range differed {
		history := slices.Concat(slicex.Map(play.Uses[:use], realSteps)...)
		for _, d := range c.differences(use, first, second) {
			wasAfterEffect, inEffect := afterEffect, slices.ContainsFunc(d.Changes, func(c evidence.FactChange) bool { return c.After.Aspect.IsEffect() })
			// Once the two worlds differ, so may all else that a subject does. Only what it no longer does is then worth a try.
			follows := afterEffect && !slices.ContainsFunc(d.Changes, isLoss) && slices.ContainsFunc(c.found, func(f finding) bool { return f.Subject == d.Subject })
			if afterEffect = afterEffect || inEffect; follows {
				continue
			}
			if d.Changes = c.known.keepNew(d.Subject, d.Changes); len(d.Changes) > 0 {
				c.found = append(c.found, finding{d, play, history, wasAfterEffect})
			}
		}
	}
	return differed, nil
}

// isLoss reports whether a call no longer works, or is no longer blocked.
func isLoss(c evidence.FactChange) bool {
	return c.Before.Aspect == evidence.OfResult && c.After.State != c.Before.State && c.After.State != "" && (c.Before.State == evidence.Present || c.Before.State == evidence.WasBlocked)
}

// realSteps leaves out the step that only starts Pi.
func realSteps(use evidence.Played) []scenario.Step {
	return slicex.Filter(use.Steps, func(step scenario.Step) bool { return step.Action != "" })
}

// A round is one run of a play on each release.
type round struct{ before, after evidence.Play }

func (c *comparison) playBoth(ctx context.Context, play evidence.Play) (r round, err error) {
	var group conc.WaitGroup
	var errBefore error
	group.Go(func() { r.before, errBefore = c.before.Play(ctx, play) })
	r.after, err = c.after.Play(ctx, play)
	group.Wait()
	return r, cmp.Or(err, errBefore)
}
