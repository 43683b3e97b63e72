package proc

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"iter"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// decideSocket allows TCP, UDP, Unix sockets, and the netlink socket through which a program lists the network's interfaces.
func decideSocket(c *call) unix.Errno {
	family, kind, protocol := c.int(0), c.int(1)&^(unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK), c.int(2)
	tcp := kind == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	udp := kind == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	internet := family == unix.AF_INET || family == unix.AF_INET6
	if internet && (tcp || udp) || family == unix.AF_UNIX || family == unix.AF_NETLINK && protocol == unix.NETLINK_ROUTE {
		return proceed
	}
	return unix.EACCES
}

func (s *supervisor) noteListener(c *call) unix.Errno {
	if socket, err := os.Readlink(c.descriptor(0)); err == nil {
		s.Family.sockets.Store(strings.Trim(socket, "socket:[]"), true)
	}
	return proceed
}

// decideMessages decides on a list of messages, whose headers each start with an address and its length.
func (s *supervisor) decideMessages(c *call, count int) unix.Errno {
	const start, stride = 12, 64
	for n := range uint64(min(count, 1024)) { // the kernel sends no more at once
		header := c.memory(c.args[1]+n*stride, start)
		if len(header) < start {
			return unix.EACCES
		}
		if errno := s.reach(c, binary.NativeEndian.Uint64(header), uint64(binary.NativeEndian.Uint32(header[8:]))); errno != proceed {
			return errno
		}
	}
	return proceed
}

// reach decides on a connection or a message to a socket address in the caller's memory.
// A refusal looks like a server that is not running, which users' machines have too.
func (s *supervisor) reach(c *call, pointer, size uint64) unix.Errno {
	if pointer == 0 {
		return proceed // to the peer that the socket already has
	}
	address := c.memory(pointer, uint64(uint32(size)))
	if len(address) <= 2 {
		return unix.EACCES
	}
	switch family, data := binary.NativeEndian.Uint16(address), address[2:]; {
	case family == unix.AF_NETLINK || family == unix.AF_UNSPEC && c.number == unix.SYS_CONNECT: // the second disconnects
		return proceed
	case family == unix.AF_INET && len(address) >= unix.SizeofSockaddrInet4:
		return s.reachPort(c, netip.AddrFrom4([4]byte(data[2:])), binary.BigEndian.Uint16(data))
	case family == unix.AF_INET6 && len(address) >= unix.SizeofSockaddrInet6:
		return s.reachPort(c, netip.AddrFrom16([16]byte(data[6:])).Unmap(), binary.BigEndian.Uint16(data))
	case family == unix.AF_UNIX && data[0] == 0:
		name := strings.ReplaceAll(string(data), "\x00", "@")
		listeners := abstractListeners(name)
		if s.Family.allOwn(listeners) {
			return proceed
		}
		return s.refuse(Refusal{Kind: RefusedConnect, Target: strings.TrimRight(name, "@"), Absent: len(listeners) == 0}, unix.ECONNREFUSED)
	case family == unix.AF_UNIX:
		name, _, _ := strings.Cut(string(data), "\x00")
		return s.reachSocket(c, name)
	}
	return unix.ECONNREFUSED
}

func (s *supervisor) reachSocket(c *call, name string) unix.Errno {
	path, errno := c.resolve(unix.AT_FDCWD, name, true)
	if errno != 0 || s.canWrite(path) || slices.ContainsFunc(s.Sockets, func(tree string) bool { return fsx.Within(fsx.Real(tree), path) }) {
		return errno
	}
	return s.refuse(Refusal{Kind: RefusedConnect, Target: path}, unix.ECONNREFUSED)
}

func (s *supervisor) reachPort(c *call, host netip.Addr, port uint16) unix.Errno {
	address := netip.AddrPortFrom(host, port)
	// Nothing listens on port 0. The C library connects there to sort a name's addresses.
	if port == 0 || s.Reaches(address) || s.Family.admits(c.protocol(), address) {
		return proceed
	}
	return unix.ECONNREFUSED
}

// Admits reports whether a TCP listener is the Family's own, and otherwise notes a refusal.
func (f *Family) Admits(address netip.AddrPort) bool { return f.admits("tcp", address) }

func (f *Family) admits(protocol string, address netip.AddrPort) bool {
	refusal := Refusal{Kind: RefusedConnect, Target: address.String()}
	if IsLocal(address.Addr()) {
		listeners := portListeners(protocol, address.Port())
		if f.allOwn(listeners) {
			return true
		}
		refusal.Absent = len(listeners) == 0
	}
	f.Note(refusal)
	return false
}

// protocol says whether the socket in the first argument is for tcp or for udp.
func (c *call) protocol() string {
	name := make([]byte, 32)
	if _, err := unix.Getxattr(c.descriptor(0), "system.sockprotoname", name); err == nil && strings.HasPrefix(string(name), "UDP") {
		return "udp"
	}
	return "tcp"
}

// allOwn reports whether there are listening sockets, and sealed processes opened them all.
func (f *Family) allOwn(inodes []string) bool {
	return len(inodes) > 0 && !slices.ContainsFunc(inodes, func(inode string) bool {
		_, own := f.sockets.Load(inode)
		return !own
	})
}

// portListeners returns the inodes of the sockets that listen on a port, at any address.
func portListeners(protocol string, port uint16) (inodes []string) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	for _, table := range []string{protocol, protocol + "6"} {
		for row := range socketTable(table) {
			if len(row) <= inode || protocol == "tcp" && row[state] != listening {
				break // listeners come first
			}
			if strings.HasSuffix(row[local], fmt.Sprintf(":%04X", port)) {
				inodes = append(inodes, row[inode])
			}
		}
	}
	return inodes
}

// abstractListeners returns the inodes of the sockets that wait under an abstract name, written with @ for NUL.
func abstractListeners(name string) (inodes []string) {
	const state, inode, path, unconnected = 5, 6, 7, "01"
	for row := range socketTable("unix") {
		if len(row) > path && row[state] == unconnected && strings.Join(row[path:], " ") == name {
			inodes = append(inodes, row[inode])
		}
	}
	return inodes
}

// socketTable yields the fields of each row of one of the kernel's tables of sockets.
func socketTable(name string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		file, err := os.Open("/proc/net/" + name)
		if err != nil {
			return
		}
		defer func() { _ = file.Close() }()
		rows := bufio.NewScanner(file)
		rows.Scan() // the heading
		for rows.Scan() {
			if !yield(strings.Fields(rows.Text())) {
				return
			}
		}
	}
}
