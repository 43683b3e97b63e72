package proc

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"iter"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// decideSocket allows TCP, Unix sockets, and the netlink socket through which a program lists the network's interfaces.
func decideSocket(c *call) unix.Errno {
	family, kind, protocol := c.int(0), c.int(1)&^(unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK), c.int(2)
	tcp := (family == unix.AF_INET || family == unix.AF_INET6) && kind == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	if tcp || family == unix.AF_UNIX || family == unix.AF_NETLINK && protocol == unix.NETLINK_ROUTE {
		return proceed
	}
	return unix.EACCES
}

func (s *supervisor) noteListener(c *call) unix.Errno {
	if socket, err := os.Readlink(c.file("fd/" + strconv.Itoa(c.int(0)))); err == nil {
		s.sockets[strings.Trim(socket, "socket:[]")] = true
	}
	return proceed
}

func (s *supervisor) decideMessage(c *call) unix.Errno {
	const size = 12 // a message's header starts with an address and its length
	header := c.memory(c.args[1], size)
	if len(header) < size {
		return unix.EACCES
	}
	return s.reach(c, binary.NativeEndian.Uint64(header), uint64(binary.NativeEndian.Uint32(header[8:])))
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
	allowed := false
	switch family, data := binary.NativeEndian.Uint16(address), address[2:]; {
	case family == unix.AF_NETLINK:
		allowed = true
	case family == unix.AF_INET && len(address) >= unix.SizeofSockaddrInet4:
		allowed = s.allowsTCP(netip.AddrFrom4([4]byte(data[2:])), binary.BigEndian.Uint16(data))
	case family == unix.AF_INET6 && len(address) >= unix.SizeofSockaddrInet6:
		allowed = s.allowsTCP(netip.AddrFrom16([16]byte(data[6:])).Unmap(), binary.BigEndian.Uint16(data))
	case family == unix.AF_UNIX && data[0] == 0:
		allowed = s.allOwn(abstractListeners(strings.ReplaceAll(string(data), "\x00", "@")))
	case family == unix.AF_UNIX:
		name, _, _ := strings.Cut(string(data), "\x00")
		path, errno := c.resolve(unix.AT_FDCWD, name, true)
		if errno != 0 {
			return errno
		}
		allowed = s.canWrite(path)
	}
	if !allowed {
		return unix.ECONNREFUSED
	}
	return proceed
}

func (s *supervisor) allowsTCP(host netip.Addr, port uint16) bool {
	return slices.Contains(s.listeners, netip.AddrPortFrom(host, port)) ||
		(host.IsLoopback() || host.IsUnspecified()) && s.allOwn(tcpListeners(port))
}

// allOwn reports whether there are listening sockets, and sealed processes opened them all.
func (s *supervisor) allOwn(inodes []string) bool {
	return len(inodes) > 0 && !slices.ContainsFunc(inodes, func(inode string) bool { return !s.sockets[inode] })
}

// tcpListeners returns the inodes of the sockets that listen on a port, at any address.
func tcpListeners(port uint16) (inodes []string) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	for _, table := range []string{"tcp", "tcp6"} {
		for row := range socketTable(table) {
			if len(row) <= inode || row[state] != listening {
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
