//go:build !linux

package proc

import (
	"errors"
	"net/netip"
	"time"
)

// Supervises is false here: no seal notes what it refuses, moves a folder, or tells whose a listener is.
const Supervises = false

// CanConfine returns nil if a Policy with no Seal is enforced here, and otherwise the reason.
func CanConfine() error { return errors.New("only Linux has Landlock") }

// Admits notes a refusal: here nothing tells that a listener is the Family's own.
func (f *Family) Admits(address netip.AddrPort) bool {
	f.Note(Refusal{Kind: RefusedConnect, Target: address.String()})
	return false
}

func awaitExit(int) {}

// Queued returns zero here: the wait for a core is not counted.
func (*Process) Queued() time.Duration { return 0 }

// ProgramsWorking reports false here: the state of other processes is not read.
func (*Process) ProgramsWorking() bool { return false }

// AdoptOrphans does nothing here: orphans always go to the system.
func AdoptOrphans() (killAll func()) { return func() {} }
