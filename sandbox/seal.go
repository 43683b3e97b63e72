package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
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

// seal chooses what will enforce the seal of a new Home.
func (h *Home) seal() error {
	// Other terminals of the user's are there.
	h.Write = slices.DeleteFunc(h.Write, func(path string) bool { return path == "/dev/pts" })
	if err := proc.CanSeal(); err != nil {
		return sealError{err}
	}
	h.Seal = KernelSeal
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

// Policy returns the limits of a process in the Home.
func (h *Home) Policy() *proc.Policy {
	policy := &proc.Policy{Read: h.Read, Write: h.Write}
	if h.Seal == KernelSeal {
		policy.Seal = &proc.Seal{Listeners: slices.Clone(h.listeners)}
	}
	return policy
}
