package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/internal/verdict"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// gather collects the evidence and the policy once the work is over. A failure is why it ended early.
func (v *verifier) gather(failure error) Result {
	set, policy := &v.observed, verdict.Policy{Strict: v.Strict, Source: v.Timelines, Packages: map[string]verdict.Settings{}, Known: v.known}
	if v.recheck != nil {
		policy.Only = v.Only
	}
	set.Packages, set.Shipped, set.Trouble, set.Confined = nil, nil, trouble(failure), true
	for _, protection := range v.protections() {
		set.Confined = set.Confined && protection.Confines()
		if gaps := protection.Gaps(); gaps != "" {
			v.note("%s", gaps)
		}
	}
	for member, p := range v.packings {
		set.Credentials = append(set.Credentials, p.credentials...)
		policy.Packages[member.Alone()] = verdict.Settings{Rules: p.config.Rules, Ignore: p.config.Ignore}
	}
	for _, j := range v.jobs {
		set.Packages = append(set.Packages, j.evidence(failure))
	}
	for _, p := range v.shipped() {
		if v.Out != "" && !v.isSelected(p.member) {
			sibling := p.identity()
			sibling.Skip, sibling.Secrets = "needed as a sibling", p.contents.Secrets
			set.Shipped = append(set.Shipped, sibling)
		}
	}
	return Result{Evidence: set, Policy: policy}
}

// protections returns what the system offers, and what each run was left with.
func (v *verifier) protections() []sandbox.Protection {
	all := []sandbox.Protection{sandbox.SystemProtection()}
	for _, j := range v.jobs {
		for _, r := range j.runs {
			if r.pi != nil {
				all = append(all, r.pi.runtime.Protection)
			}
		}
	}
	return all
}

func trouble(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func (p *packing) identity() *evidence.Package {
	pkg := &evidence.Package{Name: p.member.Name, Version: p.member.Version, Target: p.member.Alone(), Skip: p.member.Skip}
	if p.member.Dir != "" {
		pkg.Dir = p.member.Target
	}
	return pkg
}

func (j *job) evidence(failure error) *evidence.Package {
	pkg := j.identity()
	if pkg.Deferred = j.deferred; pkg.Skip != "" {
		return pkg
	}
	if pkg.Trouble = trouble(j.err); !j.started {
		pkg.Trouble = trouble(failure)
	}
	pkg.Cached = j.cached
	if t := j.tarball; t != nil {
		pkg.Name, pkg.Version, pkg.Notes = t.Manifest.Name, t.Manifest.Version, t.Notes
	}
	pkg.PackFaults, pkg.Siblings, pkg.Expect, pkg.Phases = j.faults, j.siblings.Seen, j.config.Expect, j.phases
	pkg.Notes, pkg.LeftOut, pkg.MembersLeftOut = slices.Concat(pkg.Notes, j.siblings.Notes, j.notes), j.leftOut(), j.v.leavesOut(j.member.Workspace)
	if pkg.UnmatchedSkips = j.unmatchedSkips; j.config.World != nil {
		pkg.StandIns = j.config.World.Hosts()
	}
	for _, r := range j.runs {
		if pkg.Trouble == "" {
			pkg.Runs = append(pkg.Runs, r.evidence())
		}
	}
	pkg = localized(pkg, j.packing, pkg.Name)
	pkg.Contents, pkg.Authored = j.contents, inspect.Authored(j.member.Dir, j.authoredFiles()...)
	return pkg
}

// localized puts the author's paths in place of those of a package's sandbox.
func localized[T any](value T, p *packing, name string) T {
	if p.slot == nil {
		return value
	}
	return rewrite.Strings(value, p.slot.Localizer(name, cmp.Or(p.identity().Dir, ".")), "Inspection.Open", "Scenario.Open", "Scenario.Trace")
}

// authoredFiles lists the files in which a finding may be placed, and that the tarball lacks or has rewritten.
func (j *job) authoredFiles() []string {
	files := []string{j.config.Expect.File}
	if j.member.Dir != "" {
		files = append(files, evidence.ManifestFile)
	}
	for _, fault := range j.faults {
		if j.member.Dir != "" {
			files = append(files, fault.File)
		}
	}
	for _, skip := range j.unmatchedSkips {
		files = append(files, skip.File)
	}
	for _, ignore := range j.config.Ignore {
		files = append(files, ignore.In)
	}
	for _, scenario := range j.config.Playbook {
		files = append(files, scenario.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// leftOut returns the kinds of evidence that another verification of the package may have more of.
func (j *job) leftOut() (kinds []evidence.Kind) {
	// Without --pi, the config or the floor of a peer range would have named other versions.
	otherPis := len(j.config.Pi)+len(j.config.Advisory) > 0
	for name, versions := range j.contents.Manifest.Table("peerDependencies") {
		otherPis = otherPis || strings.Contains(name, "/pi-") && versions != "*"
	}
	for kind, partial := range map[evidence.Kind]bool{
		evidence.OfCheckout:  j.member.Dir == "",
		evidence.OfSiblings:  j.v.Offline || len(j.siblings.Unpublished) > 0,
		evidence.OfLoad:      len(j.v.Pi) > 0 && otherPis,
		evidence.OfAPI:       slices.ContainsFunc(j.runs, func(r *piRun) bool { return r.inspection.API.Partial }),
		evidence.OfTour:      !j.tours() || len(j.config.Skips()) > 0,
		evidence.OfScenarios: j.v.recheck.isPart(),
		evidence.OfGroups:    j.member.Workspace != nil && !j.grouped,
	} {
		if partial {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func (r *piRun) evidence() *evidence.Run {
	run := &evidence.Run{Pi: r.release.Version, Advisory: r.advisory, Trouble: trouble(r.err), Installed: r.install != nil, Inspection: r.inspection, Baseline: r.baseline}
	if r.installed != nil {
		run.Portability = r.portability
		run.InstallFault, run.Phases = r.installed.fault, slices.Concat([]report.Phase{r.installed.phase}, run.Phases)
	}
	if r.pi != nil {
		run.NPM, run.Bun, run.Resolved, run.Phases = r.pi.NPMVersion, r.pi.bun, r.pi.Resolved, slices.Concat([]report.Phase{r.pi.phase}, run.Phases)
		if r.pi.Node != "" {
			run.Node = r.pi.NodeVersion
		}
	}
	run.Path, run.Notes = r.release.Path, slices.Concat(run.Notes, r.release.Notes())
	for i, scenario := range r.job.config.Playbook {
		played := evidence.Scenario{Name: scenario.Name, Skip: "Pi did not load the package"}
		if r.scenarios != nil {
			played = r.scenarios[i]
			played.Trouble = trouble(r.scenarioErrs[i])
		}
		run.Scenarios = append(run.Scenarios, played)
	}
	return run
}
