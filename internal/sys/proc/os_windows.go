package proc

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

const shell = "cmd.exe"

// Shell returns the program and arguments that run a command that the user wrote.
func Shell(command string) (path string, args []string) {
	return shell, []string{"/d", "/s", "/c", command}
}

func isolate(cmd *exec.Cmd, spec Spec) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	if spec.Path == shell && len(spec.Args) > 0 {
		// cmd.exe does not undo the quoting that Go gives arguments.
		cmd.SysProcAttr.CmdLine = shell + ` /d /s /c "` + spec.Args[len(spec.Args)-1] + `"`
	}
}

func askGroupToEnd(leader *os.Process) {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(leader.Pid))
}

func killGroup(leader *os.Process) {
	// Once the leader has been waited for, its id may belong to another process.
	if errors.Is(leader.Signal(syscall.Signal(0)), syscall.EWINDOWS) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
		_ = leader.Kill()
	}
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

func openTerminal(Size) (ours, theirs *os.File, err error) {
	return nil, nil, errors.New("piverify cannot drive a Windows console")
}

// Resize fails, since no child has a terminal here.
func (*Process) Resize(Size) error { return ErrNoTerminal }
