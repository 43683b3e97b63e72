package explore

import (
	"context"
	"reflect"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// keepFind adds steps to the corpus, in the world of their pass.
func (e *explorer) keepFind(p pass, subject evidence.Claim, steps []scenario.Step) {
	corpus := &e.tour.Corpus
	i := slices.IndexFunc(*corpus, func(finds evidence.Finds) bool { return reflect.DeepEqual(finds.Launch, p.launch) })
	if i < 0 {
		i, *corpus = len(*corpus), append(*corpus, evidence.Finds{Launch: p.launch, Supplied: p.supplied})
	}
	find, finds := evidence.Find{Subject: subject, Steps: slices.Clone(steps), Further: e.beyond}, &(*corpus)[i]
	if len(steps) == 0 {
		find.Steps = turn() // Pi's start has reached the code.
	}
	if !slices.ContainsFunc(finds.Uses, func(known evidence.Find) bool { return reflect.DeepEqual(known, find) }) {
		finds.Uses = append(finds.Uses, find)
	}
}

// Replay plays what exploring has found on another Pi. What it has seen is returned with an error too.
func Replay(ctx context.Context, stage Stage, pkg Package, options Options, corpus evidence.Corpus) (evidence.Tour, error) {
	e := newExplorer(stage, pkg, options)
	err := e.playCorpus(ctx, corpus)
	e.tour.Corpus = nil
	return e.tour, err
}

// playCorpus has a budget of its own, with room for all the steps and for the repeats.
func (e *explorer) playCorpus(ctx context.Context, corpus evidence.Corpus) error {
	for _, finds := range corpus {
		p := pass{launch: finds.Launch, explores: true, supplied: finds.Supplied}
		p.launch.Sealed, e.Budget = true, e.tour.Steps+e.tour.Budget/2
		for _, find := range slicex.Filter(finds.Uses, func(find evidence.Find) bool { return len(find.Steps) > 0 && !e.skips(find.Subject) }) {
			p.uses, e.Budget = append(p.uses, use{subject: find.Subject, steps: find.Steps, exact: true, variant: true}), e.Budget+costOf(find.Steps)
		}
		// A repeat may end while the world is still damaged.
		for i, u := range p.uses {
			if slices.ContainsFunc(u.steps, damages) {
				p.uses[i].steps = slices.Concat(u.steps, fault(scenario.NoFault))
			}
		}
		if err := e.playPass(ctx, p); err != nil {
			return err
		}
	}
	return nil
}
