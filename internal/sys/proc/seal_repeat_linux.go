package proc

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// restart is the kernel's ERESTARTNOINTR, by which a thread that has been interrupted makes its call again.
const restart unix.Errno = 513

// registers says where a call's arguments, its result and the stack pointer lie among a thread's registers.
var registers = map[string]struct {
	args          [6]int
	result, stack int
}{
	"amd64": {args: [6]int{14, 13, 12, 7, 9, 8}, result: 10, stack: 19},
	"arm64": {args: [6]int{0, 1, 2, 3, 4, 5}, result: 0, stack: 31},
}[runtime.GOARCH]

// repeatMoved has the caller make its call again with the moved paths, under all its own limits.
// Seccomp cannot change an argument, so the thread is traced for that one call.
func (s *supervisor) repeatMoved(c *call, moved []namedPath) {
	_ = onDisposableThread(func() error { // whose end lets the caller go, whatever has happened
		t := tracee(c.thread)
		tooLong := func(p namedPath) bool { return p.role == socketAddress && len(p.argument()) > unix.SizeofSockaddrUnix }
		if slices.ContainsFunc(moved, tooLong) || !t.interrupt() {
			c.answer(s.refuse(Refusal{Kind: RefusedWrite, Target: moved[0].file}, unix.EACCES))
			return nil
		}
		c.answer(restart)
		// If a signal comes first, the call arrives anew once that has been handled.
		stop := t.await()
		if stop == interrupted {
			stop = t.advance()
		}
		if stop == atCall {
			stop = s.callWith(c, moved)
		}
		t.release(stop)
		return nil
	})
}

// callWith takes a thread from the start of its call to the end. The paths lie below its stack meanwhile.
func (s *supervisor) callWith(c *call, moved []namedPath) stop {
	const redZone = 128 // what a function may keep below the stack pointer
	t := tracee(c.thread)
	var regs unix.PtraceRegs
	values := unsafe.Slice((*uint64)(unsafe.Pointer(&regs)), unsafe.Sizeof(regs)/8)
	if unix.PtraceGetRegs(int(t), &regs) != nil {
		return gone
	}
	args, address := c.args, values[registers.stack]-redZone
	var data []byte
	for _, path := range moved {
		argument := path.argument()
		data, address = append(argument, data...), address-uint64(len(argument))
		if args[path.path] = address; path.role == socketAddress {
			args[path.path+1] = uint64(len(argument))
		}
	}
	overwritten := c.memory(address, uint64(len(data)))
	if len(overwritten) == len(data) && c.write(address, data) {
		for n, register := range registers.args {
			values[register] = args[n]
		}
		_ = unix.PtraceSetRegs(int(t), &regs)
	} else {
		args, overwritten = c.args, nil // the call meets the real path, which Landlock guards
	}
	s.repeated.Store(c.thread, args)
	stop := t.advance()
	s.repeated.Delete(c.thread)
	if stop != atCall || overwritten == nil || unix.PtraceGetRegs(int(t), &regs) != nil {
		return stop
	}
	result := values[registers.result]
	if result == 0 && (c.number == unix.SYS_EXECVE || c.number == unix.SYS_EXECVEAT) {
		return stop // it is another program now
	}
	for n, register := range registers.args {
		values[register] = c.args[n]
	}
	values[registers.result] = result
	_ = unix.PtraceSetRegs(int(t), &regs)
	c.write(address, overwritten)
	return stop
}

// A tracee is a thread that the present one traces.
type tracee int

// A stop is why a tracee has stopped: one of these, or a signal that is on its way to it.
type stop int32

const (
	gone        stop = 0
	atCall           = stop(unix.SIGTRAP) | 0x80
	interrupted      = stop(unix.SIGTRAP) | unix.PTRACE_EVENT_STOP<<8
)

func (t tracee) request(request int, data uintptr) bool {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t), 0, data, 0, 0)
	return errno == 0
}

// interrupt starts to trace the thread, which stops as soon as its call is answered.
func (t tracee) interrupt() bool {
	return t.request(unix.PTRACE_SEIZE, unix.PTRACE_O_TRACESYSGOOD) && t.request(unix.PTRACE_INTERRUPT, 0)
}

// advance runs the thread to the start or the end of a call.
func (t tracee) advance() stop {
	if !t.request(unix.PTRACE_SYSCALL, 0) {
		return gone
	}
	return t.await()
}

// await waits for the next stop. It leaves the thread's end for its parent to collect.
func (t tracee) await() stop {
	const statusOffset = 24 // of si_status
	for {
		var info unix.Siginfo
		switch unix.Waitid(unix.P_PID, int(t), &info, unix.WSTOPPED|unix.WALL|unix.WNOTHREAD, nil) {
		case nil:
			return *(*stop)(unsafe.Add(unsafe.Pointer(&info), statusOffset))
		case unix.EINTR:
		default:
			return gone
		}
	}
}

// release ends the tracing, and passes on a signal that the thread stopped for.
func (t tracee) release(last stop) {
	if last >= atCall {
		last = 0
	}
	t.request(unix.PTRACE_DETACH, uintptr(last))
}
