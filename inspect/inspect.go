// Package inspect applies the rules: it compares what a package ships with what
// a real Pi loads from it, runs Pi through its life cycle, and reads the code
// for the faults that one run cannot reach. One cause gives one finding.
package inspect

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A Package is what is to be inspected.
type Package struct {
	Tarball *pack.Tarball
	// Checkout is the folder that was packed, or "" for a ready tarball. It is
	// read only to tell a file that was left out from one that does not exist.
	Checkout string
	Expect   Expect
	// Fails, if set, says whether a finding still fails the package once the
	// caller has applied its settings. One that does not cannot stand in for its consequences.
	Fails func(report.Finding) bool
}

// Options say how to run Pi.
type Options struct {
	// Timeout bounds each start and each step.
	Timeout time.Duration
	// Exercise also runs every tool and command that Skip does not name, and Pi in a terminal.
	Exercise bool
	Skip     []string
}

// A Result is the outcome on one Pi version.
type Result struct {
	Findings []report.Finding
	// Loaded says that Pi started with the package. Inventory and Tools are set only then.
	Loaded    bool
	Inventory *report.Inventory
	Tools     []Tool
	// CalledTools and CalledCommands were exercised, and Terminal says that Pi ran in one.
	CalledTools, CalledCommands []string
	Terminal                    bool
	// Notes say what could not be checked.
	Notes  []string
	Phases []report.Phase
	// Open is the shell command that opens Pi in the sandbox, if that is kept.
	Open string

	causes []cause
}

// Explains reports whether a failure that was seen in another Pi process, such
// as a scenario's, is only the consequence of a fault among the Findings.
func (r Result) Explains(failure report.Finding) bool {
	return isSymptom(failure) && slices.ContainsFunc(r.causes, func(c cause) bool { return c.explains(failure) })
}

// A Tool is one of the package's tools.
type Tool struct {
	Name, Description string
	// Parameters is its JSON Schema.
	Parameters json.RawMessage
}

// An Inspector inspects one package on any number of Pi versions, and does only
// once what is the same for all. It is safe for concurrent use.
type Inspector struct {
	pkg    Package
	layout layout
	// absent are the manifest's entries that match nothing in the tarball.
	absent  []entry
	walker  imports.Walker
	tarball func() []report.Finding
}

// New returns an Inspector for a package.
func New(pkg Package) *Inspector {
	in := &Inspector{pkg: pkg, layout: readLayout(pkg)}
	in.absent = in.absentSources()
	in.tarball = sync.OnceValue(func() []report.Finding {
		return slices.Concat(in.layout.findings, in.missingResources(), in.leftBehind(), in.localDependencies(),
			in.missingEntries(), in.packedSecrets(), in.expectedFiles())
	})
	return in
}

// Tarball returns the faults that need no Pi to be seen. Run does not repeat them.
func (in *Inspector) Tarball() []report.Finding {
	return slices.Clone(in.tarball())
}

// A run is the inspection of one install under one Pi.
type run struct {
	*Inspector
	install *sandbox.Install
	options Options
	host    *pi.Host
	result  Result

	// loaded is nil if Pi ended before it had read the package.
	loaded *holdings
	// offered are the tools as the model received them.
	offered map[string]json.RawMessage
	graph   *imports.Graph
	// quoted caches the file names in the strings of the package's code.
	quoted map[string]bool
	// symptoms are what went wrong in Pi, which a fault in the code may explain.
	symptoms []report.Finding
}

// Run inspects an install of the package. It starts one Pi at a time: two in
// all, and more to exercise the package. An error means that no verdict is possible.
func (in *Inspector) Run(ctx context.Context, install *sandbox.Install, options Options) (Result, error) {
	host, err := pi.HostOf(ctx, install.Runtime)
	if err != nil {
		return Result{}, err
	}
	r := &run{Inspector: in, install: install, options: options, host: host, offered: map[string]json.RawMessage{}}
	if err := r.live(ctx); err != nil {
		return Result{}, err
	}
	r.judge()
	return r.result, nil
}

// live makes the observations, as far as Pi gets.
func (r *run) live(ctx context.Context) error {
	if err := r.timed(ctx, "load", r.liveOverRPC); err != nil {
		return err
	}
	r.walkImports()
	if !r.survived() || len(r.loaded.extensions) == 0 && r.loaded.complete {
		return nil // no more of the package's code would run
	}
	if err := r.timed(ctx, "print", r.liveInPrintMode); err != nil || !r.survived() || !r.options.Exercise {
		return err
	}
	return r.timed(ctx, "exercise", r.exercise)
}

// judge turns what was observed into findings.
func (r *run) judge() {
	causes := slices.Concat(r.importFaults(), r.missingAssets(), r.ownClashes(), r.manifestCauses())
	r.add(r.explain(causes)...)
	r.add(r.undeclaredImports()...)
	r.add(r.hostDependencies(r.host.Modules)...)
	r.add(r.uninstalledResources()...)
	if r.loaded != nil {
		r.add(r.accountForResources()...)
		r.add(r.unpackedSkillFiles()...)
		r.add(r.unknownEvents()...)
		r.add(r.refusedSchemas()...)
	}
	if r.result.Loaded {
		r.result.Inventory, r.result.Tools = r.loaded.inventory(), r.loaded.tools()
		r.add(r.noResources()...)
		r.add(r.expectedInventory()...)
	}
	r.result.Findings = report.Merge(r.result.Findings)
}

func (r *run) add(findings ...report.Finding) {
	r.result.Findings = append(r.result.Findings, findings...)
}

func (r *run) note(text string) {
	if !slices.Contains(r.result.Notes, text) {
		r.result.Notes = append(r.result.Notes, text)
	}
}

func (r *run) timed(ctx context.Context, name string, work func(context.Context) error) error {
	defer r.phase(name, time.Now())
	return work(ctx)
}

func (r *run) phase(name string, start time.Time) {
	r.result.Phases = append(r.result.Phases, report.Phase{Name: name, DurationMS: time.Since(start).Milliseconds()})
}

// fails reports whether a finding fails the package.
func (in *Inspector) fails(f report.Finding) bool {
	return f.Severity == report.Error && (in.pkg.Fails == nil || in.pkg.Fails(f))
}

// failing returns the findings so far, the tarball's too, that break one of these rules and fail the package.
func (r *run) failing(rules ...report.RuleID) []report.Finding {
	return slices.DeleteFunc(slices.Concat(r.tarball(), r.result.Findings), func(f report.Finding) bool {
		return !slices.Contains(rules, f.Rule) || !r.fails(f)
	})
}
