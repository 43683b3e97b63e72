package pipeline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/report"
)

// judge applies the config's rules and ignores to findings. If they are what
// stopped the checks, their errors stand: silence would then be a false pass.
func (j *job) judge(findings []report.Finding, stopped bool) []report.Finding {
	var judged []report.Finding
	for _, finding := range findings {
		severity := j.config.Rules[finding.Rule]
		if severity == "off" || slices.ContainsFunc(j.config.Ignore, func(ignore config.Ignore) bool { return ignores(ignore, finding) }) {
			continue
		}
		if severity != "" {
			finding.Severity = report.Severity(severity)
		}
		judged = append(judged, finding)
	}
	if !stopped || slices.ContainsFunc(judged, isError) || !slices.ContainsFunc(findings, isError) {
		return judged
	}
	j.addNote("The config silences or softens an error that stops all further checks. It stands, since nothing was verified.")
	return slices.Clone(findings)
}

func (j *job) staysAnError(finding report.Finding) bool {
	return slices.ContainsFunc(j.judge([]report.Finding{finding}, false), isError)
}

func ignores(ignore config.Ignore, finding report.Finding) bool {
	file := strings.TrimSuffix(strings.TrimPrefix(ignore.File, "./"), "/")
	return ignore.Rule == finding.Rule &&
		(ignore.Name == "" || ignore.Name == finding.Name || doublestar.MatchUnvalidated(ignore.Name, finding.Name)) &&
		(file == "" || file == finding.File || doublestar.MatchUnvalidated(file, finding.File) || strings.HasPrefix(finding.File, file+"/"))
}

// reportIdleIgnores warns of each ignore that matched nothing in any package that has it.
func (v *verifier) reportIdleIgnores() {
	type place struct {
		file string
		line int
		rule report.RuleID
		what string
	}
	placeOf := func(j *job, ignore config.Ignore) place {
		return place{filepath.Join(j.member.Dir, ignore.In), ignore.Line, ignore.Rule, ignore.File + "\x00" + ignore.Name}
	}
	settled := map[place]bool{}
	for _, j := range v.jobs {
		found := j.rawFindings()
		for _, ignore := range j.config.Ignore {
			if !j.sawEverything(ignore) || slices.ContainsFunc(found, func(f report.Finding) bool { return ignores(ignore, f) }) {
				settled[placeOf(j, ignore)] = settled[placeOf(j, ignore)] || !j.leftOutForGood()
			}
		}
	}
	for _, j := range v.selected() {
		for _, ignore := range j.config.Ignore {
			if settled[placeOf(j, ignore)] {
				continue
			}
			settled[placeOf(j, ignore)] = true
			finding := report.ConfigIneffective.Finding(
				fmt.Sprintf("This ignore of %s matches no finding.", ignore.Rule), "remove it, or correct its name or file.")
			finding.Name = string(ignore.Rule)
			j.addFindings(finding.At(ignore.In, ignore.Line))
		}
	}
}

func (j *job) rawFindings() []report.Finding {
	found := slices.Concat(j.findings, j.clashes)
	for _, r := range j.runs {
		found = append(found, r.inspected.Findings...)
		for _, scenario := range r.scenarios {
			found = append(found, scenario.Findings...)
		}
	}
	return found
}

// sawEverything reports whether this job ran every check that the ignore could be meant for.
func (j *job) sawEverything(ignore config.Ignore) bool {
	narrowed := j.v.Run != nil || len(j.v.Pi) > 0 && len(j.config.Pi)+len(j.config.Advisory) > 0
	// An ignore in the root's file may be for a member that is not part of this run.
	inherited := j.member.Workspace != nil && strings.HasPrefix(ignore.In, "../") && j.v.leavesOut(j.member.Workspace)
	alone := ignore.Rule == report.NameClash && j.member.Workspace != nil && !j.accompanied
	return !narrowed && !inherited && !alone && j.started && j.err == nil && len(j.runs) > 0 &&
		!slices.ContainsFunc(j.runs, func(r *run) bool { return r.err != nil || !r.inspected.Loaded })
}

// leftOutForGood reports whether the package is one that no run verifies, such as a library.
func (j *job) leftOutForGood() bool {
	return j.member.Skip != "" && !j.deferred
}
