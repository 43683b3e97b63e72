package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/play"
	"github.com/piverify/piverify/sandbox"
)

// A loadGroup is packages to load in one Pi.
type loadGroup struct {
	runs []*piRun
	// intended says that the config means them to be installed together.
	intended bool
	observed evidence.Group
	err      error
}

// loadTogether loads the packages of each monorepo side by side, and likewise those that belong to none.
func (v *verifier) loadTogether(ctx context.Context) error {
	if !v.shard.First() {
		return nil
	}
	var groups []*loadGroup
	var failures []error
	for _, w := range v.workspaces() {
		intended := v.meantTogether(w)
		// Unchanged packages are worth installing only if a clash with them would fail the run.
		jobs := slices.DeleteFunc(slices.Clone(v.jobs), func(j *job) bool {
			return j.member.Workspace != w || j.member.Skip != "" && !j.deferred || j.unchanged && !intended && !v.Strict
		})
		if len(jobs) < 2 {
			continue
		}
		failures = append(failures, v.installDeferred(ctx, jobs)...)
		groups = append(groups, loadGroups(jobs, intended)...)
		for _, j := range jobs {
			j.grouped = v.Since == "" && !v.leavesOut(w)
		}
	}
	each(groups, func(g *loadGroup) { g.load(ctx) })
	var versions []string
	for _, g := range groups {
		version := g.runs[0].release.Version
		switch {
		case g.err == nil:
			v.observed.Groups, versions = append(v.observed.Groups, g.observed), append(versions, version)
		case slices.ContainsFunc(g.runs, func(r *piRun) bool { return !r.advisory }):
			failures = append(failures, fmt.Errorf("cannot load the packages together on Pi %s: %w", version, g.err))
		}
	}
	if slices.SortFunc(versions, evidence.ComparePi); len(versions) > 0 {
		v.note("The packages were also loaded together, on Pi %s.", strings.Join(slices.Compact(versions), ", "))
	}
	return errors.Join(failures...)
}

// installDeferred installs the packages that another shard or run verifies. It returns the machine's troubles.
func (v *verifier) installDeferred(ctx context.Context, jobs []*job) (failures []error) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.deferred })
	each(jobs, func(j *job) {
		j.err = guarded(func() error { return j.installOnly(ctx, func() []*piRun { return j.runs }) })
	})
	for _, j := range jobs {
		switch {
		case j.err != nil:
			failures = append(failures, fmt.Errorf("cannot load %s beside the others: %w", j.member.Name, j.err))
		case !j.canInstall() || slices.ContainsFunc(j.runs, func(r *piRun) bool { return r.install == nil }):
			v.note("%s was not loaded beside the others, because it does not install; `piverify %s` says why.", j.member.Name, j.member.Alone())
		}
	}
	return failures
}

// workspaces lists the monorepos of the selected packages, with nil for those that are in none.
func (v *verifier) workspaces() []*workspace.Workspace {
	var all []*workspace.Workspace
	for _, j := range v.selected() {
		if !slices.Contains(all, j.member.Workspace) {
			all = append(all, j.member.Workspace)
		}
	}
	return all
}

func (v *verifier) meantTogether(w *workspace.Workspace) bool {
	file, _ := v.configs.load(v.Config) // planning has read both
	if w != nil {
		file, _ = v.configs.ofRoot(w.Root)
	}
	return file != nil && file.Workspace.Together
}

// loadGroups forms, for each Pi, one group of the plain packages, and one for each aggregate with those that it does not hold.
func loadGroups(jobs []*job, intended bool) []*loadGroup {
	var releases []toolchain.Release
	ready := map[toolchain.Release][]*piRun{}
	for _, j := range jobs {
		for _, r := range j.runs {
			if j.err != nil || r.install == nil || !j.deferred && !r.inspection.Started ||
				slices.ContainsFunc(ready[r.release], func(other *piRun) bool { return other.install.Name == r.install.Name }) {
				continue
			}
			if ready[r.release] == nil {
				releases = append(releases, r.release)
			}
			ready[r.release] = append(ready[r.release], r)
		}
	}
	var groups []*loadGroup
	for _, release := range releases {
		for _, runs := range sibling.LoadGroups(ready[release], (*piRun).asSibling) {
			if slices.ContainsFunc(runs, func(r *piRun) bool { return !r.job.unchanged }) {
				groups = append(groups, &loadGroup{runs: runs, intended: intended})
			}
		}
	}
	return groups
}

func (r *piRun) asSibling() sibling.Sibling {
	return sibling.Sibling{Member: r.job.member, Tarball: r.job.tarball}
}

func (g *loadGroup) load(ctx context.Context) {
	host := g.runs[0]
	var installs []*sandbox.Install
	var timeout time.Duration
	for _, r := range g.runs {
		installs, timeout = append(installs, r.install), timeout+r.job.timeout() // Each may take its time to load.
	}
	label := fmt.Sprintf("load beside %d more", len(g.runs)-1)
	_, g.err = host.job.work(ctx, rankInspect, label, host.release.Version, func() (ok bool, err error) {
		g.observed, err = play.Together(ctx, installs, timeout)
		return !g.observed.Traces.CutShort(), err
	})
	if g.err != nil {
		return
	}
	g.observed.Pi, g.observed.Intended = host.release.Version, g.intended
	for i, r := range g.runs {
		m := &g.observed.Members[i]
		m.Target, m.Advisory, m.Unchanged, m.InstallOnly = r.job.member.Alone(), r.advisory, r.job.unchanged, r.job.deferred
		g.observed.Traces = localized(g.observed.Traces, r.job.packing, m.Name)
	}
}
