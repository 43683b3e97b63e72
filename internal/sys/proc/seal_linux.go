package proc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Supervises is true here: the seal notes what it refuses, moves folders, and tells whose a listener is.
const Supervises = true

// CanSeal returns nil if the kernel enforces a Seal here, and otherwise the reason.
func CanSeal() error { return canSeal() }

var canSeal = sync.OnceValue(func() error {
	if err := CanConfine(); err != nil {
		return err
	}
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); strings.ContainsAny(string(scope), "23") {
		return errors.New("kernel.yama.ptrace_scope keeps piverify from reading its children's system calls")
	}
	if _, err := ownCallSite(); err != nil {
		return fmt.Errorf("seccomp cannot pass system calls to piverify here (%w)", err)
	}
	return nil
})

// ownCallSite returns the address of the instruction by which this program makes its system calls.
var ownCallSite = sync.OnceValues(func() (uint64, error) {
	site := make(chan uint64, 1)
	err := onDisposableThread(func() error {
		calls, err := interceptCalls(map[uint32]rule{unix.SYS_CHDIR: {}})
		if err != nil {
			return err
		}
		go answerCalls(calls, func(c *call) {
			site <- c.site
			c.answer(unix.ENOENT)
		})
		_ = syscall.Chdir("")
		return nil
	})
	if len(site) == 0 {
		return 0, cmp.Or(err, errors.New("a call did not arrive"))
	}
	return <-site, nil
})

// startSealed starts a child under Landlock, and under a supervisor that decides on the calls
// that Landlock cannot. Namespaces would do as well, but Ubuntu denies them to users.
func startSealed(cmd *exec.Cmd, policy *Policy) error {
	if err := CanSeal(); err != nil {
		return err
	}
	ruleset, err := policy.ruleset()
	if err != nil {
		return fmt.Errorf("preparing Landlock: %w", err)
	}
	defer func() { _ = unix.Close(ruleset) }()
	s := newSupervisor(policy)
	err = onDisposableThread(func() error {
		calls, err := interceptCalls(s.rules)
		if err != nil {
			return fmt.Errorf("applying seccomp: %w", err)
		}
		go answerCalls(calls, s.handle)
		if err := errors.Join(dropCapabilities(), ll.LandlockRestrictSelf(ruleset, 0)); err != nil {
			return fmt.Errorf("applying the seal: %w", err)
		}
		return cmd.Start()
	})
	if err == nil {
		s.Family.addSession(cmd.Process.Pid)
	}
	return err
}

// dropCapabilities leaves root, as in a container, only its rights over files, which Landlock bounds.
func dropCapabilities() error {
	const overFiles = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets = [2]unix.CapUserData{{Effective: sets[0].Effective & overFiles, Permitted: sets[0].Permitted & overFiles}}
	return unix.Capset(&header, &sets[0])
}
