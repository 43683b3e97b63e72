// Package scaffold writes a first piverify.yaml from what a run finds, and keeps it only if it passes.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// Init writes the config of the package or monorepo in dir. It returns the
// report of its last run, and the file's path if that run passed.
func Init(ctx context.Context, dir string, options pipeline.Options) (path string, result *report.Report, err error) {
	path, before, err := configIn(dir)
	if err != nil {
		return "", nil, err
	}
	options.Targets, options.NoTour = []string{dir}, true
	members, result, err := survey(ctx, options, path)
	if err != nil || result.Status != report.Passed {
		return "", result, err
	}
	// From here on the file says which Pis. An earlier release is no part of whether the file is right.
	options.Pi, options.Baseline = nil, "false"
	result, err = try(ctx, path, before, compose(dir, members), options)
	for err == nil && result.Status != report.Passed && (withdrawFloors(members, result) || withdrawOffers(members, result)) {
		result, err = try(ctx, path, before, compose(dir, members), options)
	}
	if err != nil || result.Status != report.Passed {
		return "", result, err
	}
	return path, result, nil
}

// configIn returns where the config goes. A file that only says how to pack, which
// the first run may need, is added to; before is then its content.
func configIn(dir string) (path string, before []byte, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", nil, &report.InputError{Message: dir + " is not a folder", Fix: "name the folder of a package, or a monorepo's root."}
	}
	if path, err = config.Find(dir); path == "" {
		return filepath.Join(dir, "piverify.yaml"), nil, err
	}
	if file, err := config.Load(path); err != nil || !file.OnlyPacks() {
		return "", nil, &report.InputError{File: path, Message: "the file exists, and init never overwrites", Fix: "edit it, or leave nothing but `pack` in it and run init again."}
	}
	before, err = os.ReadFile(path)
	return path, before, err
}

func compose(dir string, members []member) []byte {
	if len(members) == 1 && fsx.Real(members[0].target) == fsx.Real(dir) {
		return single(members[0])
	}
	return monorepo(members)
}

// try verifies with the text added to the config in its real place, and takes it out again unless it passes.
func try(ctx context.Context, path string, before, text []byte, options pipeline.Options) (result *report.Report, err error) {
	flags, undo := os.O_WRONLY|os.O_CREATE|os.O_EXCL, func() error { return os.Remove(path) }
	if before != nil {
		flags, undo = os.O_WRONLY|os.O_APPEND, func() error { return os.Truncate(path, int64(len(before))) }
		text = append([]byte("\n"), text...)
	}
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot write the config: %w", err)
	}
	_, err = file.Write(text)
	err = errors.Join(err, file.Close())
	if _, mistake := config.Load(path); err == nil && mistake != nil && before != nil {
		err = &report.InputError{File: path, Message: "init cannot add to the file as it is written", Fix: "save it as UTF-8, with `pack:` at the start of a line."}
	}
	if err == nil {
		var tried pipeline.Result
		tried, err = pipeline.Run(ctx, options)
		result = tried.Report
	}
	if err != nil || result.Status != report.Passed {
		err = errors.Join(err, undo())
	}
	return result, err
}

// withdrawOffers stops expecting tools of the packages that failed, and reports
// whether that changes anything. A package may hide its tools from the model
// until it is configured, or answer a prompt without the model.
func withdrawOffers(members []member, result *report.Report) (changed bool) {
	for i, m := range members {
		failed := slices.ContainsFunc(result.Packages, func(p report.Package) bool { return p.Target == m.target && p.Status == report.Failed })
		if failed && len(m.offered) > 0 {
			members[i].offered, changed = nil, true
		}
	}
	return changed
}
