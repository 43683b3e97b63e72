package evidence

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/report"
)

// A Scenario is how one scenario, or one table of guards, went on one Pi.
type Scenario struct {
	// File and Line place it in the config. Its other lines are in that file too.
	Name, File    string
	Line          int
	Skip, Trouble string
	// CutShort says that some of its steps, rows or expectations were never reached.
	CutShort bool
	// Threshold is the lowest score that passes; zero means that everything must hold.
	Threshold float64
	// Written counts the expectations that the author wrote, reached or not.
	Written, Held int
	Misses        []Miss
	Ineffective   []Ineffective
	Plays         Plays
	Guards        []Guard
	Mocks         []Mock
	Traces        Traces
	Usage         report.Usage
	DurationMS    int64
	// Trace is the file of its events, and Open the command that opens Pi in its kept sandbox.
	Trace, Open string
}

// Plays is how a scenario went that was to be played several Times. Its Misses are then those of the plays that failed.
type Plays struct {
	Times, Passed int
	// Rate is the share of the plays that must pass.
	Rate   float64
	Scores []float64
}

// Met reports whether enough plays passed.
func (r Plays) Met() bool { return float64(r.Passed) >= r.Rate*float64(r.Times)-roundingError }

const roundingError = 1e-9

// An Ineffective is a part of a scenario that does not test what it seems to.
type Ineffective struct {
	Line int
	// What completes a sentence about the scenario.
	What, Fix string
}

// A Miss is a difference between a scenario and what happened.
type Miss struct {
	Line int
	// What completes a sentence about the scenario. For a row of guards, Guard has the row's name instead.
	What, Guard                   string
	Expected, Actual, Detail, Fix string
	// Whole is all that Detail has a part of, if pictures were asked for.
	Whole string `json:"-"`
	// Credit is the share of the expectation's parts that held all the same.
	Credit float64
	// Screen is the terminal as it was then.
	Screen string
	// Console is what the package had printed since the miss before.
	Console string `json:",omitempty"`
	// Trace counts the scenario's Traces up to the miss. It is 0 for a guard's.
	Trace int
	// Implied says that the author did not write this expectation, as when a script runs out. No threshold forgives it.
	Implied bool
}

// A Guard is one row of the table of guards.
type Guard struct {
	Name             string
	Line             int
	Expected, Actual string
	// Reached says that the package's hooks answered its call.
	Reached, Held bool
}

// A Mock is a scenario's stand-in for a tool that is not one of Pi's own.
type Mock struct {
	Tool string
	Line int
	// Exists says that some extension has the tool, and Own that the verified package does.
	Exists, Own bool
}

// Score returns the share of the expectations that held, from 0 to 1.
func (s *Scenario) Score() float64 {
	total, held := s.Written, float64(s.Held)
	if s.Plays.Times > 0 {
		for _, score := range s.Plays.Scores {
			held += score
		}
		return held / float64(s.Plays.Times)
	}
	for _, miss := range s.Misses {
		if held += miss.Credit; miss.Implied {
			total++
		}
	}
	if s.Traces.Died() {
		total = max(total, int(held)+1)
	}
	if total == 0 {
		return 1
	}
	return held / float64(total)
}

// Unforgiven returns the misses that neither the threshold nor the pass rate forgives.
func (s *Scenario) Unforgiven() []Miss {
	switch {
	case s.CutShort:
	case s.Plays.Times > 0 && s.Plays.Met():
		return nil
	case s.Plays.Times == 0 && s.Threshold > 0 && s.Score() >= s.Threshold-roundingError:
		return slices.DeleteFunc(slices.Clone(s.Misses), func(miss Miss) bool { return !miss.Implied })
	}
	return s.Misses
}

// Expect is what an author says the package must contain.
type Expect struct {
	// File is the config file that the lines refer to, relative to the package.
	File string
	// Kinds is keyed by a kind of the inventory.
	Kinds map[string]Names
	// Include and Exclude are globs that some, and no, file of the tarball must match.
	Include, Exclude []Item
	Coverage         Percentage `json:",omitzero"`
}

// A Percentage is the least share of the functions that must run. It is zero if none is expected.
type Percentage struct {
	Percent float64
	Line    int
}

// Names is what is expected of one kind of resource.
type Names struct {
	Line int
	// Count is the number of resources, if it matters.
	Count   *int
	Include []Item
	// Exactly forbids any name that is not in Include.
	Exactly bool
}

// An Item is a name or a glob, and the line of the config file that gives it.
type Item struct {
	Text string
	Line int
}

// Key is the same for the misses of one expectation.
func (m Miss) Key() string { return fmt.Sprint(m.Line, m.What, m.Guard) }
