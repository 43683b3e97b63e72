package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A call is a system call that waits for a decision. Its layout is the kernel's seccomp_notif.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number uint32
	_      uint32
	_      uint64
	args   [6]uint64
}

// A reply has the layout of the kernel's seccomp_notif_resp.
type reply struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// proceed is the decision that lets the kernel make a call.
const proceed unix.Errno = 0

// interceptCalls makes the given system calls of this thread and its descendants
// wait for a decision, and returns the descriptor on which they arrive.
func interceptCalls(numbers []uint32) (int, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return 0, errors.New("piverify does not know the system calls of " + runtime.GOARCH)
	}
	const numberOffset, archOffset = 0, 4
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}, // a 32-bit program has other numbers
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
	}
	for _, number := range numbers {
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: number, SkipFalse: 1}, bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF})
	}
	assembled, err := bpf.Assemble(append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}))
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return 0, err
	}
	filter := unix.SockFprog{Len: uint16(len(assembled)), Filter: (*unix.SockFilter)(unsafe.Pointer(&assembled[0]))}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// answerCalls decides on each call until no process is left to make one. If piverify ends first, they all fail.
func answerCalls(fd int, decide func(*call) unix.Errno) {
	defer func() { _ = unix.Close(fd) }()
	for {
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if ready[0].Revents&unix.POLLHUP != 0 || err != nil {
			return
		}
		var c call
		if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c)) != 0 {
			continue // the caller was interrupted or killed
		}
		answer := reply{id: c.id, errno: -int32(decide(&c))}
		if answer.errno == 0 {
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		for errno := unix.EINTR; errno == unix.EINTR; {
			errno = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
		}
	}
}

func ioctl(fd int, request uintptr, data unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(data))
	return errno
}

// int returns an argument whose type in C is int.
func (c *call) int(arg int) int { return int(int32(c.args[arg])) }

// file returns the path of one of the caller's entries in /proc.
func (c *call) file(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

// memory returns as much as can be read of size bytes in the caller's memory.
func (c *call) memory(address, size uint64) []byte {
	mem, err := os.Open(c.file("mem"))
	if err != nil {
		return nil
	}
	defer func() { _ = mem.Close() }()
	data := make([]byte, min(size, unix.PathMax))
	n, _ := mem.ReadAt(data, int64(address))
	return data[:n]
}

// text returns the C string that an argument points to.
func (c *call) text(arg int) (text string, readable bool) {
	data, _, readable := bytes.Cut(c.memory(c.args[arg], unix.PathMax), []byte{0})
	return string(data), readable
}
