package proc

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// sweeps bounds the chase after a process that forks while it is being killed.
const sweeps = 20

// KillMarked kills every process whose environment has the entry mark, which
// must be unique to processes that piverify started.
func KillMarked(mark string) {
	entry := []byte(mark + "\x00")
	killWhile(func(pid int) bool { return bytes.Contains(procFile(pid, "environ"), entry) }, func(int) {})
}

// followForks follows nothing here, where KillMarked and AdoptOrphans find every descendant.
func followForks(int) (killAll func()) { return func() {} }

// AdoptOrphans makes this process the parent of descendants that lose theirs,
// which catches those that also cleared their environment, and reaps each as it
// ends. Call killAll when no child is meant to be running any more.
func AdoptOrphans() (killAll func()) {
	// Children inherited through exec, such as a shell's `> >(tee log)`, are not ours to end.
	inherited := map[int]bool{}
	for _, pid := range processes(isChild) {
		inherited[pid] = true
	}
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	session, _ := unix.Getsid(0)
	isOurs := func(pid int) bool {
		// Everything that Start started has left our session.
		sid, _ := unix.Getsid(pid)
		return sid != session && !inherited[pid] && isChild(pid)
	}
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			reapOrphans(processes(isOurs))
		}
	}()
	return func() {
		signal.Stop(ended)
		close(ended)
		killWhile(isOurs, func(pid int) { _, _ = syscall.Wait4(pid, nil, 0, nil) })
	}
}

// reapOrphans collects those of the children that have ended and that nobody waits for. A zombie would still answer `kill -0`.
func reapOrphans(children []int) {
	starting.Lock()
	defer starting.Unlock()
	for _, pid := range children {
		// A wait for one that still runs could take a stop that the seal is waiting for.
		if _, has := awaited.Load(pid); !has && statField(pid, stateField) == "Z" {
			_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
		}
	}
}

func killWhile(matches func(pid int) bool, killed func(pid int)) {
	for range sweeps {
		found := processes(matches)
		if len(found) == 0 {
			return
		}
		for _, pid := range found {
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed(pid)
			}
		}
	}
}

func processes(matches func(pid int) bool) []int {
	entries, _ := os.ReadDir("/proc")
	var found []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != os.Getpid() && matches(pid) {
			found = append(found, pid)
		}
	}
	return found
}

func isChild(pid int) bool { return parent(pid) == os.Getpid() }

// parent is 0 for a process that has gone.
func parent(pid int) int {
	id, _ := strconv.Atoi(statField(pid, parentField))
	return id
}

// The fields of a process's stat file, counted from the one after the command's name, which may hold anything.
const stateField, parentField, startField = 0, 1, 19

// statField is empty for a process that has gone.
func statField(pid, field int) string {
	stat := procFile(pid, "stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= field {
		return ""
	}
	return string(fields[field])
}

// awaitExit returns once a child has ended. Unlike a wait, it leaves the child's stops to the seal, which traces it at times.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return // a kernel this old has no seal
	}
	defer func() { _ = unix.Close(fd) }()
	awaitInput(fd)
}

// awaitInput waits until a descriptor can be read, and reports false if it never will be.
func awaitInput(fd int) bool {
	ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(ready, -1); !errors.Is(err, unix.EINTR) {
			return err == nil && ready[0].Revents&unix.POLLHUP == 0
		}
	}
}

// procFile is empty for a process that has gone or is another user's.
func procFile(pid int, name string) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return data
}
