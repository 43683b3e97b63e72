package explore

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// keepPlay adds what a Pi has been given, and what came of it, to the tour.
func (r *run) keepPlay() {
	play := evidence.Play{Launch: r.launch, Supplied: r.supplied}
	for _, res := range r.results {
		played := evidence.Played{Subject: res.subject, Steps: res.played, Traces: res.ofSteps}
		if res.isStart() {
			played.Steps, played.Traces = res.steps[:1], []evidence.Traces{res.traces[:min(1, len(res.traces))]}
		}
		play.Uses = append(play.Uses, played)
	}
	play.Launch.Sealed = true
	r.tour.Plays = append(r.tour.Plays, play)
}

// Again returns a play with the traces that it gives on a stage. A use that ends Pi leaves the rest to another.
func Again(ctx context.Context, stage Stage, play evidence.Play) (_ evidence.Play, err error) {
	e := newExplorer(stage, Package{}, Options{
		Suspect: func(evidence.Trace, evidence.Error) bool { return false }, Compare: func(evidence.Traces) []evidence.Error { return nil },
	})
	play.Uses = slicex.Map(play.Uses, func(u evidence.Played) evidence.Played { u.Traces = nil; return u })
	for next := 1; err == nil && (next < len(play.Uses) || play.Uses[0].Traces == nil); {
		var r *run
		if r, err = e.start(ctx, pass{launch: play.Launch, supplied: play.Supplied}); err != nil {
			break
		}
		if start := r.results[0].traces; play.Uses[0].Traces == nil {
			play.Uses[0].Traces = []evidence.Traces{start[:min(1, len(start))]}
		}
		if !r.goesOn() {
			next = len(play.Uses)
		}
		for ; err == nil && next < len(play.Uses) && r.goesOn(); next++ {
			play.Uses[next].Traces, err = r.again(ctx, play.Uses[next])
		}
		_, closeErr := r.player.Close()
		err = cmp.Or(err, closeErr)
	}
	return play, err
}

// again plays exactly the steps of a use, and then leaves Pi with nothing open or running if it can.
func (r *run) again(ctx context.Context, played evidence.Played) (traces []evidence.Traces, err error) {
	res := &result{use: use{subject: played.Subject, steps: played.Steps}}
	r.results = append(r.results, res)
	preparation := r.preparation(res.use)
	for i, step := range slices.Concat(preparation, played.Steps) {
		before := len(res.traces)
		if err := r.take(ctx, res, step); err != nil {
			return nil, err
		}
		if i >= len(preparation) {
			traces = append(traces, res.traces[before:])
		}
		if r.last == evidence.Gone {
			return traces, nil
		}
	}
	return traces, r.settle(ctx, res)
}
