package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/explore"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/play"
	"github.com/piverify/piverify/internal/surface"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A baseline is an earlier release, installed and loaded in the package's sandbox.
type baseline struct {
	play.Release
	tarball  *pack.Tarball
	contents evidence.Contents
	// same says that it has the package's own files and siblings, so that any difference in a run would be noise.
	same bool
}

// newest returns the run on the newest Pi that the package is meant for, or nil.
func (j *job) newest() *piRun {
	for _, r := range slices.Backward(j.runs) {
		if !r.advisory {
			return r
		}
	}
	return nil
}

// baseline returns the baseline as the newest run's Pi has loaded it. The error may be a noBaseline.
func (j *job) baseline(ctx context.Context) (*baseline, error) {
	return j.baselines.Get(ctx, struct{}{}, func() (*baseline, error) {
		parcel, err := j.baselineParcel(ctx)
		if err != nil {
			return nil, err
		}
		tarball := parcel.Tarball
		ready, err := j.v.pis.get(ctx, j.priority, j.newest().release)
		if err != nil {
			return nil, err
		}
		result, err := j.installParcel(ctx, parcel, ready, ready.way)
		if err != nil {
			return nil, err
		} else if result.fault != nil {
			return nil, noBaseline(tarball.Manifest.Version + " does not install. " + result.fault.Message)
		}
		b := &baseline{tarball: tarball, contents: inspect.Contents(tarball, "")}
		b.same = sibling.SameFiles(tarball, j.tarball) && parcel.Siblings.SameFiles(j.siblings)
		j.slot.AddSecrets(b.contents.SecretValues()...)
		// Nothing checks afterwards whether the baseline wrote to its folder, so it is never shared.
		b.Contents, b.Install = &b.contents, result.install.For(ready.runtime).Unshared()
		inspector := inspect.NewInspector(tarball, "", &b.contents)
		_, err = j.work(ctx, rankInspect, "load the baseline", ready.Version, func() (ok bool, err error) {
			if b.Seen, err = inspector.Load(ctx, b.Install, j.timeout()); err == nil && b.Seen.Started {
				b.Seen.API, _ = inspector.APIChecker(j.v.pis.Cache, j.slot, j.timeout()).Check(ctx, b.Install, b.Seen.Loaded, true)
			}
			return true, err
		})
		if err == nil && !b.Seen.Started {
			return nil, noBaseline(tarball.Manifest.Version + " does not load on Pi " + ready.Version + ".")
		}
		return b, err
	})
}

// compareWithBaseline adds the baseline to the evidence of the newest run, and tries the upgrade from it.
func (j *job) compareWithBaseline(ctx context.Context) {
	r := j.newest()
	if j.baselineSpec() == "" || r == nil {
		return
	}
	b, err := j.baseline(ctx)
	if reason, absent := errors.AsType[noBaseline](err); absent {
		j.notes = append(j.notes, "There is no baseline to compare with: "+string(reason))
		return
	}
	if r.err != nil || !r.inspection.Started && !isInput(err) {
		return
	}
	if r.err = err; err != nil {
		return
	}
	j.credentials = append(j.credentials, b.contents.SecretValues()...)
	r.baseline = &evidence.Baseline{Version: b.tarball.Manifest.Version}
	if _, isRef := config.GitRef(j.baselineSpec()); isRef && r.inspection.HasCodeToRun() && !b.Seen.HasCodeToRun() {
		j.notes = append(j.notes, "The baseline loads no extension. A commit lacks what a build makes, unless the prepack script or pack.command runs that build.")
	}
	if version := j.tarball.Manifest.Version; j.baselineSpec() == latestTag && surface.IsAbove(r.baseline.Version, version) {
		j.notes = append(j.notes, fmt.Sprintf("No user upgrades from %s to %s, so that was not tried. "+
			"For an older line of releases, give a range as the baseline.", r.baseline.Version, version))
	} else {
		r.err = r.playAgainst(ctx, b.Release, b.same)
	}
	seen := b.Seen
	if b.same {
		seen, j.notes = &r.inspection, append(j.notes, "The baseline has the very same files, so no step was compared.")
	}
	if r.baseline.Offer = seen.Offer(&b.contents); r.err != nil {
		r.baseline.Upgrade = nil
	}
}

