package pipeline

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// resolveNamed makes a run for each version that the flags or the config name.
// It comes before any packing, so that a mistake there is refused at once.
func (j *job) resolveNamed(ctx context.Context) error {
	if len(j.v.Pi) > 0 {
		releases, err := j.v.toolchain.Resolve(ctx, j.v.Pi)
		j.addRuns(releases, false)
		return err
	}
	releases, err := j.resolveAt(ctx, j.config.Pi, j.config.PiAt)
	if err != nil {
		return err
	}
	j.addRuns(releases, false)
	for _, spec := range j.config.Advisory {
		releases, err := j.resolveAt(ctx, []string{spec}, j.config.AdvisoryAt)
		if isInput(err) {
			return err
		} else if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			j.addNote("The advisory Pi " + spec + " was not run: " + cause)
		}
		j.addRuns(releases, true)
	}
	return nil
}

// resolveAt resolves specs from a config file, to which their paths and mistakes refer.
func (j *job) resolveAt(ctx context.Context, specs []string, at config.Place) ([]toolchain.Release, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	specs = slices.Clone(specs)
	for i, spec := range specs {
		if strings.ContainsAny(spec, `/\`) && !filepath.IsAbs(spec) && !strings.HasPrefix(spec, "~") {
			specs[i], _ = filepath.Abs(filepath.Join(filepath.Dir(at.File), spec))
		}
	}
	releases, err := j.v.toolchain.Resolve(ctx, specs)
	if mistake, is := errors.AsType[*report.InputError](err); is {
		return nil, &report.InputError{File: at.File, Line: at.Line, Message: mistake.Message, Fix: mistake.Fix}
	}
	return releases, err
}

// resolveDefault takes the versions from the packed manifest's peer ranges, if none is required yet.
func (j *job) resolveDefault(ctx context.Context) error {
	if slices.ContainsFunc(j.runs, func(r *run) bool { return !r.advisory }) {
		return nil
	}
	required, advisory, err := j.v.toolchain.Default(ctx, j.tarball.Manifest.PeerDependencies)
	j.addRuns(required, false)
	j.addRuns(advisory, true)
	return err
}

// addRuns keeps the runs in order of version. One that is both required and advisory is required.
func (j *job) addRuns(releases []toolchain.Release, advisory bool) {
	for _, release := range releases {
		if i := slices.IndexFunc(j.runs, func(r *run) bool { return r.release == release }); i >= 0 {
			j.runs[i].advisory = j.runs[i].advisory && advisory
		} else {
			j.runs = append(j.runs, &run{job: j, release: release, advisory: advisory})
		}
	}
	slices.SortStableFunc(j.runs, func(a, b *run) int {
		x, errX := semver.NewVersion(a.release.Version)
		y, errY := semver.NewVersion(b.release.Version)
		if errX != nil || errY != nil {
			return 0
		}
		return x.Compare(y)
	})
}

// A readyPi is a Pi that has been seen to work with no package.
type readyPi struct {
	*toolchain.Pi
	runtime sandbox.Runtime
	// way is the same for Pis that can share an install.
	way   string
	phase report.Phase
}

// pi returns a release ready to run, fetching it once for all jobs.
func (j *job) pi(ctx context.Context, release toolchain.Release) (*readyPi, error) {
	return j.v.pis.Get(ctx, release, func() (ready *readyPi, err error) {
		err = j.v.pool.do(ctx, j.index, stageToolchain, func() (err error) {
			if ready, err = j.v.fetch(ctx, release); ready != nil && err != nil {
				ready, err = j.v.repair(ctx, release, err)
			}
			return err
		})
		return ready, err
	})
}

// fetch returns a Pi together with an error when that Pi is there and does not work.
func (v *verifier) fetch(ctx context.Context, release toolchain.Release) (*readyPi, error) {
	started := time.Now()
	installed, err := v.toolchain.Get(ctx, release)
	if err != nil {
		return nil, err
	}
	ready := &readyPi{Pi: installed, runtime: pi.RuntimeOf(installed)}
	if _, err := pi.HostOf(ctx, ready.runtime); err != nil {
		return ready, err
	}
	ready.way = sandbox.Way(ctx, ready.runtime)
	ready.phase = report.Phase{Name: "toolchain", DurationMS: time.Since(started).Milliseconds()}
	return ready, nil
}

// repair rebuilds a Pi that failed with cause, if its cache entry is damaged.
func (v *verifier) repair(ctx context.Context, release toolchain.Release, cause error) (*readyPi, error) {
	if rebuilt, err := v.toolchain.Repair(ctx, release); err != nil || !rebuilt {
		return nil, errors.Join(cause, err)
	}
	return v.fetch(ctx, release)
}

// confirm is asked before a failure is blamed on a package. It returns the same
// Pi if that works with no package, and otherwise a rebuilt one or an error.
func (j *job) confirm(ctx context.Context, release toolchain.Release, suspect *readyPi) (*readyPi, error) {
	return j.v.repaired.Get(ctx, release, func() (ready *readyPi, err error) {
		err = j.v.pool.do(ctx, j.index, stageToolchain, func() (err error) {
			if ready, err = suspect, pi.Check(ctx, suspect.runtime); err != nil {
				ready, err = j.v.repair(ctx, release, err)
			}
			return err
		})
		return ready, err
	})
}
