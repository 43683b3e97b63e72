package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
)

// maxHalvings bounds the search for fewer steps, each try of which starts a Pi.
const maxHalvings = 6

// fewestVisits plays ever more of the visits before an error in a fresh Pi until it comes again, and then ever fewer.
// The last of the visits is the one with the error.
func (t *tour) fewestVisits(ctx context.Context, how launch, visits []*visit, e evidence.Error) (needed []*visit, confirmed bool, failure error) {
	last, before := visits[len(visits)-1], visits[min(1, len(visits)-1):len(visits)-1]
	repeats := func(before []*visit) bool {
		w, err := t.replay(ctx, how, append(slices.Clone(before), last))
		failure = cmp.Or(failure, err)
		return w.gives(e)
	}
	related := slices.DeleteFunc(slices.Clone(before), func(v *visit) bool {
		return !v.leftWork && !v.drew && v.subject != last.subject && v.subject.Name != e.Name
	})
	candidates := slices.CompactFunc([][]*visit{nil, related, before}, slices.Equal)
	found := slices.IndexFunc(candidates, repeats)
	needed = candidates[max(found, 0)]
	for tries := 0; tries < maxHalvings && len(needed) > 1; tries++ {
		if half := len(needed) / 2; repeats(needed[:half]) {
			needed = needed[:half]
		} else if repeats(needed[half:]) {
			needed = needed[half:]
		} else {
			break
		}
	}
	// Often the first step of a visit sets the scene, and the last one fails.
	if whole := last; found >= 0 && len(whole.played) > 2 {
		ends := *whole
		ends.played = []evidence.Step{whole.played[0], whole.played[len(whole.played)-1]}
		if last = &ends; !repeats(needed) {
			last = whole
		}
	}
	return append(slices.Clone(needed), last), found >= 0, failure
}

// replay does again, in another Pi, just what the visits did.
func (t *tour) replay(ctx context.Context, how launch, visits []*visit) (walk, error) {
	return t.walk(ctx, how, func(p *stopRunner) (err error) {
		for _, v := range visits {
			if _, err = p.play(stop{subject: v.subject, steps: v.played, answers: v.given, exact: true}); err != nil {
				break
			}
		}
		return err
	})
}

// gives reports whether the walk met the mistake behind an error.
func (w walk) gives(e evidence.Error) bool {
	return slices.ContainsFunc(w.visits, func(v *visit) bool {
		return slices.ContainsFunc(v.errors, func(again stepError) bool { return keyOf(again.Error) == keyOf(e) })
	})
}

// repeatOf returns the steps of the needed visits, which were chosen from all.
func repeatOf(how launch, needed []*visit, confirmed bool, all []*visit) *evidence.Repeat {
	repeat := &evidence.Repeat{Print: how.print, Args: how.args, Model: how.model, Confirmed: confirmed}
	for _, v := range needed {
		repeat.Steps = append(repeat.Steps, v.played...)
	}
	subject := needed[len(needed)-1].subject
	if slices.ContainsFunc(all, func(v *visit) bool { return v.activated && v.subject == subject }) {
		repeat.Inactive = subject.Name
	}
	return repeat
}
