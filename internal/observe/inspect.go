package observe

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/cordis"
	"github.com/piverify/piverify/internal/host/pi"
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
	// timeout bounds each start and each step.
	timeout time.Duration
}

// Inspect takes Pi through its life cycle, and through `pi -p`. An error is the machine's trouble.
func (in *Inspector) Inspect(ctx context.Context, install *sandbox.Install, timeout time.Duration) (evidence.Inspection, error) {
	host, err := pi.HostOf(ctx, install.Runtime)
	if err != nil {
		return evidence.Inspection{}, err
	}
	i := &inspection{Inspector: in, install: install, timeout: timeout}
	i.Host = evidence.Host{Modules: slices.Sorted(maps.Keys(host.Modules)), Events: host.Events, Commands: host.Commands}
	i.Offered = map[string]json.RawMessage{}
	if err := i.run(ctx, host); err != nil {
		return evidence.Inspection{}, err
	}
	return i.Inspection, nil
}

// supplied returns the modules that the package gets from Pi. A plugin imports its own peers, and gets none.
func (in *Inspector) supplied(host *pi.Host) map[string][]string {
	if in.contents.Plugin {
		return nil
	}
	return host.Modules
}

func (i *inspection) run(ctx context.Context, host *pi.Host) error {
	if i.contents.Plugin {
		i.note(cordis.Note)
	}
	if err := i.timed(ctx, "load", i.runLifeCycle); err != nil {
		return err
	}
	i.walkImports(host)
	i.lookBeyondTarball()
	if !i.hasCodeToRun() {
		return nil
	}
	return i.timed(ctx, "print", i.runPrintMode)
}

// hasCodeToRun reports whether another Pi could show more. After one that ended early, it would show the same failure.
func (i *inspection) hasCodeToRun() bool {
	return i.Started && !i.lastProcess().CutShort && (!i.Loaded.Complete || len(i.Loaded.Of(evidence.Extensions)) > 0)
}

func (i *inspection) walkImports(host *pi.Host) {
	defer i.addPhase("imports", time.Now())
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
	aliased := runtime.Node != "" && !strings.Contains(strings.TrimPrefix(runtime.Entry, runtime.PackageDir), "bundle")
	i.Imports = *i.walker.Walk(i.install.Dir, entries, imports.Host{Modules: i.supplied(host), Aliased: aliased, Bun: host.Bun != ""}, scripts...)
	if len(i.Imports.Unread) > 0 {
		i.note("The imports of these files were not followed, as they are too large or could not be parsed: " + evidence.List(i.Imports.Unread) + ".")
	}
}

func (i *inspection) note(text string) {
	if !slices.Contains(i.Notes, text) {
		i.Notes = append(i.Notes, text)
	}
}

func (i *inspection) timed(ctx context.Context, name string, work func(context.Context) error) error {
	defer i.addPhase(name, time.Now())
	return work(ctx)
}

func (i *inspection) addPhase(name string, start time.Time) {
	i.Phases = append(i.Phases, report.Phase{Name: name, DurationMS: time.Since(start).Milliseconds()})
}
