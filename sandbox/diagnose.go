package sandbox

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

var (
	scriptBanner  = regexp.MustCompile(`(?m)^> (\S+)@\S+ ((?:pre|post)?(?:install|prepare))\s*$`)
	scriptFailure = regexp.MustCompile(`(?m)^npm (?:error|ERR!) command failed`)
	errorCode     = regexp.MustCompile(`(?m)^npm (?:error|ERR!) code (\S+)`)
	notPublished  = regexp.MustCompile(`404 .*'(@?[^@'\s]+)@([^']*)' (?:is not in|could not be found)`)
	noSuchVersion = regexp.MustCompile(`No matching version found for (@?[^@\s]+)@(.*)\.`)
	noVersions    = regexp.MustCompile(`No versions available for (\S+)`)
	refused       = regexp.MustCompile(`Refusing to fetch "((?:(@?[^@:"]+)@)?[^"]*)"`)
	chatter       = regexp.MustCompile(`(?m)^(Installing (npm|git):|npm (warn|WARN|notice) |npm (error|ERR!) (A complete log|Log files were|You can rerun)|Error: (npm|git) .* failed with code).*\n?`)
)

// diagnose decides whose fault a failed install is. The finding's Name is the
// dependency or the script concerned, by which its line can be found.
func diagnose(name string, upstream *npm.Settings, result proc.Result, err error) (*report.Finding, error) {
	output := result.Output()
	var script []string
	if banners := scriptBanner.FindAllStringSubmatch(output, -1); len(banners) > 0 {
		script = banners[len(banners)-1]
	}
	timeout, timedOut := errors.AsType[*proc.TimeoutError](err)
	var finding report.Finding
	switch {
	case timedOut && script != nil:
		finding = scriptFinding(name, script, fmt.Sprintf("was still running after %s", timeout.After))
		finding.Fix = "make the script end by itself with no input, or raise --timeout if it needs longer."
	case timedOut:
		return nil, fmt.Errorf("%w, which was fetching from the registry\n  fix: check the registry and the network, or raise --timeout", err)
	case err != nil:
		return nil, err
	case npm.Blame(output) != nil:
		return nil, npm.Blame(output)
	case script != nil && scriptFailure.MatchString(output):
		finding = scriptFinding(name, script, "failed")
	case !errorCode.MatchString(output):
		return nil, fmt.Errorf("`pi install` exited with code %d, and npm named no fault:\n%s", result.ExitCode, excerpt.Of(output, 12))
	default:
		finding = dependencyFinding(output, upstream)
	}
	finding.File, finding.Detail = "package.json", excerpt.Of(chatter.ReplaceAllString(output, ""), 24)
	return &finding, nil
}

func scriptFinding(name string, banner []string, what string) report.Finding {
	owner, script := banner[1], banner[2]
	if owner != name {
		finding := report.InstallFailed.Finding(
			fmt.Sprintf("The %s script of the dependency %s %s, so `pi install` fails.", script, owner, what),
			"use a version of it that installs, or move it to optionalDependencies.")
		finding.Name = owner
		return finding
	}
	finding := report.InstallFailed.Finding(
		fmt.Sprintf("The %s script %s, so `pi install` fails.", script, what),
		"ship the files that the script needs and use no devDependency in it, or remove it.")
	finding.Name = script
	return finding
}

func dependencyFinding(output string, upstream *npm.Settings) report.Finding {
	finding := report.InstallFailed.Finding(
		fmt.Sprintf("`pi install` fails with npm's error %s.", errorCode.FindStringSubmatch(output)[1]),
		"correct what npm names in its output.")
	if m := notPublished.FindStringSubmatch(output); m != nil {
		finding.Name, finding.Message = m[1], fmt.Sprintf("The dependency %s is not in the registry, so `pi install` fails.", m[1])
		finding.Fix = "correct its name, or publish it first."
	} else if m := noSuchVersion.FindStringSubmatch(output); m != nil {
		finding.Name, finding.Message = m[1], fmt.Sprintf("No version of the dependency %s matches %s, so `pi install` fails.", m[1], m[2])
		finding.Fix = "ask for a version that is published."
	} else if m := noVersions.FindStringSubmatch(output); m != nil {
		finding.Name, finding.Message = m[1], fmt.Sprintf("The registry has no version of the dependency %s, so `pi install` fails.", m[1])
		finding.Fix = "correct its name, or publish it first."
	} else if m := refused.FindStringSubmatch(output); m != nil {
		finding.Name = m[2]
		finding.Message = fmt.Sprintf("From version 12 npm refuses Git and URL dependencies such as %s, so `pi install` fails.", m[1])
		finding.Fix = "depend on a version from the registry, or list it in bundleDependencies."
		return finding
	}
	if finding.Name != "" && upstream.IsMirrored(finding.Name) {
		finding.Fix += fmt.Sprintf(" The fault may also be the mirror's: it was looked for in %s, which is not npm's own registry.", upstream.Shown(finding.Name))
	}
	return finding
}
