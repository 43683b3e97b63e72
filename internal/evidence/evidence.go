// Package evidence holds what a verification observed, as plain data that can be
// saved as JSON. Observers fill it, and rules and the verdict read it.
//
// A path is relative to its package and has forward slashes. A field called
// Trouble says what kept the machine from observing, which is no fault of a package.
package evidence

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// A Kind is a part of the evidence that a verification may leave out.
type Kind string

// The kinds of evidence.
const (
	OfTarball   Kind = "tarball"
	OfCheckout  Kind = "checkout"
	OfSiblings  Kind = "siblings"
	OfLoad      Kind = "load" // the install and the life cycle, on each Pi that the package is meant for
	OfAPI       Kind = "api"
	OfTour      Kind = "tour"
	OfScenarios Kind = "scenarios"
	OfGroups    Kind = "groups"
	OfBaseline  Kind = "baseline"
)

// A Set is all that one verification observed.
type Set struct {
	Packages []*Package
	// Shipped are the siblings that the gate writes and that are not verified themselves.
	Shipped []*Package
	Groups  []Group
	// Confined says that the kernel limited what package code could read and write.
	Confined bool
	Notes    []string
	Trouble  string
	// Credentials are the user's own secrets, which are never saved.
	Credentials []string `json:"-"`
}

// Secrets returns all that must be hidden in what leaves piverify.
func (s *Set) Secrets() []string {
	secrets := slices.Clone(s.Credentials)
	for _, p := range slices.Concat(s.Packages, s.Shipped) {
		secrets = append(secrets, p.SecretValues()...)
	}
	return secrets
}

// A Package is the evidence about one package.
type Package struct {
	// Dir is its folder relative to the working folder. Target is the argument that verifies it alone.
	Name, Version, Dir, Target string
	Skip, Trouble              string
	// LeftOut lists the kinds of evidence that this verification did not ask for in full.
	LeftOut []Kind
	// Deferred says that it is skipped only this time, as by --since or --shard.
	Deferred bool
	// Cached says that its Runs are those of an earlier pass.
	Cached bool `json:",omitempty"`
	// MembersLeftOut says that its monorepo has packages that no target of this verification means.
	MembersLeftOut bool
	// StandIns are the hosts for which the config's world answers.
	StandIns []string
	// PackFaults say why there is no tarball, in the words of the package pack.
	PackFaults []report.Finding
	Contents
	// Authored has the text of the author's own package.json and config files.
	Authored map[string]string
	Expect   Expect
	// UnmatchedSkips are the names that the tour was to leave out, and that no package has.
	UnmatchedSkips []Skip
	Siblings       []Sibling
	Runs           []*Run
	Notes          []string
	Phases         []report.Phase
}

// Complete reports whether the package has all the evidence of a kind that a verification can give.
func (p *Package) Complete(kind Kind) bool {
	if p.Skip != "" || p.Trouble != "" || p.Manifest == "" || slices.Contains(p.LeftOut, kind) {
		return false
	}
	if kind == OfBaseline && !slices.ContainsFunc(p.Runs, func(r *Run) bool { return r.Baseline != nil }) {
		return false
	}
	if kind == OfTarball || kind == OfCheckout || kind == OfSiblings {
		return true
	}
	return len(p.Runs) > 0 && !slices.ContainsFunc(p.Runs, func(r *Run) bool {
		unplayed := func(s Scenario) bool { return s.CutShort || s.Skip != "" || s.Trouble != "" }
		return !r.Finished() || kind == OfTour && len(r.Tour.LeftOut) > 0 || kind == OfScenarios && slices.ContainsFunc(r.Scenarios, unplayed)
	})
}

// A Run is the evidence about one package on one Pi.
type Run struct {
	Pi, Node, NPM string
	// Bun is set in place of Node for a compiled Pi, and Path for one that was named by its path.
	Bun, Path string
	Advisory  bool
	Resolved  map[string]string
	Trouble   string
	// InstallFault says why the package is not Installed, in the words of the package sandbox.
	Installed    bool
	InstallFault *report.Finding
	Portability
	Inspection
	Scenarios []Scenario
	// Baseline is set on the newest required Pi, if both releases load there.
	Baseline *Baseline
}

