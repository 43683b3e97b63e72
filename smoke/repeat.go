package smoke

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// combine makes one account of a scenario's plays. A miss that several have is kept once.
func combine(s scenario.Scenario, plays []evidence.Scenario) evidence.Scenario {
	if s.Repeat.Times <= 1 {
		return plays[0]
	}
	all := evidence.Scenario{Name: s.Name, File: s.File, Line: s.Line, Threshold: s.Threshold}
	all.Plays = evidence.Plays{Times: s.Repeat.Times, Rate: cmp.Or(s.Repeat.Pass, 1)}
	for _, play := range plays {
		all.Plays.Scores = append(all.Plays.Scores, play.Score())
		died := play.Traces.Died()
		if len(play.Unforgiven()) == 0 && !died {
			all.Plays.Passed++
		}
		// The first play that failed comes first, since the misses refer to its traces.
		if len(all.Misses) == 0 && len(play.Unforgiven()) > 0 {
			all.Traces = slices.Concat(play.Traces, all.Traces)
		} else {
			all.Traces = append(all.Traces, play.Traces...)
		}
		all.Misses = addNew(all.Misses, play.Unforgiven(), func(m evidence.Miss) any { return [...]any{m.Line, m.What, m.Guard} })
		all.Ineffective = slicex.AppendNew(all.Ineffective, play.Ineffective...)
		all.Mocks = addNew(all.Mocks, play.Mocks, func(m evidence.Mock) any { return m.Tool })
		all.Usage = all.Usage.Plus(play.Usage)
		all.CutShort, all.Open = all.CutShort || died && play.CutShort, cmp.Or(all.Open, play.Open)
	}
	all.CutShort = all.CutShort || overspent(s.Live, all.Usage)
	return all
}

// addNew appends the elements whose keys the list does not have yet.
func addNew[T any](list, more []T, key func(T) any) []T {
	for _, element := range more {
		if !slices.ContainsFunc(list, func(known T) bool { return key(known) == key(element) }) {
			list = append(list, element)
		}
	}
	return list
}
