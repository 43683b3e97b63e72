package proc

import (
	"bytes"
	"maps"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// A supervisor decides on the system calls of one sealed child and its descendants.
// A program that changed an argument after the decision would get past it; none does so by accident.
type supervisor struct {
	rules     map[uint32]func(*call) unix.Errno
	listeners []netip.AddrPort
	writable  []string
	// mark is the environment entry of the sealed processes.
	mark string
	// sockets has the inodes of the sockets on which those processes have listened.
	sockets map[string]bool
}

func newSupervisor(policy *Policy, mark string, signals bool) *supervisor {
	s := &supervisor{listeners: slices.Clone(policy.Seal.Listeners), mark: mark, sockets: map[string]bool{}}
	for _, path := range policy.Write {
		s.writable = append(s.writable, fsx.Real(path))
	}
	absent := func(*call) unix.Errno { return unix.ENOSYS }
	s.rules = map[uint32]func(*call) unix.Errno{
		unix.SYS_SOCKET:  decideSocket,
		unix.SYS_LISTEN:  s.noteListener,
		unix.SYS_CONNECT: func(c *call) unix.Errno { return s.reach(c, c.args[1], c.args[2]) },
		unix.SYS_SENDTO:  func(c *call) unix.Errno { return s.reach(c, c.args[4], c.args[5]) },
		unix.SYS_SENDMSG: s.decideMessage,
		// These would get past the rules above. Programs have a fallback for kernels that lack them.
		unix.SYS_SENDMMSG:       absent,
		unix.SYS_IO_URING_SETUP: absent,
	}
	for number, target := range attributeCalls {
		s.rules[number] = func(c *call) unix.Errno { return s.changeAttributes(c, target) }
	}
	if signals {
		s.rules[unix.SYS_KILL], s.rules[unix.SYS_RT_SIGQUEUEINFO], s.rules[unix.SYS_PIDFD_SEND_SIGNAL] = s.decideSignal, s.decideSignal, absent
	}
	return s
}

func (s *supervisor) numbers() []uint32 { return slices.Collect(maps.Keys(s.rules)) }

func (s *supervisor) decide(c *call) unix.Errno { return s.rules[c.number](c) }

// decideSignal stands in for Landlock before Linux 6.12.
func (s *supervisor) decideSignal(c *call) unix.Errno {
	targets := []int{c.int(0)}
	switch id := c.int(0); {
	case id == 0: // the caller's own group
		return proceed
	case id == -1:
		return unix.EPERM
	case id < 0:
		targets = processes(func(pid int) bool { group, _ := unix.Getpgid(pid); return group == -id })
	}
	if !slices.ContainsFunc(targets, func(pid int) bool { return len(procFile(pid, "stat")) > 0 }) {
		return unix.ESRCH
	}
	// A group lies within one session, so one of its members speaks for all.
	session, _ := unix.Getsid(int(c.thread))
	if !slices.ContainsFunc(targets, func(pid int) bool { return s.isSealed(pid, session) }) {
		return unix.EPERM
	}
	return proceed
}

// isSealed reports whether a process, or an ancestor of it, has the mark or is in a sealed process's session.
func (s *supervisor) isSealed(pid, sealedSession int) bool {
	for ; pid > 1; pid = parent(pid) {
		session, err := unix.Getsid(pid)
		if err == nil && session == sealedSession || bytes.Contains(procFile(pid, "environ"), []byte(s.mark+"\x00")) {
			return true
		}
	}
	return false
}
