// Package inspect reads a tarball, and asks a real Pi what it loads from the install. It returns evidence and judges nothing.
package inspect

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/play"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/source/skill"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// An Inspector inspects the installs of one package, and parses each file once. It is safe for concurrent use.
type Inspector struct {
	contents           *evidence.Contents
	unpacked, checkout string
	walker             imports.Walker
	listings           memo.Map[listingKey, listing]
}

// NewInspector returns the Inspector of a tarball with these contents. The checkout may be "".
func NewInspector(tarball *pack.Tarball, checkout string, contents *evidence.Contents) *Inspector {
	return &Inspector{contents: contents, unpacked: tarball.Dir, checkout: checkout}
}

// ReadAhead parses the code that Pi is likely to load. It is optional, and meant for the time of the install.
func (in *Inspector) ReadAhead() {
	in.walker.Walk(in.unpacked, importEntries(in.likelyEntries()), imports.Host{})
}

// likelyEntries returns the files that the layout leads Pi to load as extensions.
func (in *Inspector) likelyEntries() (entries []string) {
	for _, file := range in.contents.Files {
		if slices.ContainsFunc(in.contents.Layout.Sources[evidence.Extensions], func(e evidence.Entry) bool {
			root := e.Root(file)
			return root == file || evidence.Scanned(root, file)
		}) {
			entries = append(entries, file)
		}
	}
	return entries
}

// An inspection gathers the evidence about one install under one Pi.
type inspection struct {
	*Inspector
	evidence.Inspection
	install *sandbox.Install
}

// Inspect is Load, and then `pi -p`. An error is the machine's trouble.
func (in *Inspector) Inspect(ctx context.Context, install *sandbox.Install, timeout time.Duration) (evidence.Inspection, error) {
	seen, err := in.Load(ctx, install, timeout)
	if err != nil {
		return evidence.Inspection{}, err
	}
	if seen.HasCodeToRun() {
		began := time.Now()
		printed, err := play.Print(ctx, install, timeout)
		if err != nil {
			return evidence.Inspection{}, err
		}
		seen.Traces, seen.Phases = append(seen.Traces, printed...), append(seen.Phases, phase("print", began))
	}
	return *seen, nil
}

// Load has one Pi go through its life cycle, and follows the imports of what it loaded.
func (in *Inspector) Load(ctx context.Context, install *sandbox.Install, timeout time.Duration) (*evidence.Inspection, error) {
	offered, err := pi.HostOf(ctx, install.Runtime)
	if err != nil {
		return nil, err
	}
	i, began := &inspection{Inspector: in, install: install}, time.Now()
	i.Host = evidence.Host{Modules: slices.Sorted(maps.Keys(offered.Modules)), Events: offered.Events, Commands: offered.Commands, Flags: offered.Flags}
	if err := play.LifeCycle(ctx, install, timeout, &i.Inspection); err != nil {
		return nil, err
	}
	i.Phases = append(i.Phases, phase("load", began))
	i.noteLimits()
	began = time.Now()
	i.walkImports(offered)
	i.lookBeyondTarball()
	i.Phases = append(i.Phases, phase("imports", began))
	return &i.Inspection, nil
}

// noteLimits says what the life cycle could not show.
func (i *inspection) noteLimits() {
	if note := i.contents.Profile.Note; note != "" {
		i.Note(note)
	}
	for _, t := range i.Traces {
		if t.Declined != "" {
			i.Note("Pi declined a step of the life cycle: " + t.Declined)
		}
	}
	if !i.Started {
		return
	}
	if why := i.Loaded.Partial; why != "" {
		i.Note("Pi's loader could not be read (" + why + "), so the inventory has only what Pi lists publicly and dropped resources were not looked for.")
	}
	if len(i.Host.Events) == 0 && len(i.Loaded.Of(evidence.Hooks)) > 0 {
		i.Note("This Pi does not list its events, so the names of hooks were not checked.")
	}
}

func (i *inspection) walkImports(offered *pi.Host) {
	var entries []imports.Entry
	var scripts []skill.Script
	if i.Loaded != nil {
		for _, extension := range i.Loaded.Of(evidence.Extensions) {
			entries = append(entries, imports.Entry{File: extension.File, Loaded: true})
		}
		for _, file := range i.Loaded.Broken {
			if fsx.Exists(filepath.Join(i.install.Dir, file)) { // A plugin's entry may be absent.
				entries = append(entries, imports.Entry{File: file})
			}
		}
		for _, loaded := range i.Loaded.Of(evidence.Skills) {
			scripts = append(scripts, skill.Scripts(loaded.File, i.contents.Text)...)
		}
	}
	// A Pi that is one bundle or one binary has no files to alias its modules to.
	runtime := i.install.Runtime
	bundled := host.OfPi(runtime.Node).Executable || strings.Contains(strings.TrimPrefix(runtime.Entry, runtime.PackageDir), "bundle")
	loader := imports.Host{Modules: offered.Modules, Aliased: !bundled, RunsTypeScript: host.OfEngine(offered.Bun).RunsTypeScript}
	if i.contents.Profile.OwnModules {
		loader.Modules = nil
	}
	i.Imports = *i.walker.Walk(i.install.Dir, entries, loader, scripts...)
	if len(i.Imports.Unread) > 0 {
		i.Note("The imports of these files were not followed, as they are too large or could not be parsed: " + evidence.List(i.Imports.Unread) + ".")
	}
}

func phase(name string, began time.Time) report.Phase {
	return report.Phase{Name: name, DurationMS: time.Since(began).Milliseconds()}
}
