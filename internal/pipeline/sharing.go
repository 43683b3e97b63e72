package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/otiai10/copy"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// This file lets the processes of one test run pack and install a package once between them.

// packOnce is packMember, but takes the tarball that another process of the test run has made of the same files.
func (p *packing) packOnce(ctx context.Context, member *workspace.Member, settings config.Package) (*pack.Tarball, []report.Finding, error) {
	if p.v.testRun == "" || member.Dir == "" || settings.Route == routeGit {
		return p.packMember(ctx, member, settings)
	}
	shelf, err := sandbox.OpenShelf(ctx, "tarball", member.Dir)
	if err != nil {
		return nil, nil, err
	}
	defer shelf.Close()
	const name = "package.tgz"
	stamp := func() string { return fmt.Sprint(p.v.testRun, settings.Pack, stateOf(member.Dir)) }
	if shelf.Holds(stamp()) {
		return p.packMember(ctx, &workspace.Member{File: filepath.Join(shelf.Path(), name)}, config.Package{})
	}
	tarball, faults, err := p.packMember(ctx, member, settings)
	if tarball != nil && err == nil {
		// The stamp is taken again, since a build has written to the folder.
		err = shelf.Put(stamp(), func(dir string) error { return copy.Copy(tarball.Path, filepath.Join(dir, name)) })
	}
	return tarball, faults, err
}

// notSources are the folders that test runners and other tools write to while the tests run.
var notSources = []string{"node_modules", ".git", "coverage", "__snapshots__"}

// stateOf changes when a file of a package is saved, as between two runs of a test runner that watches.
func stateOf(dir string) string {
	hash := sha256.New()
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && path != dir && slices.Contains(notSources, entry.Name()) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !info.IsDir() && !slices.Contains([]string{".info", ".lcov", ".log"}, filepath.Ext(path)) {
			_, _ = fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// sharing is the Watcher of a process in a test run.
type sharing struct {
	unwatched
	testRun string
}

func (s sharing) Install(ctx context.Context, slot *sandbox.Slot, p Parcel, options sandbox.InstallOptions) (*sandbox.Install, *report.Finding, error) {
	stamp := s.testRun + p.Tarball.Integrity
	for _, sibling := range p.Siblings.Unpublished {
		stamp += sibling.Tarball.Integrity
	}
	return slot.InstallOnce(ctx, stamp, p.Source(), options)
}
