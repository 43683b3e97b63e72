package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// narrow applies --since and then --shard, so that the shards share the changed packages evenly.
func (v *verifier) narrow(ctx context.Context) error {
	candidates := v.selected()
	if v.Since != "" {
		if err := workspace.SkipUnchanged(ctx, v.members(), v.Since, v.changeSettings); err != nil {
			return err
		}
	}
	changed := v.selected()
	v.shard.Apply(v.members())
	for _, j := range candidates {
		j.deferred, j.unchanged = j.member.Skip != "", !slices.Contains(changed, j)
	}
	switch {
	case len(changed) == 0:
		v.note("No package has changed since %s, so there is nothing to verify.", v.Since)
	case len(v.selected()) == 0:
		v.note("Shard %s has no package: the other shards verify all %d.", v.shard, len(changed))
	}
	if err := v.checkBaselineRefs(ctx); err != nil {
		return err
	}
	return v.checkPlayable()
}

// changeSettings returns what a member's config adds to the things whose change --since must notice.
func (v *verifier) changeSettings(member *workspace.Member) workspace.Settings {
	settings, _ := v.configs.settings(member) // A mistake in a sibling's file is reported when it is packed.
	paths := slices.Concat(configFiles(v.Config, member, settings), settings.Sandbox.Read)
	for _, spec := range slices.Concat(settings.Pi, settings.Advisory) {
		if filepath.IsAbs(spec) {
			paths = append(paths, spec)
		}
	}
	paths = append(paths, packFolder(member, settings))
	result := workspace.Settings{PackCommand: settings.Pack.Command}
	for _, path := range paths {
		result.Paths = append(result.Paths, fsx.Real(path))
	}
	return result
}

// packFolder returns the folder that is packed.
func packFolder(member *workspace.Member, settings config.Package) string {
	if filepath.IsAbs(settings.Pack.Dir) {
		return settings.Pack.Dir
	}
	return filepath.Join(member.Dir, settings.Pack.Dir)
}

// configFiles returns the real paths of the named config, and of what a member's scenarios are made from.
func configFiles(named string, member *workspace.Member, settings config.Package) (paths []string) {
	names := []string{named}
	if settings.World != nil {
		names = append(names, settings.World.Paths()...)
	}
	for _, scenario := range settings.Playbook {
		names = slices.Concat(names, scenario.Paths(), []string{filepath.Join(member.Dir, scenario.File)})
	}
	for _, name := range names {
		if name != "" && !strings.HasPrefix(name, "npm:") {
			paths = append(paths, fsx.Real(name))
		}
	}
	return paths
}

// selectsScenario reports whether --run, if it is given, matches a name.
func (o Options) selectsScenario(name string) bool { return o.Run == nil || o.Run.MatchString(name) }

// checkSelection refuses a --run or a --live that would pass by playing nothing.
func (v *verifier) checkSelection() error {
	var scenarios []scenario.Scenario
	var names []string
	for _, j := range v.jobs {
		for _, scenario := range j.config.Playbook {
			scenarios, names = append(scenarios, scenario), append(names, fmt.Sprintf("%q", scenario.Name))
		}
	}
	if v.Run != nil && !slices.ContainsFunc(scenarios, func(s scenario.Scenario) bool { return v.Run.MatchString(s.Name) }) {
		return &report.InputError{
			Message: fmt.Sprintf("--run %s matches no scenario", v.Run),
			Fix:     cmp.Or(strings.Join(names, ", "), "none") + " can be selected; scenarios go in piverify.yaml.",
		}
	}
	if v.Live != "" && !slices.ContainsFunc(scenarios, func(s scenario.Scenario) bool { return s.Live != nil }) {
		return &report.InputError{Message: "--live is given, and no scenario is marked live", Fix: "add `live: true` to the scenarios that need a real model."}
	}
	return nil
}

// checkPlayed refuses a pass in which every scenario that --run matches was skipped.
// A run that --since or --shard left with no package at all has said so, and passes.
func (v *verifier) checkPlayed(result Result) error {
	if v.Run == nil || len(v.selected()) == 0 || result.Report.ExitCode() != 0 {
		return nil
	}
	var reasons []string
	for _, p := range result.Evidence.Packages {
		for _, run := range p.Runs {
			for _, s := range run.Scenarios {
				if !v.Run.MatchString(s.Name) {
					continue
				}
				if s.Skip == "" {
					return nil
				}
				reasons = append(reasons, fmt.Sprintf("skipped %q: %s", s.Name, s.Skip))
			}
		}
	}
	return v.nothingToPlay(reasons)
}

// checkPlayable is checkPlayed as far as the plan can tell, which spares the work.
func (v *verifier) checkPlayable() error {
	if v.Run == nil || len(v.selected()) == 0 {
		return nil
	}
	var reasons []string
	for _, j := range v.jobs {
		for _, s := range j.config.Playbook {
			switch {
			case !v.Run.MatchString(s.Name):
			case j.member.Skip != "":
				reasons = append(reasons, fmt.Sprintf("skipped %q: %s is %s", s.Name, j.member.Name, j.member.Skip))
			case s.Live != nil && v.Live == "":
				reasons = append(reasons, fmt.Sprintf("skipped %q: it needs --live", s.Name))
			default:
				return nil
			}
		}
	}
	return v.nothingToPlay(reasons)
}

func (v *verifier) nothingToPlay(reasons []string) error {
	slices.Sort(reasons)
	return &report.InputError{
		Message: fmt.Sprintf("--run %s leaves nothing to play\n%s", v.Run, strings.Join(slices.Compact(reasons), "\n")),
		Fix:     "change the flags that cause the skip, or select another scenario.",
	}
}
