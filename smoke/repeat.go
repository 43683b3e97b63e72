package smoke

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
)

// combine makes one account of a scenario's plays. A miss that several have is kept once.
func (s Scenario) combine(plays []evidence.Scenario) evidence.Scenario {
	if s.Repeat.Times <= 1 {
		return plays[0]
	}
	all := evidence.Scenario{Name: s.Name, File: s.File, Line: s.Line, Threshold: s.Threshold}
	all.Plays = evidence.Plays{Times: s.Repeat.Times, Rate: cmp.Or(s.Repeat.Pass, 1)}
	for _, play := range plays {
		all.Plays.Scores = append(all.Plays.Scores, play.Score())
		died := slices.ContainsFunc(play.Processes, evidence.Process.Dead)
		if len(play.Unforgiven()) == 0 && !died {
			all.Plays.Passed++
		}
		if all.Timeline == nil || len(all.Misses) == 0 && len(play.Unforgiven()) > 0 {
			all.Timeline = play.Timeline // the first play that failed, or else the first
		}
		all.Misses = addNew(all.Misses, play.Unforgiven(), func(m evidence.Miss) any { return [...]any{m.Line, m.What, m.Guard} })
		all.Ineffective = addNew(all.Ineffective, play.Ineffective, func(i evidence.Ineffective) any { return i })
		all.Mocks = addNew(all.Mocks, play.Mocks, func(m evidence.Mock) any { return m.Tool })
		all.Reached.Tools = addNew(all.Reached.Tools, play.Reached.Tools, func(name string) any { return name })
		all.Reached.Commands = addNew(all.Reached.Commands, play.Reached.Commands, func(name string) any { return name })
		all.Reached.Terminal = all.Reached.Terminal || play.Reached.Terminal
		all.Processes, all.Usage = append(all.Processes, play.Processes...), all.Usage.Plus(play.Usage)
		all.CutShort, all.Open = all.CutShort || died && play.CutShort, cmp.Or(all.Open, play.Open)
	}
	all.CutShort = all.CutShort || s.Live.overspent(all.Usage)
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
