package proc

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Landlock can confine signals too, but only to the descendants of one child, and without saying what it refused.

// signalIn decides on a call that has its target first, and the signal in the given argument.
func (s *supervisor) signalIn(arg int) func(*call) unix.Errno {
	return func(c *call) unix.Errno { return s.decideSignal(c, c.int(0), c.int(arg)) }
}

func (s *supervisor) signalByDescriptor(c *call) unix.Errno {
	pid, err := strconv.Atoi(procField(int(c.thread), "fdinfo/"+strconv.Itoa(c.int(0)), "Pid"))
	switch {
	case err != nil:
		return unix.EBADF
	case pid <= 0:
		return unix.ESRCH
	}
	return s.decideSignal(c, pid, c.int(1))
}

func (s *supervisor) decideSignal(c *call, id, signal int) unix.Errno {
	if id == 0 || signal == 0 { // the caller's own group, or only a question whether the target exists
		return proceed
	}
	refusal, targets := Refusal{Kind: RefusedSignal, Target: strconv.Itoa(id)}, []int{id}
	if id == -1 {
		return s.refuse(refusal, unix.EPERM)
	} else if id < 0 {
		targets = processes(func(pid int) bool { group, _ := unix.Getpgid(pid); return group == -id })
	}
	switch {
	// A group lies within one session, so one of its members speaks for all.
	case slices.ContainsFunc(targets, func(pid int) bool { return s.isSealed(c, pid) }):
		return proceed
	case !slices.ContainsFunc(targets, func(pid int) bool { return statField(pid, stateField) != "" }):
		return unix.ESRCH
	}
	return s.refuse(refusal, unix.EPERM)
}

// restartAfterHandler adds SA_RESTART to a handler of SIGCHLD. A signal interrupts a call that waits for the supervisor,
// even one such as stat, which no program expects. Without the flag, dash then takes a file for absent.
func restartAfterHandler(c *call) unix.Errno {
	const flagsOffset, size, saRestart = 8, 8, 0x10000000
	if flags := c.memory(c.args[1]+flagsOffset, size); len(flags) == size {
		c.write(c.args[1]+flagsOffset, binary.NativeEndian.AppendUint64(nil, binary.NativeEndian.Uint64(flags)|saRestart))
	}
	return proceed
}

func (s *supervisor) noteSession(c *call) unix.Errno {
	if pid, err := strconv.Atoi(procField(int(c.thread), "status", "Tgid")); err == nil {
		s.Family.addSession(pid)
	}
	return proceed
}

func (f *Family) addSession(leader int) { f.sessions.Store(leader, statField(leader, startField)) }

// hasSession is false for a later session that has got the id of one of the Family's.
func (f *Family) hasSession(id int) bool {
	started, known := f.sessions.Load(id)
	return known && slices.Contains([]any{started, ""}, any(statField(id, startField)))
}

// isSealed reports whether a process, or an ancestor of it, is in the caller's session or in another of the Family's.
func (s *supervisor) isSealed(c *call, pid int) bool {
	callers, _ := unix.Getsid(int(c.thread))
	for ; pid > 1; pid = parent(pid) {
		if session, err := unix.Getsid(pid); err == nil && (session == callers || s.Family.hasSession(session)) {
			return true
		}
	}
	return false
}

// procField returns the value in a line NAME: VALUE of one of a process's files.
func procField(pid int, file, name string) string {
	_, rest, _ := strings.Cut(string(procFile(pid, file)), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}
