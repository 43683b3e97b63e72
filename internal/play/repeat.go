package play

import (
	"context"
	"errors"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
)

// Repeat plays the steps that an earlier tour found for a fault, sealed.
func Repeat(ctx context.Context, r Release, options TourOptions, repeat *evidence.Repeat) (evidence.Traces, error) {
	s := repeat.Scenario
	s.Sealed = true
	traces, err := r.stage(options, nil).Run(ctx, s)
	if err == nil && len(traces) == 0 {
		err = errors.New("the finding's steps cannot be played on this system\n  fix: run piverify without --only")
	}
	return traces, err
}

// AsTour makes a tour of what Repeat has seen, so that it is judged as it was the first time.
func AsTour(seen *evidence.Inspection, repeat *evidence.Repeat, traces evidence.Traces) evidence.Tour {
	known := rules.FaultKeys(seen.Traces)
	for i := range traces {
		t := &traces[i]
		t.Errors = append(t.Errors, rules.Compare(traces[:i+1])...)
		for n, e := range t.Errors {
			if rules.IsFault(*t, e) && !slices.Contains(known, e.Key()) {
				t.Errors[n].Repeat, known = repeat, append(known, e.Key())
			}
		}
	}
	return evidence.Tour{Uses: []evidence.Use{{Subject: repeat.Subject, Name: "the finding's steps", Traces: traces}}}
}
