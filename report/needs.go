package report

import "fmt"

// NeedsPi is the oldest Pi release that has every import, member and event that a package uses without a guard.
type NeedsPi struct {
	Version string `json:"version"`
	// Because has the uses that the release before it lacks.
	Because []Use `json:"because"`
}

// A Use is a place where the code relies on a part of Pi's API.
type Use struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// String gives the version and its first reason, as in "needs Pi ≥ 0.79.1 (ctx.isProjectTrusted, index.ts:4)".
func (n NeedsPi) String() string {
	if len(n.Because) == 0 {
		return "needs Pi ≥ " + n.Version
	}
	return fmt.Sprintf("needs Pi ≥ %s (%s, %s:%d)", n.Version, n.Because[0].Name, n.Because[0].File, n.Because[0].Line)
}
