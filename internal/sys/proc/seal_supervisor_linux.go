package proc

import (
	"slices"
	"sync"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// A supervisor decides on the system calls of one sealed child and its descendants.
// A program that changed an argument after the decision would get past it; none does so by accident.
type supervisor struct {
	Seal
	rules    map[uint32]rule
	paths    map[uint32][]pathArg
	writable []string
	// repeated maps each thread that is repeating a call with moved paths to the new arguments.
	repeated sync.Map
}

func newSupervisor(policy *Policy) *supervisor {
	s := &supervisor{Seal: *policy.Seal, paths: map[uint32][]pathArg{}}
	for _, path := range policy.Write {
		s.writable = append(s.writable, fsx.Real(path))
	}
	// Go's runtime sends this signal, which other programs ignore, at times when no goroutine can answer.
	const preempt = uint32(unix.SIGURG)
	s.rules = map[uint32]rule{
		unix.SYS_SOCKET:   {decide: decideSocket},
		unix.SYS_BIND:     {decide: s.noteListener},
		unix.SYS_LISTEN:   {decide: s.noteListener},
		unix.SYS_CONNECT:  {decide: func(c *call) unix.Errno { return s.reach(c, c.args[1], c.args[2]) }},
		unix.SYS_SENDTO:   {decide: func(c *call) unix.Errno { return s.reach(c, c.args[4], c.args[5]) }, exempt: whenArg(5, bpf.JumpEqual, 0)},
		unix.SYS_SENDMSG:  {decide: func(c *call) unix.Errno { return s.decideMessages(c, 1) }},
		unix.SYS_SENDMMSG: {decide: func(c *call) unix.Errno { return s.decideMessages(c, c.int(2)) }},
		// It would get past the other rules. Programs have a fallback for kernels that lack it.
		unix.SYS_IO_URING_SETUP: {decide: func(*call) unix.Errno { return unix.ENOSYS }},

		unix.SYS_SETSID:            {decide: s.noteSession},
		unix.SYS_KILL:              {decide: s.signalIn(1)},
		unix.SYS_TKILL:             {decide: s.signalIn(1)},
		unix.SYS_RT_SIGQUEUEINFO:   {decide: s.signalIn(1)},
		unix.SYS_TGKILL:            {decide: s.signalIn(2), exempt: whenArg(2, bpf.JumpEqual, preempt)},
		unix.SYS_RT_TGSIGQUEUEINFO: {decide: s.signalIn(2)},
		unix.SYS_PIDFD_SEND_SIGNAL: {decide: s.signalByDescriptor},

		// Most of these ask about a descriptor.
		unix.SYS_NEWFSTATAT: {exempt: whenArg(3, bpf.JumpBitsSet, unix.AT_EMPTY_PATH)},
		unix.SYS_STATX:      {exempt: whenArg(2, bpf.JumpBitsSet, unix.AT_EMPTY_PATH)},
	}
	for number, target := range attributeCalls {
		s.rules[number] = rule{decide: func(c *call) unix.Errno { return s.changeAttributes(c, target) }}
		if target.path != none {
			s.paths[number] = []pathArg{{descriptor: target.descriptor, path: target.path}}
		}
	}
	for number, paths := range pathCalls {
		s.paths[number] = paths
		if _, has := s.rules[number]; !has {
			s.rules[number] = rule{}
		}
	}
	// Go makes these between fork and exec. Its scheduler can be waiting for that, so an answer might never come.
	site, _ := ownCallSite()
	for _, number := range []uint32{unix.SYS_SETSID, unix.SYS_CHDIR, unix.SYS_EXECVE} {
		s.rules[number] = rule{decide: s.rules[number].decide, exempt: whenFrom(site, 0)}
	}
	// It makes this one from another place in its runtime.
	const runtimeSize = 2 << 20
	s.rules[unix.SYS_RT_SIGACTION] = rule{
		decide: restartAfterHandler, exempt: slices.Concat(whenArg(0, bpf.JumpNotEqual, uint32(unix.SIGCHLD)), whenFrom(site, runtimeSize)),
	}
	return s
}

// handle answers a call. What may take time is done aside, since every other call waits meanwhile.
func (s *supervisor) handle(c *call) {
	var paths []namedPath
	if args, isRepeat := s.repeated.LoadAndDelete(c.thread); isRepeat {
		c.args = args.([6]uint64) // on arm64, seccomp still shows the first argument as it was
	} else {
		paths = c.paths(s.paths[c.number])
	}
	terminal := slices.IndexFunc(paths, func(p namedPath) bool { return p.role == opened && s.isOthersTerminal(c, p.file) })
	switch moved, decide := s.moved(c, paths), s.rules[c.number].decide; {
	case terminal >= 0:
		c.answer(s.refuse(Refusal{Kind: RefusedWrite, Target: paths[terminal].file}, unix.EACCES))
	case len(moved) > 0:
		go s.repeatMoved(c, moved)
	case decide != nil:
		go func() { c.answer(decide(c)) }()
	default:
		c.answer(proceed)
	}
}

func (s *supervisor) refuse(refusal Refusal, errno unix.Errno) unix.Errno {
	s.Family.Note(refusal)
	return errno
}
