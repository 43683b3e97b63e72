package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/record"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

// A Recording is where a session's scenario went.
type Recording struct {
	// Lines is the scenario, and nil if nothing was done. File has it, unless no file could be written.
	Lines []string
	File  string
	// Unsaved says why that file is not the config.
	Unsaved string
}

// configPath returns the file that a recording is added to, which need not exist.
func (j *job) configPath() string {
	dir := "."
	if j.member.Dir != "" {
		dir = filepath.FromSlash(j.member.Target)
	}
	found, _ := config.Find(dir) // The plan has read it.
	return cmp.Or(j.v.Config, found, filepath.Join(dir, "piverify.yaml"))
}

func (j *job) checkRecordable(name string) error {
	if strings.TrimSpace(name) == "" || slices.ContainsFunc(j.config.Playbook, func(s scenario.Scenario) bool { return s.Name == name }) {
		return &report.InputError{Message: fmt.Sprintf("--record %q: the name is taken or blank", name), Fix: "choose another, or remove that scenario first."}
	}
	return nil
}

// record writes the session to a file of its own before anything else, so that no failure or interrupt can lose it.
// If its replay passes, it moves into the config, which had the others.
func (r *piRun) record(ctx context.Context, name string, world scenario.Scenario, others []scenario.Scenario, session record.Session) (rec Recording, err error) {
	j, path := r.job, r.job.configPath()
	recorded := record.WorldIn(filepath.Dir(path), world)
	if recorded.Steps = record.Steps(session); recorded.Steps == nil {
		return rec, nil
	}
	// The replay answers each confirmation itself, so it must not do again what the person did once.
	recorded.Name, recorded.Sealed = name, world.Sealed || j.config.Sandbox.Grants()
	rec.Lines = recorded.Print()
	file, err := record.SaveAlone(filepath.Dir(path), slug(name), rec.Lines)
	if err != nil {
		return rec, err
	}
	rec.File = file
	if passed, err := r.replay(ctx, file); err != nil || !passed {
		if rec.Unsaved = "its replay did not pass"; j.config.Sandbox.Grants() {
			rec.Unsaved += " without the config's grants, which a replay never gets"
		}
		return rec, err
	}
	if err := record.AddTo(path, rec.Lines, func(text []byte) error { return j.checkAdded(path, text, len(others)) }); err != nil {
		rec.Unsaved = fmt.Sprintf("it cannot be added to %s: %v", path, err)
		return rec, nil
	}
	rec.File = path
	return rec, os.Remove(file)
}

// replay plays the scenario of a file with the scripted model, as the run's only one.
func (r *piRun) replay(ctx context.Context, path string) (passed bool, err error) {
	j := r.job
	file, err := config.Load(path)
	if err != nil {
		return false, err
	}
	settings, err := config.For(nil, file, j.member.Name, j.member.Dir)
	if err != nil {
		return false, err
	}
	j.config.Playbook, settings.Playbook[0].Shared = settings.Playbook, j.config.World
	if r.scenarios[0], err = r.playScenario(ctx, ctx, 0, settings.Playbook[0]); err != nil {
		return false, err
	}
	result := j.v.gather(nil)
	result.decide()
	return result.Report.Packages[slices.Index(j.v.jobs, j)].Runs[0].Scenarios[0].Status == report.Passed, nil
}

// checkAdded refuses the new text of a config unless the package then has more scenarios than before.
func (j *job) checkAdded(path string, text []byte, before int) error {
	file, err := config.Parse(path, text)
	if err != nil {
		return errors.New("its `scenarios` is no list with an item to a dash, or the file has a mistake")
	}
	root, _ := j.v.configs.ofRoot(j.member.Root()) // The plan has read it.
	if settings, err := config.For(root, file, j.member.Name, j.member.Dir); err != nil {
		return err
	} else if len(settings.Playbook) <= before {
		return errors.New("it would take the place of the scenarios that the monorepo's root gives the package")
	}
	return nil
}
