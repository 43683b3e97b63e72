package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A company is packages to load in one Pi.
type company struct {
	runs []*run
	// intended says that the config means them to be installed together.
	intended bool
	findings []report.Finding
	err      error
}

// loadTogether loads the packages of each monorepo side by side, and likewise those that belong to none.
func (v *verifier) loadTogether(ctx context.Context) error {
	if !v.shard.First() {
		return nil
	}
	var companies []*company
	for _, w := range v.workspaces() {
		intended := v.meantTogether(w)
		// Unchanged packages are worth installing only if a clash with them would fail the run.
		jobs := slices.DeleteFunc(slices.Clone(v.jobs), func(j *job) bool {
			return j.member.Workspace != w || j.leftOutForGood() || j.unchanged && !intended && !v.Strict
		})
		if len(jobs) < 2 {
			continue
		}
		each(jobs, func(j *job) {
			if j.deferred {
				j.standIn(ctx)
			}
		})
		companies = append(companies, companiesOf(jobs, intended)...)
		for _, j := range jobs {
			j.accompanied = v.Since == "" && !v.leavesOut(w)
		}
	}
	each(companies, func(c *company) { c.load(ctx) })
	var failures []error
	var versions []string
	for _, c := range companies {
		if version := c.runs[0].release.Version; c.err == nil && !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
		v.reportClashes(c)
		failures = append(failures, c.err)
	}
	if len(versions) > 0 {
		v.note("The packages were also loaded together, on Pi %s.", strings.Join(versions, ", "))
	}
	return errors.Join(append(failures, v.absentees()...)...)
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

// companiesOf forms, for each Pi, one company of the plain packages, and one for each aggregate with those that it does not hold.
func companiesOf(jobs []*job, intended bool) []*company {
	var releases []toolchain.Release
	ready := map[toolchain.Release][]*run{}
	for _, j := range jobs {
		for _, r := range j.runs {
			if j.err != nil || r.install == nil || !j.deferred && !r.inspected.Loaded ||
				slices.ContainsFunc(ready[r.release], func(other *run) bool { return other.install.Name == r.install.Name }) {
				continue
			}
			if ready[r.release] == nil {
				releases = append(releases, r.release)
			}
			ready[r.release] = append(ready[r.release], r)
		}
	}
	var companies []*company
	for _, release := range releases {
		for _, runs := range sibling.LoadGroups(ready[release], (*run).asSibling) {
			if slices.ContainsFunc(runs, func(r *run) bool { return !r.job.unchanged }) {
				companies = append(companies, &company{runs: runs, intended: intended})
			}
		}
	}
	return companies
}

func (r *run) asSibling() sibling.Sibling {
	return sibling.Sibling{Member: r.job.member, Tarball: r.job.tarball}
}

func (c *company) load(ctx context.Context) {
	host := c.runs[0]
	var installs []*sandbox.Install
	var options inspect.Options
	for _, r := range c.runs {
		installs = append(installs, r.install)
		options.Timeout += r.job.timeout() // each may take its time to load
	}
	label := fmt.Sprintf("load beside %d more", len(c.runs)-1)
	_, err := host.job.work(ctx, stageInspect, label, host.release.Version, func() (ok bool, err error) {
		c.findings, err = inspect.Together(ctx, installs, options)
		return len(c.findings) == 0, err
	})
	if err != nil && slices.ContainsFunc(c.runs, func(r *run) bool { return !r.advisory }) {
		c.err = fmt.Errorf("cannot load the packages together on Pi %s: %w", host.release.Version, err)
	}
}

func (v *verifier) reportClashes(c *company) {
	version := c.runs[0].release.Version
	for _, finding := range c.findings {
		parties := slices.DeleteFunc(slices.Clone(c.runs), func(r *run) bool { return !slices.Contains(finding.Packages, r.install.Name) })
		if finding.Rule != report.NameClash && slices.ContainsFunc(parties, func(r *run) bool { return r.job.deferred }) {
			// Nothing has shown that a stand-in loads alone, so this may be its own fault.
			v.note("Pi %s does not start with all the packages; verify them in one run to see whose fault that is.", version)
			continue
		}
		if !c.intended {
			finding.Severity = report.Warning
		}
		finding.Pi = []string{version}
		finding.Advisory = slices.ContainsFunc(parties, func(r *run) bool { return r.advisory })
		judged := []report.Finding{finding}
		for _, r := range parties {
			r.job.clashes = append(r.job.clashes, finding)
			judged = r.job.judge(judged, false)
		}
		if slices.ContainsFunc(parties, func(r *run) bool { return !r.job.unchanged }) {
			v.addShared(judged, c.runs)
		}
	}
}

// addShared adds top-level findings, with the authors' paths and no secrets.
func (v *verifier) addShared(findings []report.Finding, runs []*run) {
	for _, f := range findings {
		for _, text := range []*string{&f.Message, &f.Name, &f.Detail} {
			for _, r := range runs {
				*text = r.job.slot.Localizer(r.install.Name, r.job.member.Target)(*text)
			}
			*text = v.secrets.Text(*text)
		}
		v.report.Findings = append(v.report.Findings, f)
	}
}

func (v *verifier) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(v.report.Notes, note) {
		v.report.Notes = append(v.report.Notes, note)
	}
}
