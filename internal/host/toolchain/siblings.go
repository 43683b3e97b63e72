package toolchain

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/npm"
)

// siblingPins returns the versions of Pi's sibling packages that a release was
// published with: the lowest that its ranges allow. Before 1.3.0 those ranges
// float, and with the newest that they allow some releases do not start.
func siblingPins(ctx context.Context, settings *npm.Settings, release Release) (map[string]string, error) {
	pins := map[string]string{}
	var visit func(name, wanted string) error
	visit = func(name, wanted string) error {
		manifest, err := lowestVersion(ctx, settings, name, wanted)
		if errors.Is(err, npm.ErrNotFound) {
			return nil // npm says best what is missing
		}
		if err != nil {
			return err
		}
		pins[name] = manifest.Version
		for _, sibling := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
			floats := !isVersion(manifest.Dependencies[sibling])
			if floats && pins[sibling] == "" && strings.HasPrefix(sibling, path.Dir(release.Package)+"/pi-") {
				if err := visit(sibling, manifest.Dependencies[sibling]); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := visit(release.Package, release.Version)
	delete(pins, release.Package)
	return pins, err
}

func lowestVersion(ctx context.Context, settings *npm.Settings, name, wanted string) (npm.Version, error) {
	packument, err := settings.Packument(ctx, name)
	if err != nil {
		return npm.Version{}, err
	}
	allowed, _ := npm.ParseRange(wanted) // what is no range contains nothing
	versions := keep(slices.Collect(maps.Keys(packument.Versions)), allowed.Contains)
	if len(versions) == 0 {
		return npm.Version{}, npm.ErrNotFound
	}
	return packument.Versions[slices.MinFunc(versions, compareVersions)], nil
}
