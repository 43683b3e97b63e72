package toolchain

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// oldestPi is the first Pi release that piverify can drive.
const oldestPi = "0.73.1"

// Pi moved from one npm scope to another.
const (
	agentName     = "pi-coding-agent"
	scope         = "@earendil-works/"
	formerScope   = "@mariozechner/"
	firstInScope  = "0.74.0-0"
	agentPackage  = scope + agentName
	formerPackage = formerScope + agentName
)

// A Release is one Pi: a published version, or the executable at Path.
type Release struct {
	Version string
	Package string // the name on npm
	Path    string // "" for a published version
	// Bun, if set, is the version of Bun to compile it with. Version then has a label such as +bun.
	Bun string
}

// published returns the release of a version, under the name that Pi had then.
func published(version string) Release {
	if compareVersions(version, firstInScope) < 0 {
		return Release{Version: version, Package: formerPackage}
	}
	return Release{Version: version, Package: agentPackage}
}

func isVersion(text string) bool {
	_, err := semver.StrictNewVersion(text)
	return err == nil
}

// parseVersion takes anything that is no version as 0.0.0.
func parseVersion(text string) *semver.Version {
	if v, err := semver.NewVersion(text); err == nil {
		return v
	}
	return semver.New(0, 0, 0, "", "")
}

func compareVersions(a, b string) int { return parseVersion(a).Compare(parseVersion(b)) }

// ordered sorts releases oldest first and drops repeats.
func ordered(releases []Release) []Release {
	slices.SortFunc(releases, func(a, b Release) int {
		return cmp.Or(compareVersions(a.Version, b.Version), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(releases)
}

func releasesOf(versions []string) []Release {
	var releases []Release
	for _, version := range versions {
		releases = append(releases, published(version))
	}
	return ordered(releases)
}
