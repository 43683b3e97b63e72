package pipeline

import (
	"context"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A Watcher follows a Series of runs for somebody who is waiting. Its methods are called concurrently.
type Watcher interface {
	// Planned is given the files and folders that the run depends on, before any is packed.
	Planned(paths []string) error
	// Build calls pack, whose scripts may write to the checkout. That returns the folder in which dir's tarball is unpacked, or "".
	Build(dir string, pack func() (unpacked string))
	// Packed is told what a folder ships. The config files are those of the whole run. Where anything is built, any file may be an input.
	Packed(dir string, contents *evidence.Contents, inputs func() (configFiles []string, anyFile bool))
	// Claim is sandbox.Claim, and Install is Slot.Install. Either may give what an earlier run has left.
	Claim(ctx context.Context, key string, options sandbox.Options) (*sandbox.Slot, error)
	Install(ctx context.Context, slot *sandbox.Slot, p Parcel, options sandbox.InstallOptions) (*sandbox.Install, *report.Finding, error)
	// WantsEarly reports whether the first result is worth more than the shortest run. Only then is ReportEarly called.
	WantsEarly() bool
	// FailedLast reports whether a piece had errors when it last ran. An empty Pi or Name matches any.
	FailedLast(Piece) bool
	// ReportEarly is given the errors of a piece as it ends. The report may yet put their cause in their place.
	ReportEarly(p Piece, label string, failures []report.Finding)
}

// A Piece is a part of the work on one package with one Pi that can fail by itself.
type Piece struct{ Target, Pi, Name string }

// unwatched is the Watcher of a single run.
type unwatched struct{}

func (unwatched) Planned([]string) error                                     { return nil }
func (unwatched) Build(_ string, pack func() string)                         { pack() }
func (unwatched) Packed(string, *evidence.Contents, func() ([]string, bool)) {}
func (unwatched) WantsEarly() bool                                           { return false }
func (unwatched) FailedLast(Piece) bool                                      { return false }
func (unwatched) ReportEarly(Piece, string, []report.Finding)                {}

func (unwatched) Claim(ctx context.Context, key string, options sandbox.Options) (*sandbox.Slot, error) {
	return sandbox.Claim(ctx, key, options)
}

func (unwatched) Install(ctx context.Context, slot *sandbox.Slot, p Parcel, options sandbox.InstallOptions) (*sandbox.Install, *report.Finding, error) {
	return slot.Install(ctx, p.Source(), options)
}
