package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/play"
	"github.com/piverify/piverify/internal/surface"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A baseline is an earlier release, installed and loaded in the package's sandbox.
type baseline struct {
	play.Release
	tarball  *pack.Tarball
	contents evidence.Contents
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
		tarball, err := j.fetchBaseline(ctx)
		if err != nil {
			return nil, err
		}
		ready, err := j.v.pis.get(ctx, j.priority, j.newest().release)
		if err != nil {
			return nil, err
		}
		result, err := j.installParcel(ctx, Parcel{Tarball: tarball}, ready, ready.way)
		if err != nil {
			return nil, err
		} else if result.fault != nil {
			return nil, noBaseline(tarball.Manifest.Version + " does not install. " + result.fault.Message)
		}
		b := &baseline{tarball: tarball, contents: inspect.Contents(tarball, "")}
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
	switch version := j.tarball.Manifest.Version; {
	case j.baselineSpec() == latestTag && surface.IsAbove(r.baseline.Version, version):
		j.notes = append(j.notes, fmt.Sprintf("No user upgrades from %s to %s, so that was not tried. "+
			"For an older line of releases, give a range as the baseline.", r.baseline.Version, version))
	case j.tours():
		options, err := r.tourOptions(ctx)
		if r.err = err; err != nil {
			break
		}
		var phase report.Phase
		phase, r.err = j.work(ctx, rankInspect, "upgrade", r.release.Version, func() (ok bool, err error) {
			r.baseline.Upgrade, err = play.Upgrade(ctx, b.Release, r.installedRelease(), options)
			return true, err
		})
		r.inspection.Phases = append(r.inspection.Phases, phase)
	default:
		j.notes = append(j.notes, "The upgrade from the baseline takes a tour, which this run leaves out.")
	}
	if r.baseline.Offer = b.Seen.Offer(&b.contents); r.err != nil {
		r.baseline.Upgrade = nil
	}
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
