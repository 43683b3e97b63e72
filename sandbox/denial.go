package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/fake/netguard"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// A DenialKind says what a process was kept from doing.
type DenialKind string

// The kinds of Denial, each with what its Target is.
const (
	DeniedRead    DenialKind = "read"              // a real path
	DeniedWrite   DenialKind = proc.RefusedWrite   // a real path; a change of mode, owner or times counts too
	DeniedConnect DenialKind = proc.RefusedConnect // ADDRESS:PORT, or the path of a Unix socket
	DeniedLookup  DenialKind = "lookup"            // the host's name, where that is known
	DeniedSignal  DenialKind = proc.RefusedSignal  // a process id, or a group's with a minus
	DeniedRun     DenialKind = "run"               // a program or addon, which only a Sealed Home's ProcessSeal stops
)

// A Denial is something that the sandbox refused.
type Denial struct {
	Kind   DenialKind
	Target string
	// Grant is the YAML that would allow it. It is empty if none would, as in a Sealed Home.
	Grant string
	// NoListener says that nothing on this machine listens at the Target, so the connection
	// would have failed with no seal too. Only the kernel's seal can tell.
	NoListener bool
	// InCheckout says that the Target lies in the author's checkout, which no user has.
	InCheckout bool
}

// refusalLog is where the seal in Pi's process lists what it refuses. It lies beside the Home, so that no checkpoint has it.
func (h *Home) refusalLog() string { return h.root + ".refused" }

// Denials returns what the seal has refused since the last call, in order and once each. It
// leaves out the hosts that Refused returns, and the files that Landlock refused, of which Denies tells.
func (h *Home) Denials() (denials []Denial) {
	h.readLog(false)
	for _, refusal := range h.family.Refusals() {
		if denial := h.withoutUselessGrant(h.slot.denial(refusal)); !slices.Contains(denials, denial) {
			denials = append(denials, denial)
		}
	}
	return denials
}

// readLog notes the refusals that the refusalLog has gained. After the last time, that file may be the next Home's.
func (h *Home) readLog(last bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.log == nil {
		return
	}
	const limit = 1 << 20
	// Each line is written in one call, so none is read in part.
	data, _ := io.ReadAll(io.LimitReader(h.log, limit))
	for line := range bytes.Lines(data) {
		var refusal proc.Refusal
		if json.Unmarshal(line, &refusal) == nil {
			h.family.Note(refusal)
		}
	}
	if last {
		_, h.log = h.log.Close(), nil
	}
}

func (h *Home) withoutUselessGrant(denial Denial) Denial {
	if h.Sealed {
		denial.Grant = ""
	}
	return denial
}

func (s *Slot) denial(refusal proc.Refusal) Denial {
	denial := Denial{Kind: DenialKind(refusal.Kind), Target: refusal.Target, NoListener: refusal.Absent}
	address, err := netip.ParseAddrPort(refusal.Target)
	switch {
	case denial.Kind == DeniedWrite:
		denial.InCheckout = s.inCheckout(denial.Target)
	case denial.Kind == DeniedLookup:
		denial.Grant = grant("network", denial.Target)
	case denial.Kind != DeniedConnect:
	case address.Port() == netguard.NamePort || slices.Contains(nameSockets, filepath.Dir(denial.Target)):
		denial = Denial{Kind: DeniedLookup, Grant: "sandbox: {network: true}"}
	case filepath.IsAbs(denial.Target):
		denial.Grant = grant("network", netguard.SocketPrefix+denial.Target)
	case err != nil: // an abstract socket
	case address.Addr().IsLoopback() || address.Addr().IsUnspecified():
		denial.Grant = grant("network", "localhost:"+strconv.Itoa(int(address.Port())))
	default:
		denial.Grant = grant("network", denial.Target)
	}
	return denial
}

func grant(key, value string) string { return fmt.Sprintf("sandbox: {%s: [%q]}", key, value) }

// DeniedCall describes a connection or a signal that failed with EPERM, which is all that Seatbelt tells of a refusal.
func (h *Home) DeniedCall(kind DenialKind, target string) (Denial, bool) {
	denied := h.Runtime.Protection.KernelSeals() && !proc.Supervises
	return h.withoutUselessGrant(h.slot.denial(proc.Refusal{Kind: string(kind), Target: target})), denied
}

// Denies reports whether the sandbox is why reading or writing a path failed with EACCES or EPERM.
// A relative path is taken to start in the project.
func (h *Home) Denies(path string, write bool) (Denial, bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(h.Project, path)
	}
	if place, moved := h.moves().Place(filepath.Clean(path)); moved {
		path = place
	}
	path = fsx.Real(path)
	existing := path
	for !fsx.Exists(existing) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}

	denial := Denial{Kind: DeniedRead, Target: path, InCheckout: h.slot.inCheckout(path)}
	allowed, enforced := slices.Concat(h.Read, h.Write), h.Runtime.Protection.Confines()
	if write {
		denial.Kind, allowed, enforced = DeniedWrite, h.Write, enforced || h.SealsInProcess()
	} else if !denial.InCheckout {
		denial.Grant = grant("read", withTilde(path))
	}
	isAllowed := slices.ContainsFunc(allowed, func(tree string) bool { return tree != "" && fsx.Within(fsx.Real(tree), path) })
	if !enforced || isAllowed || !denial.InCheckout && !usersMay(existing, write) {
		return Denial{}, false
	}
	return h.withoutUselessGrant(denial), true
}

// usersMay reports whether an ordinary user could use a path with no sandbox. Root could use any, so
// for root it goes by the modes of the system's folders, which keeps the answer the same in a container.
func usersMay(path string, write bool) bool {
	info, err := os.Stat(path)
	if err != nil || !mayAccess(path, write) {
		return false
	}
	forOthers := fs.FileMode(0o004)
	if write {
		forOthers = 0o002
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	isSystems := inSystem(path) || slices.Contains([]string{"", "var", "run", "dev"}, top)
	return os.Getuid() != 0 || !isSystems || info.Mode()&forOthers != 0
}

// inCheckout goes by the hidden folders. The hidden files are those with a login.
func (s *Slot) inCheckout(path string) bool {
	return slices.ContainsFunc(s.options.Hide, func(hidden string) bool {
		info, err := os.Stat(hidden)
		return err == nil && info.IsDir() && fsx.Within(hidden, path)
	})
}

func withTilde(path string) string {
	if rest, inHome := strings.CutPrefix(path, realHome()+string(filepath.Separator)); inHome && realHome() != "" {
		return "~/" + filepath.ToSlash(rest)
	}
	return path
}
