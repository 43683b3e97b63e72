package pipeline

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/report"
)

// resolveNamed makes a run for each version that the flags or the config name.
// It comes before any packing, so that a mistake there is refused at once.
func (j *job) resolveNamed(ctx context.Context) error {
	if len(j.v.Pi) > 0 {
		releases, err := j.v.pis.Resolve(ctx, j.v.Pi)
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
			j.notes = append(j.notes, "The advisory Pi "+spec+" was not run: "+evidence.FirstLine(err.Error()))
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
	releases, err := j.v.pis.Resolve(ctx, specs)
	if mistake, is := errors.AsType[*report.InputError](err); is {
		return nil, &report.InputError{File: at.File, Line: at.Line, Message: mistake.Message, Fix: mistake.Fix}
	}
	return releases, err
}

// resolveDefault takes the versions from the packed manifest's peer ranges, if none is required yet.
func (j *job) resolveDefault(ctx context.Context) error {
	if slices.ContainsFunc(j.runs, func(r *piRun) bool { return !r.advisory }) {
		return nil
	}
	required, advisory, err := j.v.pis.Default(ctx, j.tarball.Manifest.PeerDependencies)
	j.addRuns(required, false)
	j.addRuns(advisory, true)
	return err
}

// addRuns keeps the runs in order of version. One that is both required and advisory is required.
func (j *job) addRuns(releases []toolchain.Release, advisory bool) {
	for _, release := range releases {
		if i := slices.IndexFunc(j.runs, func(r *piRun) bool { return r.release == release }); i >= 0 {
			j.runs[i].advisory = j.runs[i].advisory && advisory
		} else {
			j.runs = append(j.runs, &piRun{job: j, release: release, advisory: advisory})
		}
	}
	slices.SortStableFunc(j.runs, func(a, b *piRun) int { return evidence.ComparePi(a.release.Version, b.release.Version) })
}
