package proc

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A notice has the layout of the kernel's seccomp_notif.
type notice struct {
	id     uint64
	thread uint32
	_      uint32
	number uint32
	_      uint32
	site   uint64
	args   [6]uint64
}

// A call is a system call that waits for its answer.
type call struct {
	notice
	// answer makes the call fail, or with proceed lets the kernel make it. It must be called once.
	answer func(unix.Errno)
}

// A rule says how the calls with one number are treated.
type rule struct {
	// decide is nil for a call that is intercepted only for its paths.
	decide func(*call) unix.Errno
	// exempt is empty, or lets some of the calls pass unseen.
	exempt []bpf.Instruction
}

// The offsets in the kernel's seccomp_data.
const numberOffset, archOffset, siteOffset, argsOffset = 0, 4, 8, 16

var pass = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}

// whenArg exempts the calls in which the low half of an argument meets a test.
func whenArg(arg uint32, test bpf.JumpTest, value uint32) []bpf.Instruction {
	return []bpf.Instruction{bpf.LoadAbsolute{Off: argsOffset + 8*arg, Size: 4}, bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, pass}
}

// whenFrom exempts the calls that are made by an instruction at an address, or within reach of it.
func whenFrom(site, reach uint64) []bpf.Instruction {
	low := site & math.MaxUint32
	return []bpf.Instruction{
		bpf.LoadAbsolute{Off: siteOffset + 4, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(site >> 32), SkipFalse: 4},
		bpf.LoadAbsolute{Off: siteOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: uint32(low - min(low, reach)), SkipFalse: 2},
		bpf.JumpIf{Cond: bpf.JumpLessOrEqual, Val: uint32(min(low+reach, math.MaxUint32)), SkipFalse: 1},
		pass,
	}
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
func interceptCalls(rules map[uint32]rule) (int, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return 0, errors.New("piverify does not know the system calls of " + runtime.GOARCH)
	}
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}, // a 32-bit program has other numbers
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
	}
	for number, rule := range rules {
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: number, SkipFalse: uint8(len(rule.exempt) + 1)})
		program = append(append(program, rule.exempt...), bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF})
	}
	assembled, err := bpf.Assemble(append(program, pass))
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

// answerCalls passes on each call until no process is left to make one. If piverify ends first, they all fail.
func answerCalls(fd int, handle func(*call)) {
	defer func() { _ = unix.Close(fd) }()
	// From Linux 6.6 on, this hands the core straight from the caller to piverify and back.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var unanswered sync.WaitGroup
	defer unanswered.Wait()
	for awaitInput(fd) {
		c := &call{}
		if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notice)) != 0 {
			continue // the caller was interrupted or killed
		}
		unanswered.Add(1)
		c.answer = func(failure unix.Errno) {
			defer unanswered.Done()
			answer := reply{id: c.id, errno: -int32(failure)}
			if failure == proceed {
				answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
			}
			for errno := unix.EINTR; errno == unix.EINTR; {
				errno = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
			}
		}
		handle(c)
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

// descriptor returns the path in /proc of the descriptor in an argument.
func (c *call) descriptor(arg int) string { return c.file("fd/" + strconv.Itoa(c.int(arg))) }

// memory returns as much as can be read of size bytes in the caller's memory.
func (c *call) memory(address, size uint64) []byte {
	if size == 0 {
		return nil
	}
	data := make([]byte, min(size, unix.PathMax))
	n, _ := unix.ProcessVMReadv(int(c.thread), localMemory(data), []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	return data[:max(n, 0)]
}

// write changes the caller's memory.
func (c *call) write(address uint64, data []byte) bool {
	n, _ := unix.ProcessVMWritev(int(c.thread), localMemory(data), []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	return n == len(data)
}

func localMemory(data []byte) []unix.Iovec {
	vector := unix.Iovec{Base: &data[0]}
	vector.SetLen(len(data))
	return []unix.Iovec{vector}
}

// text returns the C string that an argument points to.
func (c *call) text(arg int) (text string, readable bool) {
	const mostPaths = 256
	for _, size := range []uint64{mostPaths, unix.PathMax} {
		if data, _, ended := bytes.Cut(c.memory(c.args[arg], size), []byte{0}); ended {
			return string(data), true
		}
	}
	return "", false
}
