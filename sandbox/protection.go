package sandbox

import (
	"fmt"

	"github.com/piverify/piverify/internal/sys/proc"
)

// Protection says which of this system's layers keep a package in its sandbox.
type Protection struct {
	// NoKernelSeal, NoLandlock and NoProcessSeal each give the reason why that layer is not used, or are nil.
	NoKernelSeal, NoLandlock, NoProcessSeal error
}

// SystemProtection returns what this system offers, before any self-test.
func SystemProtection() Protection {
	return Protection{NoKernelSeal: proc.CanSeal(), NoLandlock: proc.CanConfine()}
}

// KernelSeals reports whether the kernel's seal binds every process.
func (p Protection) KernelSeals() bool { return p.NoKernelSeal == nil }

// Confines reports whether the kernel limits the files that processes can use.
func (p Protection) Confines() bool { return p.KernelSeals() || p.NoLandlock == nil }

// Gaps returns a note on what is left open, or "" if the kernel seals everything.
func (p Protection) Gaps() string {
	const unsealed = "Install scripts, programs that the package starts, native addons and a compiled Pi were not sealed"
	switch {
	case !p.Confines():
		return fmt.Sprintf("Package code ran with a temporary HOME and was not confined: %v. "+
			"It was sealed from inside Pi's process, which leaves reads and /tmp open. %s.", p.NoKernelSeal, unsealed)
	case !p.KernelSeals():
		return fmt.Sprintf("Package code was confined to its files, and sealed only from inside Pi's process: %v. %s.", p.NoKernelSeal, unsealed)
	}
	return ""
}

// policy returns the limits on files of a process in the slot, or nil if nothing would enforce them.
func (s *Slot) policy(p Protection, read, write []string) *proc.Policy {
	if !p.Confines() {
		return nil
	}
	return &proc.Policy{Read: read, Write: write, Hidden: withRealHome(s.hidden)}
}
