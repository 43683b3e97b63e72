// Package inspect compares what one package ships with what a real Pi loads from
// it, and runs Pi through its life cycle. It is for callers that pack and install
// by themselves; [github.com/piverify/piverify.Verify] does the whole job.
package inspect

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/observe"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/verdict"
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
	// Exercise adds the tour, unsealed: it uses every tool, command, shortcut and flag that Skip does not name.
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

	inspector *Inspector
	run       evidence.Run
}

// Explains reports whether a failure that was seen in another Pi process, such
// as a scenario's, is only the consequence of a fault among the Findings.
func (r Result) Explains(failure report.Finding) bool {
	if r.inspector == nil || !slices.Contains([]report.RuleID{report.LoadFailed, report.HandlerError, report.Crash}, failure.Rule) {
		return false
	}
	thrown := evidence.Error{Origin: evidence.Hook, Message: failure.Message, Detail: failure.Detail, File: failure.File, Line: failure.Line}
	r.run.Scenarios = []evidence.Scenario{{Processes: []evidence.Process{{End: evidence.Exited, Errors: []evidence.Error{thrown}}}}}
	return !slices.ContainsFunc(r.inspector.check(&r.run), func(d rules.Diagnostic) bool { return d.Scenario > 0 })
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
	pkg      evidence.Package
	fails    func(report.Finding) bool
	observer *observe.Inspector
}

// New returns an Inspector for a package.
func New(pkg Package) *Inspector {
	in := &Inspector{fails: pkg.Fails}
	in.pkg = evidence.Package{Name: pkg.Tarball.Manifest.Name, Contents: observe.Contents(pkg.Tarball, pkg.Checkout), Expect: pkg.Expect.evidence()}
	if pkg.Checkout != "" {
		in.pkg.Authored = observe.Authored(pkg.Checkout, evidence.ManifestFile)
	}
	in.observer = observe.NewInspector(pkg.Tarball, pkg.Checkout, &in.pkg.Contents)
	return in
}

// Tarball returns the faults that need no Pi to be seen. Run does not repeat them.
func (in *Inspector) Tarball() []report.Finding { return findings(in.check()) }

// ReadAhead parses the code that Pi is likely to load, so that Run finds that
// done. It is optional, and meant for the time when the package is being installed.
func (in *Inspector) ReadAhead() { in.observer.ReadAhead() }

// Run inspects an install of the package. It starts one Pi at a time: two in
// all, and more to exercise the package. An error means that no verdict is possible.
func (in *Inspector) Run(ctx context.Context, install *sandbox.Install, options Options) (Result, error) {
	seen, err := in.observer.Inspect(ctx, install, options.Timeout)
	if err == nil && options.Exercise {
		err = in.observer.Tour(ctx, install, &seen, observe.TourOptions{Timeout: options.Timeout, Unsealed: true, Skip: options.Skip})
	}
	if err != nil {
		return Result{}, err
	}
	r := Result{
		Loaded: seen.Started, Inventory: seen.Inventory(), Notes: seen.Notes, Phases: seen.Phases, Open: seen.Open,
		CalledTools: seen.Reached.Tools, CalledCommands: seen.Reached.Commands, Terminal: seen.Reached.Terminal,
		inspector: in, run: evidence.Run{Installed: true, Inspection: seen},
	}
	r.Findings = report.Merge(findings(slices.DeleteFunc(in.check(&r.run), func(d rules.Diagnostic) bool { return len(d.Pi) == 0 })))
	if seen.Started {
		for _, tool := range seen.Loaded.Tools {
			r.Tools = append(r.Tools, Tool{tool.Name, tool.Description, tool.Parameters})
		}
		slices.SortFunc(r.Tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	}
	return r, nil
}

func (in *Inspector) check(runs ...*evidence.Run) []rules.Diagnostic {
	pkg := in.pkg
	pkg.Runs = runs
	return verdict.DropConsequences(rules.Check(&evidence.Set{Packages: []*evidence.Package{&pkg}}), func(d rules.Diagnostic) bool {
		return d.Severity == report.Error && (in.fails == nil || in.fails(d.Finding))
	})
}

// Together loads packages in one Pi, and returns the clashes between them. Each
// must load alone, and all must be installed for the same Pi.
func Together(ctx context.Context, installs []*sandbox.Install, options Options) ([]report.Finding, error) {
	if len(installs) < 2 {
		return nil, nil
	}
	group, err := observe.Together(ctx, installs, options.Timeout)
	if err != nil {
		return nil, err
	}
	group.Intended = true
	return findings(rules.Check(&evidence.Set{Groups: []evidence.Group{group}})), nil
}

// findings leaves the Pi version for the caller to fill in.
func findings(found []rules.Diagnostic) (all []report.Finding) {
	for _, d := range found {
		d.Pi = nil
		all = append(all, d.Finding)
	}
	return all
}
