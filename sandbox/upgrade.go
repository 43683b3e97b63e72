package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// Upgrade has Pi's own installer replace the Home's package with the release that next was installed
// from. The Home must be of an [Install.Unshared]. A failure that is that release's fault is a finding.
func (h *Home) Upgrade(ctx context.Context, next *Install) (*report.Finding, error) {
	if len(h.installs) == 0 || !h.installs[0].unshared {
		return nil, errors.New("only a Home with its own copy of a package can be upgraded")
	}
	if err := h.dropCompanions(); err != nil {
		return nil, fmt.Errorf("cannot prepare the upgrade: %w", err)
	}
	old, upgraded := h.installs[0], *next
	upgraded.Runtime, upgraded.home = h.Runtime, h.Dir
	commands := [][]string{{"update", next.source.spec()}}
	// An update does nothing for a version that has not been raised yet.
	if old.source.spec() != next.source.spec() || !isLater(next.version(), old.version()) {
		commands = [][]string{{"remove", old.source.spec()}, {"install", next.source.spec()}}
	}
	for _, command := range commands {
		if _, finding, err := upgraded.runInstaller(ctx, h.root, command...); finding != nil || err != nil {
			return finding, err
		}
	}
	if err := upgraded.locate(); err != nil {
		return nil, err
	}
	if got := upgraded.version(); got != next.version() {
		return nil, fmt.Errorf("`pi update` left %s at %s, and not at %s\n  fix: please report this to piverify", next.Name, got, next.version())
	}
	h.Package, h.PackageLink = fsx.Real(upgraded.Dir), upgraded.Dir
	h.installs[0], h.Packages[0] = next, h.Package
	if err := h.seal(h.installs); err != nil {
		return nil, err
	}
	return nil, h.addCompanions()
}

func (i *Install) version() string { return readManifest(i.Dir).Get("version").Str }

func isLater(version, than string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(than)
	return errA == nil && errB == nil && a.GreaterThan(b)
}

// dropCompanions leaves the package's own store in the Home, since npm would undo the links that join several.
func (h *Home) dropCompanions() error {
	if len(h.installs) == 1 {
		return nil
	}
	for _, dir := range storeDirs {
		if err := h.remove(filepath.Join("home", dir)); err != nil {
			return err
		}
		if from := filepath.Join(h.origins[0], dir); fsx.Exists(from) {
			if err := clone(from, filepath.Join(h.Dir, dir), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Home) addCompanions() error {
	for n, companion := range h.installs[1:] {
		origin := h.origins[n+1]
		// The package may depend on its companion, which is then there already.
		if !fsx.Exists(filepath.Join(h.Dir, companion.place())) {
			if err := errors.Join(link(origin, h.Dir, companion.place()), h.hoist(companion, origin)); err != nil {
				return err
			}
		}
		h.Packages[n+1] = fsx.Real(filepath.Join(h.Dir, companion.place()))
	}
	return nil
}
