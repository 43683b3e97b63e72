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
	if err := checkFolder(dir); err != nil {
		return "", nil, err
	}
	options.Targets, options.NoTour = []string{dir}, true
	members, result, err := survey(ctx, options)
	if err != nil || result.Status != report.Passed {
		return "", result, err
	}
	options.Pi = nil // from here on the file says which
	path = filepath.Join(dir, "piverify.yaml")
	result, err = try(ctx, path, compose(dir, members), options)
	for err == nil && result.Status != report.Passed && (withdrawFloors(members, result) || withdrawOffers(members, result)) {
		result, err = try(ctx, path, compose(dir, members), options)
	}
	if err != nil || result.Status != report.Passed {
		return "", result, err
	}
	return path, result, nil
}

func checkFolder(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return &report.InputError{Message: dir + " is not a folder", Fix: "name the folder of a package, or a monorepo's root."}
	}
	existing, err := config.Find(dir)
	if existing != "" {
		return &report.InputError{File: existing, Message: "the file exists, and init never overwrites", Fix: "edit it, or move it away and run init again."}
	}
	return err
}

func compose(dir string, members []member) []byte {
	if len(members) == 1 && fsx.Real(members[0].target) == fsx.Real(dir) {
		return single(members[0])
	}
	return monorepo(members)
}

// try verifies with a config in its real place, and removes it again unless it passes.
func try(ctx context.Context, path string, text []byte, options pipeline.Options) (result *report.Report, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot create the config: %w", err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err == nil {
		var tried pipeline.Result
		tried, err = pipeline.Run(ctx, options)
		result = tried.Report
	}
	if err != nil || result.Status != report.Passed {
		err = errors.Join(err, os.Remove(path))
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
