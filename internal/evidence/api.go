package evidence

import "github.com/piverify/piverify/internal/source/apiuse"

// API is how a package's code compares with one Pi's declarations.
type API struct {
	// Partial says that some or all of the code was not compared. A note says why.
	Partial    bool
	Mismatches []Mismatch
	// Need is the oldest Pi that has all that the code uses. It is sought on one run
	// of a package, and is nil on the others and where every release will do.
	Need *apiuse.Need
}

// A Mismatch is a use that the declarations do not allow for, and what else is known of its member.
type Mismatch struct {
	apiuse.Mismatch
	// Listed says that the members of the running Pi's object were listed, and Live that this is one of them.
	Listed, Live bool
	// Removed says that the oldest Pi declares it, and Optional that the newest does, as one that may be absent.
	Removed, Optional bool
}