// playAgainst tries the upgrade from the baseline, and meanwhile compares what the two releases do, unless they are the same.
func (r *piRun) playAgainst(ctx context.Context, old play.Release, same bool) error {
	j := r.job
	options, err := r.tourOptions(ctx)
	if err != nil {
		return err
	}
	// The upgrade adds to what was seen of each release.
	before, after := old, r.installedRelease()
	before.Seen, after.Seen = new(*before.Seen), new(*after.Seen)
	before.Seen.Notes, after.Seen.Notes = nil, nil
	var compared, upgraded report.Phase
	var compareErr error
	var group conc.WaitGroup
	if !same {
		group.Go(func() { compared, compareErr = r.compareSteps(ctx, before, after, options) })
	}
	if j.tours() {
		upgraded, err = j.work(ctx, rankInspect, "upgrade", r.release.Version, func() (ok bool, err error) {
			r.baseline.Upgrade, err = play.Upgrade(ctx, old, r.installedRelease(), options)
			return true, err
		})
	} else {
		j.notes = append(j.notes, "The upgrade from the baseline takes a tour, which this run leaves out.")
	}
	group.Wait()
	// What the package offers includes what exploring has reached, so the baseline's must too.
	r.inspection.Tour.Plays, old.Seen.Tour.Uses = nil, append(old.Seen.Tour.Uses, before.Seen.Tour.Uses...)
	r.inspection.Phases = append(r.inspection.Phases, slicex.Filter([]report.Phase{upgraded, compared}, func(p report.Phase) bool { return p.Name != "" })...)
	return cmp.Or(err, compareErr)
}

// compareSteps plays the tours of both releases, and the scenarios that this run has played, on both.
func (r *piRun) compareSteps(ctx context.Context, before, after play.Release, touring play.TourOptions) (phase report.Phase, err error) {
	j := r.job
	options := play.CompareOptions{TourOptions: touring, Installs: map[string]*sandbox.Install{}, Work: func(piece func() error) error {
		return j.v.pool.do(ctx, j.priority, rankInspect, piece)
	}}
	for i, played := range r.scenarios {
		if s := j.config.Playbook[i]; played.Skip == "" && len(s.Steps) > 0 && s.Live == nil && !s.Upgrades() {
			options.Scenarios = append(options.Scenarios, s)
			for _, spec := range s.Whole().Companions {
				if options.Installs[spec], err = j.companion(ctx, spec, r.pi); err != nil {
					return phase, err
				}
			}
		}
	}
	if len(options.Scenarios)+len(after.Seen.Tour.Plays) == 0 || !before.Seen.HasCodeToRun() {
		return phase, nil
	}
	if r == j.exploringRun() {
		options.Exploring = &explore.Exploring{Seed: j.v.Seed}
	}
	return j.timed("compare", r.release.Version, func() (ok bool, err error) {
		r.baseline.Differences, err = play.Compare(ctx, before, after, options)
		if r.baseline.Compared = err == nil; errors.Is(err, sandbox.ErrCannotSeal) {
			err = nil // The report says that the steps were not compared.
		}
		return true, err
	})
}

// baselineFor returns the install on which a scenario with `do: upgrade` begins, or else why that is skipped.
func (r *piRun) baselineFor(ctx context.Context) (install *sandbox.Install, skip string, err error) {
	j := r.job
	if j.baselineSpec() == "" {
		return nil, "it has `do: upgrade`, which needs --baseline or `baseline:`", nil
	} else if r != j.newest() {
		return nil, "an upgrade is tried only on the newest required Pi", nil
	}
	b, err := j.baseline(ctx)
	if errors.As(err, new(noBaseline)) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	return b.Install, "", nil
}
