//go:build !linux

package proc

import (
	"errors"
	"net/netip"
	"os/exec"
)

// CanSeal returns nil if the kernel enforces a Seal here, and otherwise the reason.
func CanSeal() error { return errors.New("only Linux can seal the programs that a package starts") }

func startSealed(*exec.Cmd, *Policy) error { return CanSeal() }

// Admits notes a refusal: here nothing tells that a listener is the Family's own.
func (f *Family) Admits(address netip.AddrPort) bool {
	f.Note(Refusal{Kind: RefusedConnect, Target: address.String()})
	return false
}
