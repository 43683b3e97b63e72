package proc

import (
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
)

// A Seal tightens a Policy. The child and its descendants can reach only what it allows and the listeners
// of their Family, and can signal only that Family. Where CanSeal gives a reason, a child with a Seal does not start.
// Moves and the Family's listeners need a seal that Supervises.
type Seal struct {
	// Reaches reports whether a TCP or UDP address may be reached.
	Reaches func(netip.AddrPort) bool
	// Ports and Outside say that for Seatbelt, which takes a fixed list: the ports on this
	// machine, with "" for all, and whether other machines are open.
	Ports   []string
	Outside bool
	// Sockets lists the Unix sockets, or folders of them, that may be reached.
	Sockets []string
	Moves   Moves
	Family  *Family
}

// Moves give sealed processes their own copies of folders that everyone shares, such as /tmp.
type Moves struct {
	// Folders maps each shared folder to the one that takes its place.
	Folders map[string]string `json:"folders"`
	// Except lists the entries of the shared folders that stay where they are.
	Except []string `json:"except"`
}

// Place returns where a clean, absolute path really lies, if that is elsewhere.
func (m Moves) Place(file string) (string, bool) {
	for shared, own := range m.Folders {
		if rest, found := strings.CutPrefix(file, shared); found && (rest == "" || rest[0] == '/') {
			entry, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
			return own + rest, !slices.Contains(m.Except, path.Join(shared, entry))
		}
	}
	return "", false
}

// IsLocal reports whether an address is one of this machine's.
func IsLocal(host netip.Addr) bool {
	if host.IsLoopback() || host.IsUnspecified() {
		return true
	}
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(address net.Addr) bool {
		network, isIP := address.(*net.IPNet)
		return isIP && network.IP.Equal(host.AsSlice())
	})
}

// A Family is the sealed processes that may reach and signal each other. Its zero value is ready for use.
type Family struct {
	// sessions maps the id of each of their sessions to the time at which its leader started.
	sessions sync.Map
	// sockets has the inode of each socket that they have bound or listened on.
	sockets sync.Map

	mu       sync.Mutex
	refusals []Refusal
}

// A Refusal is a system call that a Seal made fail. Those that a Policy's lists of files stop are not among them.
type Refusal struct {
	// Kind is write, connect or signal.
	Kind string `json:"kind"`
	// Target is a path, an address with its port, @ and the name of an abstract socket, or a process id.
	Target string `json:"target"`
	// Absent says that nothing on this machine listens at the Target.
	Absent bool `json:"absent"`
}

// The kinds of Refusal.
const (
	RefusedWrite   = "write"
	RefusedConnect = "connect"
	RefusedSignal  = "signal"
)

// maxRefusals bounds the refusals that are remembered.
const maxRefusals = 100

// Note remembers a refusal, once.
func (f *Family) Note(refusal Refusal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.refusals) < maxRefusals && !slices.Contains(f.refusals, refusal) {
		f.refusals = append(f.refusals, refusal)
	}
}

// Refusals returns the refusals since the last call, in order.
func (f *Family) Refusals() []Refusal {
	f.mu.Lock()
	defer f.mu.Unlock()
	refusals := f.refusals
	f.refusals = nil
	return refusals
}
