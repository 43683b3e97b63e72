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
	// Owner is the type that has the Member, or the module that exports it, or Events.
	// It is empty for a PartialMember of a union that has no name of its own.
	Owner  string `json:"owner"`
	Member string `json:"member"`
}

// Events is the owner of each event.
const Events = "events"

// A Kind is the way in which a use differs from the declarations.
type Kind string

// The kinds of mismatch.
const (
	NoMember        Kind = "member"
	PartialMember   Kind = "partial" // only some sides of a union have the member
	NotCallable     Kind = "uncallable"
	UnknownOption   Kind = "option"
	TooFewArguments Kind = "arguments"
	MissingOption   Kind = "required"   // Name is the function, and Member the option that it cannot do without
	NullValue       Kind = "null"       // Name is the function, and Member the parameter or option that gets null
	Unbound         Kind = "unbound"    // a method is called without the object that it needs
	WrongParameters Kind = "parameters" // Name is a callback, and Member its parameter that gets something else
)

// IsOfMember reports whether the kind is about a member that Pi lacks, as opposed to a call.
func (k Kind) IsOfMember() bool { return k == NoMember || k == PartialMember || k == NotCallable }

// A Mismatch is an unguarded use that a Pi's declarations do not allow for.
type Mismatch struct {
	Use
	Kind Kind `json:"kind"`
	// Throws says that the code calls the missing value, or takes something from it.
	Throws bool `json:"throws,omitempty"`
	// Caught says that a try around several statements catches that, so that the rest of them is lost.
	Caught bool `json:"caught,omitempty"`
	// Hidden says that a `?.` keeps the use from throwing, and that the code has no other way to do its work.
	Hidden bool `json:"hidden,omitempty"`
	// Cast says that the author cast the object to any, and so may know of a member that is not declared.
	Cast bool `json:"cast,omitempty"`
	// Unnarrowed says that the union is a parameter as Pi passes it, with no test of which side it is.
	Unnarrowed bool `json:"unnarrowed,omitempty"`
	// Callee is the function that gets an UnknownOption.
	Callee string `json:"callee,omitempty"`
	// Known are the members or options that the author may have meant, or the parameters that Pi passes.
	Known []string `json:"known,omitempty"`
	// Given and Required count the arguments of a call. For WrongParameters, Given is the parameter's place, from 1.
	Given    int `json:"given,omitempty"`
	Required int `json:"required,omitempty"`
	// Lines are the first and the last line of File in which a run would meet the fault.
	Lines []int `json:"lines,omitempty"`
	// Word is what the engine's error would name, wherever it is raised.
	Word string `json:"word,omitempty"`
	// OldOrder says that the callback is a tool's execute, with the parameters that Pi once passed. Tool is the tool's name, if known.
	OldOrder bool   `json:"oldOrder,omitempty"`
	Tool     string `json:"tool,omitempty"`
}

// A Need is the oldest release that has all that a package relies on.
type Need struct {
	Version string `json:"version"`
	// Because has the first use of each thing that the release before lacks.
	Because []Use `json:"because"`
}
