package proc

import (
	"bytes"
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// KillMarked kills every process whose environment has the entry mark, which must be unique
// to processes that piverify started. macOS hides the environment of its own programs.
func KillMarked(mark string) {
	for _, process := range processes() {
		pid := int(process.Proc.P_pid)
		if given, _ := unix.SysctlRaw("kern.procargs2", pid); pid != os.Getpid() && bytes.Contains(given, []byte(mark+"\x00")) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func processes() []unix.KinfoProc {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	return all
}

// followForks keeps track of a child's descendants, which may leave its group and lose their parents.
// A fork whose parent ends at once can be missed, and is left to KillMarked.
func followForks(leader int) (killAll func()) {
	queue, err := unix.Kqueue()
	if err != nil {
		return func() {}
	}
	alive, done := map[int]bool{}, make(chan struct{})
	follow := func(pid int) {
		change := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: unix.NOTE_FORK | unix.NOTE_EXIT}
		if _, err := unix.Kevent(queue, []unix.Kevent_t{change}, nil, nil); err == nil {
			alive[pid] = true
		}
	}
	go func() {
		defer close(done)
		events := make([]unix.Kevent_t, 64)
		for follow(leader); alive[leader]; {
			followChildren(alive, follow)
			n, err := unix.Kevent(queue, nil, events, nil)
			if err != nil && !errors.Is(err, unix.EINTR) {
				return
			}
			for _, event := range events[:max(n, 0)] {
				if event.Fflags&unix.NOTE_EXIT != 0 {
					delete(alive, int(event.Ident))
				}
			}
		}
	}()
	return func() {
		<-done
		followChildren(alive, follow)
		for pid := range alive {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		_ = unix.Close(queue)
	}
}

// followChildren follows what the living have started, since an event does not name the new process.
func followChildren(alive map[int]bool, follow func(pid int)) {
	all := processes()
	for known := 0; known != len(alive); {
		known = len(alive)
		for _, process := range all {
			if pid := int(process.Proc.P_pid); alive[int(process.Eproc.Ppid)] && !alive[pid] {
				follow(pid)
			}
		}
	}
}