// ComparePi orders Pi versions. One that does not parse comes first.
func ComparePi(a, b string) int {
	x, _ := semver.NewVersion(a)
	y, _ := semver.NewVersion(b)
	return cmp.Or(cmp.Or(x, &semver.Version{}).Compare(cmp.Or(y, &semver.Version{})), cmp.Compare(a, b))
}

// Finished reports whether the install and every check that needs no playbook ran to its end.
func (r *Run) Finished() bool {
	return r.Trouble == "" && r.Installed && r.Started && !r.Traces.CutShort()
}

// AllTraces returns those of the life cycle, the tour and the scenarios.
func (r *Run) AllTraces() Traces {
	all := slices.Concat(r.Traces, r.Tour.Traces())
	for _, s := range r.Scenarios {
		all = append(all, s.Traces...)
	}
	return all
}

// An Inspection is what Pi made of an installed package with no playbook.
type Inspection struct {
	Host Host
	// Started says that Pi got through its start-up with the package.
	Started bool
	// Loaded is nil if Pi ended before it had read the package.
	Loaded *Loaded
	// Offered has the schemas of the package's tools as the model received them.
	Offered map[string]json.RawMessage
	Imports imports.Graph
	API     API
	// Bins are set on the newest required Pi.
	Bins []BinProgram
	// Added has what the install holds beyond the tarball, as far as the package may use it.
	Added Tree
	// Outside has the paths beyond the package's folder that the code names and the author has.
	Outside Tree
	// Traces are those of the life cycle and of `pi -p`.
	Traces Traces
	Tour   Tour
	// Coverage includes the scenarios that were played on the same install.
	Coverage Coverage
	Notes    []string
	Phases   []report.Phase
	// Open is the shell command that opens Pi in the sandbox, if that is kept.
	Open string
}

// Note adds a note, once.
func (i *Inspection) Note(text string) { i.Notes = slicex.AppendNew(i.Notes, text) }

// HasCodeToRun reports whether another Pi could show more. After one that ended early, it would show the same failure.
func (i *Inspection) HasCodeToRun() bool {
	return i.Started && !i.Traces.CutShort() && (!i.Loaded.Complete || len(i.Loaded.Of(Extensions)) > 0)
}

// A Host is what one Pi offers. All but Modules are empty for a Pi that ships no declarations.
type Host struct {
	Modules, Events, Commands, Flags []string
}

// A Group is several packages in one Pi.
type Group struct {
	Pi string
	// Intended says that the config means them to be installed together.
	Intended bool
	Members  []Member
	Traces   Traces
}

// A Member is one package of a Group.
type Member struct {
	Name, Target string
	// Unchanged says that --since left it out.
	Advisory, Unchanged bool
	// InstallOnly says that it was installed only for the others' sake, and never loaded alone.
	InstallOnly bool
	Claims      []Claim
}

// A SiblingState says what users get for a sibling in the package's monorepo.
type SiblingState string

// The states that are worth telling.
const (
	Unpublished SiblingState = "unpublished" // no registry has it, and it is not released with the package
	Changed     SiblingState = "changed"     // the registry has its version with other contents
	Private     SiblingState = "private"     // it will never be published
	Shadowed    SiblingState = "shadowed"    // it is private, and the registry has a package of its name
	Unpackable  SiblingState = "unpackable"
)

// A Sibling is a member of the package's monorepo that the package needs.
type Sibling struct {
	// Version is the registry's for a Shadowed sibling, and otherwise the monorepo's.
	Name, Version, Target string
	State                 SiblingState
	// Through names the sibling that needs it, if the package does not itself.
	Through string
	// Line is the line of the author's package.json that leads to it.
	Line int
	// Detail lists the differences, or says why it cannot be packed.
	Detail string
}

// Blocks reports whether the sibling makes an install pointless.
func (s Sibling) Blocks() bool { return s.State == Private || s.State == Unpackable }
