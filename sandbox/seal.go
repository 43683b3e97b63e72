package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/piverify/piverify/internal/sys/proc"
)

// A Seal says what keeps a Home's processes from having effects outside it. It is
// empty only for a compiled Pi on a system where the kernel has no seal.
type Seal string

// The seals.
const (
	// KernelSeal binds Pi and every program that it starts.
	KernelSeal Seal = "kernel"
	// ProcessSeal works inside Pi's process. In a Sealed Home that process can start no
	// program. In another, programs and native addons run, and are not bound.
	ProcessSeal Seal = "process"
)

// ErrCannotSeal matches an error whose text is the reason why a package cannot be sealed here.
var ErrCannotSeal = errors.New("cannot seal the package")

type sealError struct{ error }

func (sealError) Is(target error) bool { return target == ErrCannotSeal }

// CannotSeal returns an error that matches ErrCannotSeal and has the reason as its text.
func CannotSeal(format string, args ...any) error { return sealError{fmt.Errorf(format, args...)} }

// sealChoice names the variable that asks for a seal.
const sealChoice = "PIVERIFY_SEAL"

// seal chooses what will enforce the seal of a Home with these installs.
func (h *Home) seal(installs []*Install) error {
	const needs = "needs the kernel's seal, which macOS and Linux 5.19 or later have"
	// The choice only adds the seal in the process: the kernel's stays beneath it.
	choice, compiled, protection := os.Getenv(sealChoice), h.Runtime.Node == "", h.Runtime.Protection
	switch {
	case choice != "" && Seal(choice) != ProcessSeal:
		return fmt.Errorf("%s is %q\n  fix: unset it, or set it to %q", sealChoice, choice, ProcessSeal)
	case protection.KernelSeals() && (choice == "" || compiled && !h.Sealed):
		h.Seal = KernelSeal
		return nil
	case compiled && h.Sealed:
		return CannotSeal("a compiled Pi %s", needs)
	case compiled:
		return nil
	case protection.NoProcessSeal != nil && h.Sealed:
		return CannotSeal("%v", protection.NoProcessSeal)
	case protection.NoProcessSeal != nil:
		// What asked for no seal of its own cannot be skipped, so there is no verdict.
		return fmt.Errorf("%w\n  fix: put an official build of Node first on PATH", protection.NoProcessSeal)
	}
	h.Seal = ProcessSeal
	if !h.Sealed {
		return nil
	}
	for _, install := range installs {
		if addon := install.findAddon(install.Dir, map[string]bool{}); addon != "" {
			return CannotSeal("%s is a native addon, which %s", addon, needs)
		}
	}
	return nil
}

// Allow lets the processes that are started from now on reach one of
// piverify's own listeners, given by a URL such as http://127.0.0.1:4000/v1.
func (h *Home) Allow(listener string) error {
	var address netip.AddrPort
	parsed, err := url.Parse(listener)
	if err == nil {
		address, err = netip.ParseAddrPort(parsed.Host)
	}
	if err != nil || !address.Addr().IsLoopback() {
		return fmt.Errorf("a sealed package cannot be allowed to reach %q, which is no loopback address with a port", listener)
	}
	h.setListeners(append(h.Listeners(), address))
	return nil
}

// Listeners returns the addresses that Allow has named.
func (h *Home) Listeners() []netip.AddrPort {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.listeners)
}

func (h *Home) setListeners(listeners []netip.AddrPort) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listeners = listeners
}

func (h *Home) reaches(address netip.AddrPort) bool {
	return slices.Contains(h.Listeners(), address) || h.grants.Reaches(address)
}

// relays decides on a loopback port that a client asks the proxy for, as the seal would on the client's own connection.
func (h *Home) relays(port uint16) bool {
	address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
	// Without the kernel's seal, nothing tells a server of the package's from another.
	return h.reaches(address) || !h.Runtime.Protection.KernelSeals() && !h.Sealed || h.family.Admits(address)
}

// The C library asks these about users and groups, and about the names of hosts.
var (
	accountSockets = []string{"/var/run/nscd", "/run/systemd/userdb", "/var/lib/sss/pipes/nss"}
	nameSockets    = []string{"/run/systemd/resolve", "/run/avahi-daemon", "/var/run/mDNSResponder"}
)

// Policy returns the limits that the kernel puts on a process in the Home.
func (h *Home) Policy() *proc.Policy {
	policy := h.slot.policy(h.Runtime.Protection, h.Read, h.Write)
	if !h.Runtime.Protection.KernelSeals() {
		return policy
	}
	seal := &proc.Seal{
		Reaches: h.reaches, Ports: h.grants.LoopbackPorts(), Outside: h.grants.LeadOutside(),
		Sockets: slices.Concat(accountSockets, h.grants.Sockets()), Moves: h.moves(), Family: &h.family,
	}
	for _, address := range h.Listeners() {
		seal.Ports = append(seal.Ports, strconv.Itoa(int(address.Port())))
	}
	if seal.Outside {
		seal.Sockets = append(seal.Sockets, nameSockets...)
	}
	policy.Seal = seal
	return policy
}

func (h *Home) moves() proc.Moves { return h.slot.moves(h.root, h.Read, h.Write, h.grants.Sockets()) }

// SealsInProcess reports whether Node is to load the seal in Pi's process. Above Seatbelt that
// adds what Linux's seal has of itself: a list of the refusals, and a /tmp of the sandbox's own.
func (h *Home) SealsInProcess() bool {
	return h.Seal == ProcessSeal || h.Seal == KernelSeal && !proc.Supervises && h.Runtime.Node != ""
}

// ProcessLimits returns what the seal in Pi's process is to enforce, as a value for JSON. The probe's seal_base.ts describes it.
func (h *Home) ProcessLimits() any {
	moves, open := h.moves(), []string{}
	if !h.Sealed && !h.Runtime.Protection.Confines() {
		// The package's programs and addons would miss a folder that had been moved for Node alone.
		moves.Folders, open = nil, append(open, sharedFolders...)
	}
	listeners := []string{}
	for _, address := range h.Listeners() {
		listeners = append(listeners, address.Addr().String()+":"+strconv.Itoa(int(address.Port())))
	}
	return map[string]any{
		"strict": h.Sealed && h.Seal == ProcessSeal, "write": h.Write, "open": open, "moves": moves, "log": h.refusalLog(),
		"listeners": listeners, "ports": h.grants.LoopbackPorts(), "sockets": h.grants.Sockets(), "outside": h.grants.LeadOutside(),
	}
}
