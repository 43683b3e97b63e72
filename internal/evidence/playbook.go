package evidence

import (
	"slices"

	"github.com/piverify/piverify/report"
)

// A Scenario is how one scenario, or the table of guards, went on one Pi.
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
	Guards        []Guard
	Mocks         []Mock
	Processes     []Process
	Reached       Reached
	Usage         report.Usage
	DurationMS    int64
	// Trace is the file of its events, and Open the command that opens Pi in its kept sandbox.
	Trace, Open string
}

// A Miss is a difference between a scenario and what happened.
type Miss struct {
	Line int
	// What completes a sentence about the scenario. For a row of guards, Guard has the row's name instead.
	What, Guard                   string
	Expected, Actual, Detail, Fix string
	// Screen is the terminal as it was then.
	Screen string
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
	total := s.Written
	for _, miss := range s.Misses {
		if miss.Implied {
			total++
		}
	}
	if slices.ContainsFunc(s.Processes, Process.Dead) {
		total = max(total, s.Held+1)
	}
	if total == 0 {
		return 1
	}
	return float64(s.Held) / float64(total)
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
