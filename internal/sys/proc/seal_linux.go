package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// CanSeal returns nil if the kernel enforces a Seal here, and otherwise the reason.
func CanSeal() error { return canSeal() }

var canSeal = sync.OnceValue(func() error {
	if err := CanConfine(); err != nil {
		return err
	}
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); strings.ContainsAny(string(scope), "23") {
		return errors.New("kernel.yama.ptrace_scope keeps piverify from reading its children's system calls")
	}
	return onDisposableThread(func() error {
		calls, err := interceptCalls([]uint32{unix.SYS_CONNECT})
		if err != nil {
			return fmt.Errorf("seccomp cannot pass system calls to piverify here (%w)", err)
		}
		return unix.Close(calls)
	})
})

// startSealed starts a child under Landlock, and under a supervisor that decides on the calls
// that Landlock cannot. Network namespaces would do as well, but Ubuntu denies them to users.
func startSealed(cmd *exec.Cmd, policy *Policy, mark string) error {
	if err := CanSeal(); err != nil {
		return err
	}
	files := Policy{Read: policy.Read, Write: slices.Clone(policy.Write)}
	if cmd.SysProcAttr.Setctty {
		files.Write = append(files.Write, cmd.Stdin.(*os.File).Name()) // Node opens its terminal again, by name
	}
	scopes := landlockScopes()
	ruleset, err := files.ruleset(scopes)
	if err != nil {
		return fmt.Errorf("preparing Landlock: %w", err)
	}
	defer func() { _ = unix.Close(ruleset) }()
	s := newSupervisor(policy, mark, scopes&ll.ScopeSignal == 0)
	return onDisposableThread(func() error {
		calls, err := interceptCalls(s.numbers())
		if err != nil {
			return fmt.Errorf("applying seccomp: %w", err)
		}
		go answerCalls(calls, s.decide)
		if err := errors.Join(dropCapabilities(), ll.LandlockRestrictSelf(ruleset, 0)); err != nil {
			return fmt.Errorf("applying the seal: %w", err)
		}
		return cmd.Start()
	})
}

// landlockScopes returns what Landlock can keep inside a seal by itself, from Linux 6.12 on.
var landlockScopes = func() uint64 {
	if version, _ := ll.LandlockGetABIVersion(); version < 6 {
		return 0
	}
	return ll.ScopeSignal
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
