//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Shell returns the program and arguments that run a command that the user wrote.
func Shell(command string) (path string, args []string) {
	return "/bin/sh", []string{"-c", command}
}

// launch starts the child in a session of its own: that is a process group, and it
// also keeps the child from prompting on the user's terminal.
func (p *Process) launch(spec Spec) (err error) {
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: spec.Terminal != nil}
	if spec.Terminal != nil {
		err = p.connectTerminal(spec)
	} else {
		err = p.connectPipes(spec)
	}
	if err == nil && spec.Confine != nil && spec.Confine.Seal != nil {
		err = startSealed(p.cmd, spec.Confine)
	} else if err == nil {
		err = startConfined(p.cmd, spec.Confine)
	}
	if err == nil {
		p.group = group{leader: p.Pid(), killForks: followForks(p.Pid())}
	}
	return err
}

// A group is a child and its descendants.
type group struct {
	leader    int
	killForks func()
}

func (g *group) askToEnd() { _ = syscall.Kill(-g.leader, syscall.SIGTERM) }

func (g *group) kill() { _ = syscall.Kill(-g.leader, syscall.SIGKILL) }

// close ends what has outlived the leader.
func (g *group) close() {
	g.kill()
	g.killForks()
}

func (p *Process) connectTerminal(spec Spec) error {
	ours, theirs, err := openTerminal(*spec.Terminal)
	if err != nil {
		return errors.Join(ErrNoTerminal, err)
	}
	p.streams.read(ours, theirs, spec.Stdout)
	p.Stdin, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = ours, theirs, theirs, theirs
	return nil
}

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
