package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	readRights  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	fileRights  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
	rightsOfV2  = ll.AccessFSRefer<<1 - 1
	rightsOfV3  = rightsOfV2 | ll.AccessFSTruncate
	deviceNodes = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// handledRights returns the rights that this kernel can withhold.
var handledRights = sync.OnceValues(func() (uint64, error) {
	switch version, err := ll.LandlockGetABIVersion(); {
	case err != nil:
		return 0, fmt.Errorf("this kernel has no Landlock (%w)", err)
	case version < 2:
		return 0, errors.New("this kernel's Landlock forbids the renames that npm needs (Linux 5.19 allows them)")
	case version == 2:
		return rightsOfV2, nil
	}
	return rightsOfV3, nil
})

// CanConfine returns nil if a Policy with no Seal is enforced here, and otherwise the reason.
func CanConfine() error {
	_, err := handledRights()
	return err
}

// startConfined restricts one thread, starts the child from it and lets it die.
// Landlock binds a thread and what it forks, so piverify itself stays free and
// needs no helper program.
func startConfined(cmd *exec.Cmd, policy *Policy) error {
	if policy == nil || CanConfine() != nil {
		return cmd.Start()
	}
	ruleset, err := policy.ruleset()
	if err != nil {
		return fmt.Errorf("preparing Landlock: %w", err)
	}
	defer func() { _ = unix.Close(ruleset) }()
	return onDisposableThread(func() error {
		if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), ll.LandlockRestrictSelf(ruleset, 0)); err != nil {
			return fmt.Errorf("applying Landlock: %w", err)
		}
		return cmd.Start()
	})
}

// onDisposableThread runs f on a thread that ends with it.
func onDisposableThread(f func() error) error {
	result := make(chan error, 1)
	go func() {
		runtime.LockOSThread() // the runtime discards a thread whose goroutine ends locked
		if unix.Gettid() == unix.Getpid() {
			// Not so the main thread. While we hold it, the next try gets another.
			defer runtime.UnlockOSThread()
			result <- onDisposableThread(f)
			return
		}
		result <- f()
	}()
	return <-result
}

func (p *Policy) ruleset() (int, error) {
	handled, _ := handledRights()
	ruleset, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: handled}, 0)
	if err != nil {
		return 0, err
	}
	for _, path := range p.Read {
		err = errors.Join(err, allow(ruleset, path, readRights))
	}
	for _, path := range append([]string{os.DevNull}, p.Write...) { // Go opens it as the empty stdin
		err = errors.Join(err, allow(ruleset, path, handled&^deviceNodes))
	}
	if err != nil {
		return 0, errors.Join(err, unix.Close(ruleset))
	}
	return ruleset, nil
}

func allow(ruleset int, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EMFILE) {
		return err
	} else if err != nil {
		return nil // what we cannot reach, the child cannot either
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	err = ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0)
	if err != nil && !errors.Is(err, unix.EBADFD) { // EBADFD is a pipe or a socket, which Landlock never restricts
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
