package proc

import (
	"net/netip"
)

// A Seal tightens a Policy. The child and its descendants can reach only the listeners
// that it names and those that they open themselves, and can signal only each other.
// Where CanSeal gives a reason, a child with a Seal does not start.
type Seal struct {
	// Listeners are TCP addresses.
	Listeners []netip.AddrPort
}
