package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// routeGit is the config's word for packages that users install from their repository.
const routeGit = "git"

// A Planned is a package that Run would report on.
type Planned struct {
	*workspace.Member
	// Faults would fail it before it is packed.
	Faults []report.Finding
}

// Plan returns the packages that Run would report on, in order, and does none of the work.
func Plan(ctx context.Context, options Options) ([]Planned, error) {
	v := newVerifier(options)
	if err := v.plan(ctx); err != nil {
		return nil, err
	}
	var planned []Planned
	for _, j := range v.jobs {
		faults, err := j.preview(ctx)
		if err != nil {
			return nil, err
		}
		planned = append(planned, Planned{j.member, faults})
	}
	return planned, nil
}

// plan makes the jobs, and selects among them.
func (v *verifier) plan(ctx context.Context) error {
	if err := v.makeJobs(); err != nil {
		return err
	}
	return v.narrow(ctx)
}

// makeJobs makes a job for every package that the targets mean, with its settings.
func (v *verifier) makeJobs() (err error) {
	if err := v.check(); err != nil {
		return err
	}
	if v.shard, err = workspace.ParseShard(v.Shard); err != nil {
		return err
	}
	if v.known, err = readKnown(v.Known); err != nil {
		return err
	}
	v.configs = &configs{named: v.Config, targets: v.Targets, draft: v.draft}
	members, err := v.configs.discover()
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := v.planMember(member); err != nil {
			return err
		}
	}
	if len(v.selected()) == 0 {
		return nothingToVerify(members)
	}
	for _, w := range v.workspaces() {
		if err := v.planWorkspace(w); err != nil {
			return err
		}
	}
	v.resolver = v.newResolver(members)
	for _, j := range v.selected() {
		if err := j.checkBaselinePath(); err != nil {
			return err
		}
	}
	if err := v.checkSelection(); err != nil {
		return err
	}
	v.noteUnreadConfigs()
	return nil
}

// planMember reads no config of a skipped package: a fixture's may be broken on purpose.
func (v *verifier) planMember(member *workspace.Member) (err error) {
	var settings config.Package
	if member.Skip == "" {
		settings, err = v.configs.settings(member)
		if err != nil && !member.MayBePi() && !v.configs.isTarget(member.Dir) {
			// Only this file says that the member is no library. Its mistake must not stop the others.
			v.note("%s was verified without its config, which has a mistake: %v", member.Name, err)
			root, _ := v.configs.ofRoot(member.Root())
			settings, err = config.For(root, nil, member.Name, member.Dir)
		}
		if err != nil {
			return err
		}
	}
	v.packings[member] = &packing{v: v, priority: len(v.jobs), member: member, config: settings, configured: member.Skip == ""}
	v.jobs = append(v.jobs, &job{installer: installer{packing: v.packings[member]}})
	return nil
}

func (v *verifier) planWorkspace(w *workspace.Workspace) error {
	if w == nil {
		return nil
	}
	for _, member := range w.Members {
		if v.packings[member] == nil {
			v.packings[member] = &packing{v: v, member: member}
		}
	}
	if file, _ := v.configs.ofRoot(w.Root); file != nil && v.configs.isTarget(w.Root) &&
		!slices.ContainsFunc(v.selected(), func(j *job) bool { return j.member.Dir == w.Root }) {
		if own, _ := config.For(nil, file, "", w.Root); len(own.Playbook)+len(own.Expect.Kinds) > 0 {
			v.note("The checks in %s were not run: they are for the root, which is not verified, and members do not inherit them.", filepath.Base(file.Path))
		}
	}
	return v.configs.checkOverrides(w)
}

// noteUnreadConfigs names the files that the author may believe to be in force.
func (v *verifier) noteUnreadConfigs() {
	var dirs []string
	for _, m := range v.members() {
		if m.Skip == "" || m.Workspace != nil && !m.MayBePi() { // With its config, a library would be verified.
			dirs = append(dirs, m.Root(), m.Dir)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if dir == "" {
			continue
		}
		for _, path := range config.NearNames(dir) {
			if name, err := filepath.Rel(fsx.Real("."), path); err == nil && fsx.Real(v.Config) != fsx.Real(path) {
				v.note("%s was not read. If it is meant as the config, call it piverify.yaml or pass it to --config.", filepath.ToSlash(name))
			}
		}
	}
}

func nothingToVerify(members []*workspace.Member) error {
	lines := []string{"there is no Pi package to verify"}
	for _, m := range members {
		lines = append(lines, fmt.Sprintf("skipped %s: %s", m.Alone(), m.Skip))
	}
	return &report.InputError{
		Message: strings.Join(lines, "\n"),
		Fix:     "give a package a `pi` key in its package.json, or name one of these to verify it as it is.",
	}
}

// leavesOut reports whether a run on the monorepo's root would verify a package that no target of this run means.
func (v *verifier) leavesOut(w *workspace.Workspace) bool {
	planned := v.members()
	return w != nil && slices.ContainsFunc(w.Members, func(m *workspace.Member) bool { return m.Skip == "" && !slices.Contains(planned, m) })
}

func (v *verifier) members() []*workspace.Member {
	members := make([]*workspace.Member, len(v.jobs))
	for i, j := range v.jobs {
		members[i] = j.member
	}
	return members
}

func (v *verifier) selected() []*job {
	return slices.DeleteFunc(slices.Clone(v.jobs), func(j *job) bool { return j.member.Skip != "" })
}

func (v *verifier) isSelected(member *workspace.Member) bool {
	return member.Skip == "" && slices.Contains(v.members(), member)
}
