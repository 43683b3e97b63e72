//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Shell returns the program and arguments that run a command that the user wrote.
func Shell(command string) (path string, args []string) {
	return "/bin/sh", []string{"-c", command}
}

// isolate gives the child a session of its own: that is a process group, and it
// also keeps the child from prompting on the user's terminal.
func isolate(cmd *exec.Cmd, spec Spec) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: spec.Terminal != nil}
}

func askGroupToEnd(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func openTerminal(size Size) (ours, theirs *os.File, err error) {
	blocking, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = blocking.Close() }()
	// Deadlines work only on a file that was non-blocking when Go first saw it.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	err = errors.Join(
		unix.SetNonblock(fd, true),
		pty.Setsize(theirs, &pty.Winsize{Cols: uint16(size.Columns), Rows: uint16(size.Rows)}),
	)
	ours = os.NewFile(uintptr(fd), blocking.Name())
	if err != nil {
		return nil, nil, errors.Join(err, ours.Close(), theirs.Close())
	}
	return ours, theirs, nil
}

// Resize changes the size of the child's terminal, of which the kernel tells it.
func (p *Process) Resize(size Size) error {
	conn, err := p.Stdin.(*os.File).SyscallConn()
	if err != nil {
		return err
	}
	var refused error
	err = conn.Control(func(fd uintptr) {
		refused = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Columns), Row: uint16(size.Rows)})
	})
	return errors.Join(err, refused)
}
