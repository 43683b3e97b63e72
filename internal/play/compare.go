package play

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/behaviour"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/explore"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// CompareOptions are what a comparison needs beside the options of a tour.
type CompareOptions struct {
	TourOptions
	// Scenarios are the config's, and Installs those of their companions by spec.
	Scenarios []scenario.Scenario
	Installs  map[string]*sandbox.Install
	// Work runs a piece that starts Pi, once there is room for it.
	Work func(func() error) error
}

// authoredTimeout bounds a step of an author's, since on one release it may wait for what never comes.
const authoredTimeout = 20 * time.Second

// Compare returns the steps that differ between a baseline and the next release, all played sealed.
// If next was toured, it adds a like tour to what was seen of the baseline. An error may be [sandbox.ErrCannotSeal].
func Compare(ctx context.Context, baseline, next Release, options CompareOptions) ([]evidence.Difference, error) {
	options.Granted, options.Pictures, options.Compared = false, false, true
	if len(next.Seen.Tour.Plays) > 0 && baseline.Seen.HasCodeToRun() {
		exploring := baseline.exploring(options.TourOptions)
		exploring.Exploring, exploring.Suspect = options.Exploring, func(evidence.Trace, evidence.Error) bool { return false }
		if err := options.Work(func() (err error) {
			baseline.Seen.Tour, err = baseline.tour(ctx, baseline.stage(options.TourOptions, nil), exploring)
			return err
		}); err != nil {
			return nil, err
		}
	}
	scenarios := slices.Clone(options.Scenarios)
	for i := range scenarios {
		s := &scenarios[i]
		s.Sealed, s.Repeat, s.Expect, s.Threshold = true, scenario.Repeat{}, nil, 0
	}
	return behaviour.Compare(ctx, baseline.compared(options), next.compared(options), scenarios)
}

func (r Release) compared(options CompareOptions) behaviour.Release {
	play := func(ctx context.Context, play evidence.Play) (evidence.Play, error) {
		own, again := options.TourOptions, explore.Again
		if play.Authored {
			own.Companions, again = slicex.Map(play.Launch.Whole().Companions, func(spec string) *sandbox.Install { return options.Installs[spec] }), playAuthored
		}
		err := options.Work(func() (err error) {
			play, err = again(ctx, r.stage(own, nil), play)
			return err
		})
		return play, err
	}
	return behaviour.Release{Version: r.Contents.Manifest.Get("version").Str, Toured: r.Seen.Tour.Plays, Play: play}
}

// playAuthored goes on past an expectation that fails, as a made-up step does.
func playAuthored(ctx context.Context, stage explore.Stage, play evidence.Play) (evidence.Play, error) {
	s, use := play.Launch, play.Uses[0]
	s.Timeout = cmp.Or(s.Timeout, authoredTimeout)
	s.Steps = slicex.Map(use.Steps, func(step scenario.Step) scenario.Step { step.Intent = scenario.MadeUp; return step })
	traces, err := stage.Run(ctx, s)
	for step := 1; slices.ContainsFunc(traces, func(t evidence.Trace) bool { return t.Step == step }); step++ {
		use.Traces = append(use.Traces, slicex.Filter(traces, func(t evidence.Trace) bool { return t.Step == step }))
	}
	play.Uses = []evidence.Played{use}
	return play, err
}
