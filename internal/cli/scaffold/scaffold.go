// Package scaffold writes a first piverify.yaml from what a run finds, if that config passes.
package scaffold

import (
	"context"
	"slices"

	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// Init writes the config of the package or monorepo in dir. It returns the
// report of its last run, and the file's path if that run passed.
func Init(ctx context.Context, dir string, options pipeline.Options) (path string, result *report.Report, err error) {
	file, err := configIn(dir)
	if err != nil {
		return "", nil, err
	}
	options.Targets, options.NoTour = []string{dir}, true
	members, result, err := survey(ctx, options, file.path)
	if err != nil || result.Status != report.Passed {
		return "", result, err
	}
	// From here on the file says which Pis. An earlier release is no part of whether the file is right.
	options.Pi, options.Baseline = nil, "false"
	if err := learnWorlds(ctx, options, file, dir, members); err != nil {
		return "", nil, err
	}
	for {
		text := compose(dir, members)
		draft, err := file.draft(text)
		if err != nil {
			return "", nil, err
		}
		tried, err := pipeline.RunDraft(ctx, options, draft)
		switch result = tried.Report; {
		case err != nil:
			return "", nil, err
		case result.Status == report.Passed:
			return file.path, result, file.add(text)
		case !withdrawFloors(members, result) && !withdrawOffers(members, result) && !withdrawWorlds(members, result):
			file.forgetDraftLines(result)
			return "", result, nil
		}
	}
}

func compose(dir string, members []member) []byte {
	if len(members) == 1 && fsx.Real(members[0].target) == fsx.Real(dir) {
		return single(members[0])
	}
	return monorepo(members)
}

// withdrawOffers stops expecting tools of the packages that failed, and reports
// whether that changes anything. A package may hide its tools from the model
// until it is configured, or answer a prompt without the model.
func withdrawOffers(members []member, result *report.Report) (changed bool) {
	for i, m := range members {
		if m.failedIn(result) && len(m.offered) > 0 {
			members[i].offered, changed = nil, true
		}
	}
	return changed
}

func (p member) failedIn(result *report.Report) bool {
	return slices.ContainsFunc(result.Packages, func(run report.Package) bool { return run.Target == p.target && run.Status == report.Failed })
}
