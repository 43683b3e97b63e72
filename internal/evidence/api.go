package evidence

import "github.com/piverify/piverify/internal/source/apiuse"

// API is how a package's code compares with one Pi's declarations.
type API struct {
	// Partial says that some or all of the code was not compared. A note says why.
	Partial    bool
	Mismatches []Mismatch
	Changes    []APIChange `json:",omitempty"`
	// Need is the oldest Pi that has all that the code uses. It is sought on one run
	// of a package, and is nil on the others and where every release will do.
	Need *apiuse.Need
	// NeedUnknown says that it was sought and Pi's releases could not be read.
	NeedUnknown bool `json:",omitempty"`
}

// A Mismatch is a use that the declarations do not allow for, and what else is known of its member.
type Mismatch struct {
	apiuse.Mismatch
	// Listed says that the members of the running Pi's object were listed, and Live that this is one of them.
	Listed, Live bool
	// Removed says that the oldest Pi declares it, and Optional that the newest does, as one that may be absent.
	Removed, Optional bool
}

// An APIChange says when a member, an export or an event that the code uses was changed.
type APIChange struct {
	// Owner and Member are those of an [apiuse.Use].
	Owner, Member string
	// Version is the release that made the change, and Entry what Pi's changelog says of it.
	// With no entry, it is the first release on the registry that lacks the member.
	Version, Entry string
}
