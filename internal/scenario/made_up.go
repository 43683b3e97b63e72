package scenario

import "strings"

// The values that the tour makes up. They mean the same in any scenario, so that a repeat can be pasted.
const (
	// AnyJSON parses, in Pi's process, as an object that has whatever the package reads of it.
	AnyJSON = `{"` + anyKey + `":true}`
	anyKey  = "piverifyAny"
	// MadeUpKey is followed to where it must not go.
	MadeUpKey = "piverify-made-up-key"
	// Marker is a file whose making shows that an argument ran as shell code.
	Marker = "~/piverify-marker"
)

// HasAnyJSON reports whether a reply or a file of the scenario is [AnyJSON].
func (s Scenario) HasAnyJSON() bool {
	return strings.Contains(strings.Join(append(s.fields(), s.standIns()...), ""), anyKey)
}

// A Fault is what every stand-in does in the place of its replies.
type Fault string

// The faults. The first three are a connection's [Failure].
const (
	Refused        Fault = "refuse"
	Hung           Fault = "hang"
	Broken         Fault = "cut"
	Unauthorized   Fault = "unauthorized"
	RateLimited    Fault = "rate-limit"
	ErrorPage      Fault = "error-page"
	HugePage       Fault = "huge-page"
	ProgramFails   Fault = "program-fails"
	ProgramIsQuiet Fault = "program-prints-nothing"
	// NoFault ends the last one.
	NoFault Fault = "none"
)
