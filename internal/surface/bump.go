package surface

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/report"
)

var bumps = []report.Bump{report.Patch, report.Minor, report.Major}

func weight(bump report.Bump) int { return slices.Index(bumps, bump) }

// Bump returns the part of the baseline's version that the changes call to be raised.
// npm takes the first part that is not zero for the major one, so 0.x has no part for a feature.
func Bump(baseline string, changes []report.Change) report.Bump {
	needed := 0
	for _, c := range changes {
		needed = max(needed, weight(c.Level))
	}
	if v, err := semver.NewVersion(baseline); err == nil && v.Major() == 0 {
		if needed--; v.Minor() == 0 {
			needed--
		}
	}
	return bumps[max(needed, 0)]
}

// NextBreaking returns the first version after the baseline that admits a break.
func NextBreaking(baseline string) string {
	v, err := semver.NewVersion(baseline)
	switch {
	case err != nil:
		return ""
	case v.Major() > 0:
		return v.IncMajor().String()
	case v.Minor() > 0:
		return v.IncMinor().String()
	}
	return v.IncPatch().String()
}

// IsAbove reports whether the baseline is a later release than the version.
func IsAbove(baseline, version string) bool {
	old, errOld := semver.NewVersion(baseline)
	current, errCurrent := semver.NewVersion(version)
	return errOld == nil && errCurrent == nil && old.GreaterThan(current)
}

// PromisesNoBreak reports whether a version is a successor in the baseline's caret range, as a prerelease too.
// A baseline that is a prerelease has promised nothing. Nor has a version that is still the baseline's: it is yet to be chosen.
func PromisesNoBreak(baseline, version string) bool {
	old, errOld := semver.NewVersion(baseline)
	current, errCurrent := semver.NewVersion(version)
	if errOld != nil || errCurrent != nil || old.Prerelease() != "" {
		return false
	}
	release := semver.New(current.Major(), current.Minor(), current.Patch(), "", "")
	return current.GreaterThan(old) && release.LessThan(semver.MustParse(NextBreaking(baseline)))
}
