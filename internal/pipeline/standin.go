package pipeline

import (
	"context"
	"fmt"
	"slices"
)

// standIn installs a package that this run does not verify, so that the others can be loaded beside it.
func (j *job) standIn(ctx context.Context) {
	j.stoodIn = true
	j.err = guarded(func() error {
		if err := j.packWithSiblings(ctx); err != nil || j.tarball == nil || j.siblings.Blocked {
			return err
		}
		if err := j.resolveNamed(ctx); err != nil {
			return err
		}
		if err := j.resolveDefault(ctx); err != nil {
			return err
		}
		for _, r := range j.runs {
			if err := r.installOnly(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *run) installOnly(ctx context.Context) (err error) {
	if r.pi, err = r.job.pi(ctx, r.release); err != nil {
		return err
	}
	if r.installed, err = r.job.install(ctx, r.job.tarball, r.pi, r.pi.way); err == nil && r.installed.install != nil {
		r.install = r.installed.install.For(r.pi.runtime)
	}
	return err
}

// absentees notes the stand-ins that have a fault of their own, and returns what kept others from being installed.
func (v *verifier) absentees() (failures []error) {
	for _, j := range v.jobs {
		switch {
		case !j.stoodIn:
		case j.err != nil:
			failures = append(failures, fmt.Errorf("cannot load %s beside the others: %w", j.member.Name, j.err))
		case j.tarball == nil || j.siblings.Blocked || slices.ContainsFunc(j.runs, func(r *run) bool { return r.install == nil }):
			v.note("%s was not loaded beside the others, because it does not install; `piverify %s` says why.", j.member.Name, j.member.Alone())
		}
	}
	return failures
}
