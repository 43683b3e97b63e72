package inspect

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
)

// Expect is what an author says the package must contain.
type Expect struct {
	// File is the config file that the lines refer to, relative to the package.
	File string
	// Kinds is keyed by a name from [Kinds].
	Kinds map[string]Names
	// Include and Exclude are globs that some, and no, file of the tarball must match.
	Include, Exclude []Item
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

// Kinds returns the kinds of resource that an [Expect] can describe.
func Kinds() []string { return slices.Clone(evidence.InventoryKinds) }

func (e Expect) evidence() evidence.Expect {
	items := func(list []Item) (converted []evidence.Item) {
		for _, item := range list {
			converted = append(converted, evidence.Item(item))
		}
		return converted
	}
	kinds := map[string]evidence.Names{}
	for kind, names := range e.Kinds {
		kinds[kind] = evidence.Names{Line: names.Line, Count: names.Count, Include: items(names.Include), Exactly: names.Exactly}
	}
	return evidence.Expect{File: e.File, Kinds: kinds, Include: items(e.Include), Exclude: items(e.Exclude)}
}
