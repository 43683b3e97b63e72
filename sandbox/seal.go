package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/sys/proc"
)

// A Seal says what keeps a Home's processes from having effects outside it. It is empty for a Home that is not sealed.
type Seal string

// The seals.
const (
	// KernelSeal binds Pi and every program that it starts.
	KernelSeal Seal = "kernel"
	// ProcessSeal works inside Pi's process, which can then start no program.
	ProcessSeal Seal = "process"
)

// ErrCannotSeal matches an error whose text is the reason why a package cannot be sealed here.
var ErrCannotSeal = errors.New("cannot seal the package")

type sealError struct{ error }

func (sealError) Is(target error) bool { return target == ErrCannotSeal }

// CannotSeal returns an error that matches ErrCannotSeal and has the reason as its text.
func CannotSeal(format string, args ...any) error { return sealError{fmt.Errorf(format, args...)} }

// seal chooses what will enforce the seal of a new Home.
func (h *Home) seal(installs []*Install) error {
	// Other terminals of the user's are there.
	h.Write = slices.DeleteFunc(h.Write, func(path string) bool { return path == "/dev/pts" })
	h.Seal, h.kernelSeals = ProcessSeal, proc.CanSeal() == nil
	// The choice only adds the seal in the process: the kernel's stays beneath it.
	switch choice := os.Getenv("PIVERIFY_SEAL"); {
	case choice != "" && Seal(choice) != ProcessSeal:
		return fmt.Errorf("PIVERIFY_SEAL is %q\n  fix: unset it, or set it to %q", choice, ProcessSeal)
	case choice == "" && h.kernelSeals:
		h.Seal = KernelSeal
	case h.Runtime.Node == "":
		return CannotSeal("a compiled Pi needs the kernel's seal (Linux 5.19 or later, with Landlock and seccomp)")
	default:
		for _, install := range installs {
			if addon := install.findAddon(install.Dir, map[string]bool{}); addon != "" {
				return CannotSeal("%s is a native addon, which needs the kernel's seal (Linux 5.19 or later, with Landlock and seccomp)", addon)
			}
		}
	}
	return h.Allow(h.proxy.URL)
}

// Allow lets the sealed processes that are started from now on reach one of
// piverify's own listeners, given by a URL such as http://127.0.0.1:4000/v1.
func (h *Home) Allow(listener string) error {
	if h.Seal == "" {
		return nil
	}
	var address netip.AddrPort
	parsed, err := url.Parse(listener)
	if err == nil {
		address, err = netip.ParseAddrPort(parsed.Host)
	}
	if err != nil || !address.Addr().IsLoopback() {
		return fmt.Errorf("a sealed package cannot be allowed to reach %q, which is no loopback address with a port", listener)
	}
	h.listeners = append(h.listeners, address)
	return nil
}

// Listeners returns the addresses that Allow has named.
func (h *Home) Listeners() []netip.AddrPort { return slices.Clone(h.listeners) }

// Policy returns the limits that the kernel puts on a process in the Home.
func (h *Home) Policy() *proc.Policy {
	policy := &proc.Policy{Read: h.Read, Write: h.Write}
	if h.kernelSeals {
		policy.Seal = &proc.Seal{Listeners: h.Listeners()}
	}
	return policy
}
