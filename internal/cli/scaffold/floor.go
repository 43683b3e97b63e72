package scaffold

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// floorOf returns the Pi that a package needs, if its peer ranges allow that one and no run was as old.
func floorOf(p report.Package, manifest evidence.Manifest) *report.NeedsPi {
	need := p.NeedsPi
	if need == nil || slices.ContainsFunc(p.Runs, func(run report.Run) bool { return evidence.ComparePi(run.Pi, need.Version) <= 0 }) {
		return nil
	}
	if len(toolchain.Claimed([]toolchain.Release{{Version: need.Version}}, manifest.Table("peerDependencies"))) == 0 {
		return nil
	}
	return need
}

// withdrawFloors unpins each floor on which alone a package did not pass, and reports whether there was one.
// A package may need more of a Pi than its API shows.
func withdrawFloors(members []member, result *report.Report) (changed bool) {
	for i, m := range members {
		k := slices.IndexFunc(result.Packages, func(p report.Package) bool { return p.Target == m.target })
		if m.floor == nil || k < 0 {
			continue
		}
		notPassed := slices.DeleteFunc(slices.Clone(result.Packages[k].Runs), func(run report.Run) bool { return run.Advisory || run.Status == report.Passed })
		if len(notPassed) == 1 && notPassed[0].Pi == m.floor.Version {
			members[i].floor, changed = nil, true
		}
	}
	return changed
}

// floorComment says why the oldest pinned version is there.
func (p member) floorComment() []string {
	if p.floor == nil {
		return nil
	}
	return []string{"# The package " + render.Plain(p.floor.String()) + "."}
}
