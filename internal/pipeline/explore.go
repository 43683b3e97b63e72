package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/explore"
	"github.com/piverify/piverify/internal/play"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// exploringRun returns the newest required run, on Node if there is one, since only V8 tells what a step has reached.
func (j *job) exploringRun() *piRun {
	for _, r := range slices.Backward(j.runs) {
		if !r.advisory && r.release.Bun == "" {
			return r
		}
	}
	return j.newest()
}

// tourAndExplore tours the package, and on one Pi explores it too.
func (r *piRun) tourAndExplore(ctx context.Context, options play.TourOptions) error {
	v := r.job.v
	// A draft is toured only to see what it asks for.
	if r != r.job.exploringRun() || v.draft != nil {
		return play.Tour(ctx, r.installedRelease(), options)
	}
	shown, done := -1, func(bool) {}
	options.Exploring = &explore.Exploring{Seed: v.Seed, Further: v.Explore, Progress: func(blocks report.Count) {
		if blocks.Ran != shown {
			done(true)
			shown, done = blocks.Ran, v.Progress(fmt.Sprintf("%s: exploring, %d of %d blocks", r.job.member.Name, blocks.Ran, blocks.Total))
		}
	}}
	if v.Explore > 0 || v.series != nil {
		options.Exploring.Earlier = r.job.keptCorpus(ctx)
	}
	err := play.Tour(ctx, r.installedRelease(), options)
	if done(err == nil); err == nil && v.Explore > 0 {
		err = r.job.keepCorpus(ctx, r.inspection.Tour.Corpus)
	}
	return err
}

// corpusFormat changes when a kept corpus would no longer be read rightly.
const corpusFormat = "1"

// keptCorpus returns what --explore has found in the package before. One that is missing or damaged only costs time.
func (j *job) keptCorpus(ctx context.Context) evidence.Corpus {
	shelf, err := sandbox.OpenShelf(ctx, "corpus", j.member.Dir, j.tarball.Manifest.Name)
	if err != nil {
		return nil
	}
	defer shelf.Close()
	return decodeKept[evidence.Corpus](shelf.Read(corpusFormat))
}

func (j *job) keepCorpus(ctx context.Context, corpus evidence.Corpus) error {
	shelf, err := sandbox.OpenShelf(ctx, "corpus", j.member.Dir, j.tarball.Manifest.Name)
	if err != nil {
		return err
	}
	defer shelf.Close()
	return shelf.Write(corpusFormat, slicex.Map(corpus, func(finds evidence.Finds) evidence.Finds {
		finds.Uses = slicex.Filter(finds.Uses, func(find evidence.Find) bool { return find.Further })
		return finds
	}))
}

// replayCorpus plays what exploring has found on each other Pi that was toured.
func (j *job) replayCorpus(ctx context.Context) {
	explored := j.exploringRun()
	if explored == nil || len(explored.inspection.Tour.Corpus) == 0 {
		return
	}
	each(j.runs, func(r *piRun) {
		if r == explored || r.err != nil || len(r.inspection.Tour.Uses) == 0 {
			return
		}
		var options play.TourOptions
		if options, r.err = r.tourOptions(ctx); r.err != nil {
			return
		}
		_, r.err = j.work(ctx, rankInspect, "what was explored", r.release.Version, func() (bool, error) {
			return true, play.Replay(ctx, r.installedRelease(), options, explored.inspection.Tour.Corpus)
		})
	})
	explored.inspection.Tour.Corpus = nil
}
