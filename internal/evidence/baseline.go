package evidence

import (
	"slices"

	"github.com/piverify/piverify/report"
)

// The kinds of thing that a comparison of two releases lists, beside those of the inventory.
const (
	Arguments      = "arguments"
	Models         = "models"
	Exports        = "exports"
	Bin            = "bin"
	Needs          = "needs"
	InstallScripts = "installScripts"
	Dependencies   = "dependencies"
	Hosts          = "hosts"
	Size           = "size"
)

// A Baseline is an earlier release of the package, as the same Pi loaded it. Its faults are not kept.
type Baseline struct {
	Version string
	Offer   Offer
	// Upgrade is nil if none was tried.
	Upgrade *Upgrade
	// Compared says that steps were played on both releases.
	Compared    bool
	Differences []Difference
}

// An Offer is what one release gives its users, and what it asks of them.
type Offer struct {
	Manifest Manifest
	// Size is the tarball's, and zero for a Git commit.
	Size   int64
	Loaded *Loaded
	// Ran names, by kind, the tools and commands that the tour ran, which includes those that are registered late.
	Ran   map[string][]string
	Hosts []string
	// NeedsPi is the oldest Pi that has the API that it uses, or "" for any. APIPartial says that this is not known.
	NeedsPi    string
	APIPartial bool
}

// An Upgrade is how the package fared on what its baseline had left behind.
type Upgrade struct {
	// Files are those that the baseline wrote, in the project or after "~/" in HOME.
	Files []string
	// Entries are the kinds of thing that it put into the resumed sessions, such as `entries of type "note"`.
	Entries []string
	// InstallFault says why Pi's installer failed there.
	InstallFault *report.Finding
	// Thrown are the messages of the baseline's own errors.
	Thrown []string
	// Tour is that of this release, from what the baseline left.
	Tour Tour
}

// Offer returns what a release with these contents showed in an inspection.
func (i *Inspection) Offer(contents *Contents) Offer {
	traces := slices.Concat(i.Traces, i.Tour.Traces())
	offer := Offer{Manifest: contents.Manifest, Loaded: i.Loaded, APIPartial: i.API.Partial}
	offer.Ran = map[string][]string{Tools: traces.Entered(Tools), Commands: traces.Entered(Commands)}
	if !contents.FromGit {
		offer.Size = contents.Size
	}
	if i.API.Need != nil {
		offer.NeedsPi = i.API.Need.Version
	}
	for _, t := range traces {
		offer.Hosts = append(offer.Hosts, t.Effects.Hosts...)
	}
	slices.Sort(offer.Hosts)
	offer.Hosts = slices.DeleteFunc(slices.Compact(offer.Hosts), IsMadeUpHost)
	return offer
}
