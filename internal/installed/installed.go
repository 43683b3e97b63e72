// Package installed answers a Pi user's question: what will break if I upgrade? It copies what their
// Pi loads, verifies the copies on both Pis, and keeps what only the other has. It changes nothing of theirs.
package installed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// An upgrade is the state of one Verify.
type upgrade struct {
	options  pipeline.Options
	from, to toolchain.Release
	// scratch holds the copies.
	scratch string
	names   []string
}

// Verify reports what breaks between the Pi from, by default the user's own, and the one of the options, by default
// the latest. Its error is a *report.InputError, or else says that the machine prevented a verdict.
func Verify(ctx context.Context, options pipeline.Options, from string) (*report.Report, error) {
	started := time.Now()
	project, errProject := readScope(fsx.Real(".pi"))
	user, errUser := readScope(agentDir())
	if err := cmp.Or(errProject, errUser); err != nil {
		return nil, err
	}
	items := itemsOf(ctx, project, user)
	if len(items) == 0 {
		return nil, &report.InputError{Message: "there is no package or extension in " + user.dir, Fix: "if Pi's folder is elsewhere, set PI_CODING_AGENT_DIR."}
	}
	u := &upgrade{options: options}
	if err := u.resolve(ctx, cmp.Or(from, presentPi(user))); err != nil {
		return nil, err
	}
	result := &report.Report{Notes: []string{fmt.Sprintf("You have Pi %s already.", u.to.Version)}}
	if u.from.Version != u.to.Version {
		slot, err := sandbox.Claim(ctx, "installed", sandbox.Options{})
		if err != nil {
			return nil, err
		}
		defer func() { _ = slot.Close() }() // The next run cleans up what is left.
		if u.scratch, err = slot.Scratch(); err != nil {
			return nil, err
		}
		if result, err = u.verify(ctx, items); err != nil {
			return nil, err
		}
	}
	result.Conclude()
	result.DurationMS = time.Since(started).Milliseconds()
	return result, nil
}

// presentPi returns the spec of the pi on PATH, or else of the one that last wrote the settings, or "".
func presentPi(user scope) string {
	if path, err := exec.LookPath("pi"); err == nil {
		return fsx.Real(path)
	}
	return user.settings.Get("lastChangelogVersion").Str
}

func (u *upgrade) resolve(ctx context.Context, from string) error {
	if from == "" {
		return &report.InputError{Message: "there is no pi on PATH, so your present version is not known", Fix: "name it, as in --from 1.10.0."}
	}
	settings, err := npm.Load(ctx, ".")
	if err != nil {
		return err
	}
	cache, err := toolchain.Open(toolchain.Options{Node: u.options.Node, Offline: u.options.Offline, NPM: settings, Log: u.options.Log})
	if err != nil {
		return err
	}
	defer func() { _ = cache.Close() }()
	if len(u.options.Pi) == 0 {
		u.options.Pi = []string{"latest"}
	}
	present, errFrom := cache.Resolve(ctx, []string{from})
	if mistake, is := errors.AsType[*report.InputError](errFrom); is {
		return &report.InputError{Message: "your present Pi cannot be used: " + mistake.Message, Fix: "name its version or its path with --from."}
	}
	other, err := cache.Resolve(ctx, u.options.Pi)
	if err = cmp.Or(errFrom, err); err != nil {
		return err
	}
	if len(present) != 1 || len(other) != 1 {
		return &report.InputError{Message: "installed compares two Pis, and --pi or --from names several", Fix: "give each one version, dist-tag or path."}
	}
	u.from, u.to = present[0], other[0]
	return nil
}

func (u *upgrade) verify(ctx context.Context, items []item) (*report.Report, error) {
	var copies []string
	var copied []item
	var uncopied []report.Package
	for _, it := range items {
		name := u.uniqueName(it)
		if file, err := u.copy(it, name); err != nil {
			uncopied = append(uncopied, report.Package{Name: cmp.Or(it.published, name), Target: it.source, Status: report.Errored, Reason: err.Error()})
		} else {
			copies, copied = append(copies, file), append(copied, it)
		}
	}
	result := &report.Report{}
	if len(copies) > 0 {
		both, err := u.run(ctx, copies, u.from, u.to)
		if err != nil {
			return nil, err
		}
		result = u.newlyBroken(both)
		for i, it := range copied {
			p := &result.Packages[i]
			if p.Target, p.Dir = it.source, filepath.ToSlash(it.dir); slices.ContainsFunc(p.Findings, isError) {
				u.tryNewer(ctx, it, p, both.Report.Packages[i])
			}
		}
	}
	result.Packages = append(result.Packages, uncopied...)
	return result, nil
}

// uniqueName keeps two loose files of one name apart, so that both are loaded beside the others.
func (u *upgrade) uniqueName(it item) string {
	name := cmp.Or(it.name(), "extension")
	for n := 2; slices.Contains(u.names, name); n++ {
		name = fmt.Sprintf("%s-%d", it.name(), n)
	}
	u.names = append(u.names, name)
	return name
}

// copy returns the path of the item's tarball.
func (u *upgrade) copy(it item, name string) (string, error) {
	file := filepath.Join(u.scratch, fmt.Sprint(slices.Index(u.names, name)), unfitForName.ReplaceAllString(path.Base(name), "-")+".tgz")
	return file, it.pack(name, file)
}

// run verifies tarballs side by side.
func (u *upgrade) run(ctx context.Context, copies []string, pis ...toolchain.Release) (pipeline.Result, error) {
	options := u.options
	options.Targets, options.Config = copies, filepath.Join(u.scratch, "piverify.yaml")
	options.Pi = slicex.Map(pis, func(pi toolchain.Release) string { return cmp.Or(pi.Path, pi.Version) })
	if err := os.WriteFile(options.Config, []byte("workspace: {together: true}\n"), 0o600); err != nil {
		return pipeline.Result{}, err
	}
	return pipeline.Run(ctx, options)
}
