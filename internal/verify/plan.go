package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/workspace"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

// plan makes a job for every package that the targets mean, with its settings.
func (v *verifier) plan(context.Context) error {
	files := &configs{named: v.Config}
	members, err := workspace.Discover(v.Targets, workspace.Options{})
	if err != nil {
		return err
	}
	for _, member := range members {
		settings, err := files.settings(member)
		if err != nil {
			return err
		}
		v.addJob(member, settings)
	}
	if len(v.selected()) == 0 {
		return &report.InputError{Message: "there is no Pi package to verify", Fix: "name a package's folder."}
	}
	return v.checkSelection()
}

func (v *verifier) selected() []*job {
	return slices.DeleteFunc(slices.Clone(v.jobs), func(j *job) bool { return j.member.Skip != "" })
}

// checkSelection refuses a --run or a --live that would pass by playing nothing.
func (v *verifier) checkSelection() error {
	var scenarios []smoke.Scenario
	var names []string
	for _, j := range v.jobs {
		for _, scenario := range j.config.Playbook.Scenarios {
			scenarios, names = append(scenarios, scenario), append(names, fmt.Sprintf("%q", scenario.Name))
		}
	}
	if v.Run != nil && !slices.ContainsFunc(scenarios, func(s smoke.Scenario) bool { return v.Run.MatchString(s.Name) }) {
		return &report.InputError{
			Message: fmt.Sprintf("--run %s matches no scenario", v.Run),
			Fix:     cmp.Or(strings.Join(names, ", "), "none") + " can be selected; scenarios go in piverify.yaml.",
		}
	}
	if v.Live != "" && !slices.ContainsFunc(scenarios, func(s smoke.Scenario) bool { return s.Live != nil }) {
		return &report.InputError{Message: "--live is given, and no scenario is marked live", Fix: "add `live: true` to the scenarios that need a real model."}
	}
	return nil
}

// configs reads each config file once.
type configs struct {
	// named is the file from --config, which stands in for the one beside the target.
	named  string
	loaded memo[string, *config.File]
}

func (c *configs) load(path string) (*config.File, error) {
	if path == "" {
		return nil, nil
	}
	return c.loaded.get(path, func() (*config.File, error) { return config.Load(path) })
}

// in returns the config file in dir, or nil.
func (c *configs) in(dir string) (*config.File, error) {
	if dir == "" {
		return nil, nil
	}
	path, err := config.Find(dir)
	if err != nil {
		return nil, err
	}
	return c.load(path)
}

func (c *configs) settings(member *workspace.Member) (config.Package, error) {
	root, err := c.in(member.Root())
	if err != nil {
		return config.Package{}, err
	}
	own, err := c.load(c.named)
	if c.named == "" {
		own, err = c.in(member.Dir)
	}
	if err != nil {
		return config.Package{}, err
	}
	return config.For(root, own, member.Name, member.Dir)
}
