package explore

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// Minimize returns a scenario with as few of the steps, and as little of the world, as keep holds true.
// It must be true of s. The last step stays, since it is where the fault shows.
func Minimize(s scenario.Scenario, holds func(scenario.Scenario) bool) scenario.Scenario {
	try := func(change func(*scenario.Scenario)) bool {
		smaller := s
		if change(&smaller); reflect.DeepEqual(smaller, s) || !holds(smaller) {
			return false
		}
		s = smaller
		return true
	}
	// A turn of several calls needs the world's files, and often any turn would do.
	try(func(s *scenario.Scenario) {
		s.Steps = slicex.Map(s.Steps, func(step scenario.Step) scenario.Step {
			if len(step.Model) > 2 {
				step.Model = nil
			}
			return step
		})
	})
	try(func(s *scenario.Scenario) { s.Files, s.Branch = nil, "" })
	s = FewerSteps(s, holds)
	try(func(s *scenario.Scenario) { s.Branch = "" })
	if !try(func(s *scenario.Scenario) { s.Files = nil }) {
		for _, name := range slices.Sorted(maps.Keys(s.Files)) {
			if len(s.Files) > 1 {
				try(func(s *scenario.Scenario) { s.Files = maps.Clone(s.Files); delete(s.Files, name) })
			}
		}
	}
	try(func(s *scenario.Scenario) { s.Env = nil })
	try(func(s *scenario.Scenario) { s.Side = nil })
	try(func(s *scenario.Scenario) { s.HTTP = nil })
	try(func(s *scenario.Scenario) { s.Bin = nil })
	if slices.Equal(s.Args, []string{noSession}) {
		try(func(s *scenario.Scenario) { s.Args = nil })
	}
	// A session to resume comes in two arguments.
	for _, flag := range slicex.Filter(s.Args, func(arg string) bool { return strings.Contains(arg, "=") }) {
		if len(s.Args) > 1 {
			try(func(s *scenario.Scenario) {
				s.Args = slicex.Filter(s.Args, func(arg string) bool { return arg != flag })
			})
		}
	}
	return s
}

// FewerSteps is the part of [Minimize] that removes steps. It removes runs of them, each half as long as the last.
func FewerSteps(s scenario.Scenario, holds func(scenario.Scenario) bool) scenario.Scenario {
	for size := len(s.Steps) - 1; size > 0; size = min(size/2, len(s.Steps)-1) {
		for from := 0; from < len(s.Steps)-1; {
			to, smaller := min(from+size, len(s.Steps)-1), s
			if smaller.Steps = slices.Concat(s.Steps[:from], s.Steps[to:]); holds(smaller) {
				s = smaller
			} else {
				from = to
			}
		}
	}
	return s
}
