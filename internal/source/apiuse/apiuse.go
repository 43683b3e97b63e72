// Package apiuse is what package piapi finds of a package's use of Pi's API, as plain data.
package apiuse

// A Usage is what a package's code does with one Pi's API.
type Usage struct {
	// Uses has the first unguarded use in each file of each member that this Pi promises.
	Uses       []Use      `json:"uses,omitempty"`
	Mismatches []Mismatch `json:"mismatches,omitempty"`
}

// A Use is a place where the code relies on a member, an export or an event.
type Use struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Name is what the author wrote, as in ctx.ui.notify.
	Name string `json:"name"`
	// Owner is the type that has the Member, or the module that exports it, or "events".
	// It is empty for a PartialMember of a union that has no name of its own.
	Owner  string `json:"owner"`
	Member string `json:"member"`
}

// A Kind is the way in which a use differs from the declarations.
type Kind string

// The kinds of mismatch.
const (
	NoMember        Kind = "member"
	PartialMember   Kind = "partial" // only some sides of a union have the member
	NotCallable     Kind = "uncallable"
	UnknownOption   Kind = "option"
	TooFewArguments Kind = "arguments"
)

// A Mismatch is an unguarded use that a Pi's declarations do not allow for.
type Mismatch struct {
	Use
	Kind Kind `json:"kind"`
	// Throws says that the code calls the missing value, or takes something from it.
	Throws bool `json:"throws,omitempty"`
	// Caught says that a try around several statements catches that, so that the rest of them is lost.
	Caught bool `json:"caught,omitempty"`
	// Cast says that the author cast the object to any, and so may know of a member that is not declared.
	Cast bool `json:"cast,omitempty"`
	// Unnarrowed says that the union is a parameter as Pi passes it, with no test of which side it is.
	Unnarrowed bool `json:"unnarrowed,omitempty"`
	// Callee is the function that gets an UnknownOption.
	Callee string `json:"callee,omitempty"`
	// Known are the members or options that the author may have meant.
	Known []string `json:"known,omitempty"`
	// Given and Required count the arguments of a call.
	Given    int `json:"given,omitempty"`
	Required int `json:"required,omitempty"`
}

// A Need is the oldest release that has all that a package relies on.
type Need struct {
	Version string `json:"version"`
	// Because has the first use of each thing that the release before lacks.
	Because []Use `json:"because"`
}
