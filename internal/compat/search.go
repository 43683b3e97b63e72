// Package compat finds the Pi releases on which a package passes, by running
// few of them, and the peer range that says so.
package compat

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/piverify/piverify/report"
)

// maxUnverified bounds the releases without a verdict that a search steps
// around. With more, the fault is the machine's or the registry's.
const maxUnverified = 3

// A Release is what is known of the package on one Pi release.
type Release struct {
	Pi string `json:"pi"`
	// Status is Passed, Failed or Errored, or Skipped when a search ended before it could say.
	Status report.Status `json:"status"`
	// Ran is false when the status was inferred from the releases around this one.
	Ran bool `json:"ran"`
	// Reason says why a run gave no verdict.
	Reason string `json:"reason,omitempty"`
	// Findings are those that failed a run.
	Findings []report.Finding `json:"findings,omitempty"`
	// NeedsPi is the oldest release that has all of the API that the run found in use, or "".
	NeedsPi string `json:"-"`
}

// A Trial verifies the package on some versions, and returns a result for each in the same order.
type Trial func(ctx context.Context, versions []string) ([]Release, error)

// Search gives each of versions, which are oldest first, a status. It runs the
// oldest, the middle, the newest and the hints, then splits every gap whose
// ends disagree: where the API that the package needs came, or else in half. Two passes agree, and so do two failures with a fault in
// common; between different faults there may be releases that have neither.
//
// With an error, the result holds only what was run.
func Search(ctx context.Context, versions, hints []string, try Trial) ([]Release, error) {
	s := make(search, len(versions))
	for i, version := range versions {
		s[i] = Release{Pi: version, Status: report.Skipped}
	}
	for batch := s.start(hints); len(batch) > 0; batch = s.next() {
		if err := s.run(ctx, batch, try); err != nil {
			return s, err
		}
	}
	s.infer()
	return s, nil
}

// A search is the state of every release, oldest first.
type search []Release

func (s search) start(hints []string) []int {
	var batch []int
	for i, release := range s {
		if i == 0 || i == (len(s)-1)/2 || i == len(s)-1 || slices.Contains(hints, release.Pi) {
			batch = append(batch, i)
		}
	}
	return batch
}

func (s search) run(ctx context.Context, batch []int, try Trial) error {
	versions := make([]string, len(batch))
	for n, i := range batch {
		versions[n] = s[i].Pi
	}
	results, err := try(ctx, versions)
	if err != nil {
		return err
	}
	for n, i := range batch {
		s[i] = results[n]
		s[i].Pi, s[i].Ran = versions[n], true
	}
	unverified := s.where(func(r Release) bool { return r.Status == report.Errored })
	if len(unverified) > maxUnverified || len(unverified) == len(s.where(func(r Release) bool { return r.Ran })) {
		last := s[unverified[len(unverified)-1]]
		return fmt.Errorf("cannot verify on Pi %s: %s", last.Pi, cmp.Or(last.Reason, "no reason was given"))
	}
	return ctx.Err()
}

// where returns the indexes of the releases that match.
func (s search) where(match func(Release) bool) []int {
	var indexes []int
	for i, release := range s {
		if match(release) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (r Release) judged() bool { return r.Status == report.Passed || r.Status == report.Failed }

// next returns the releases to run now. One that gave no verdict is stepped
// around, so its neighbour may become the oldest or the newest.
func (s search) next() []int {
	usable := s.where(func(r Release) bool { return r.Status != report.Errored })
	var batch []int
	previous := -1 // the position in usable of the last release that ran
	for at, i := range usable {
		if !s[i].Ran {
			if at == 0 || at == len(usable)-1 {
				batch = append(batch, i)
			}
			continue
		}
		if previous >= 0 && at-previous > 1 && !agree(s[usable[previous]], s[i]) {
			batch = append(batch, s.split(usable[previous:at+1])...)
		}
		previous = at
	}
	return batch
}

// split returns the releases to run between the two ends of a gap.
func (s search) split(gap []int) []int {
	var edge []int
	for at := 1; at < len(gap); at++ {
		if slices.ContainsFunc(s, func(r Release) bool { return r.NeedsPi == s[gap[at]].Pi }) {
			edge = append(edge, gap[at-1], gap[at])
		}
	}
	if edge = slices.DeleteFunc(slices.Compact(edge), func(i int) bool { return s[i].Ran }); len(edge) > 0 {
		return edge
	}
	return []int{gap[(len(gap)-1)/2]}
}

func agree(a, b Release) bool {
	if a.Status != report.Failed || b.Status != report.Failed {
		return a.Status == b.Status
	}
	return slices.ContainsFunc(a.Findings, func(x report.Finding) bool {
		return slices.ContainsFunc(b.Findings, func(y report.Finding) bool {
			return x.Rule == y.Rule && x.File == y.File && x.Line == y.Line && x.Name == y.Name && x.Message == y.Message
		})
	})
}

// infer fills the gaps, whose ends all agree by now.
func (s search) infer() {
	var status report.Status
	for i, release := range s {
		if release.judged() {
			status = release.Status
		} else if !release.Ran {
			s[i].Status = status
		}
	}
}
