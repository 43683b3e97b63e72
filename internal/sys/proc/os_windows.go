package proc

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"github.com/charmbracelet/x/conpty"
	"golang.org/x/sys/windows"
)

const shell = "cmd.exe"

// Shell returns the program and arguments that run a command that the user wrote.
func Shell(command string) (path string, args []string) {
	return shell, []string{"/d", "/s", "/c", command}
}

// launch starts the child suspended, so that it is in its job before it can start another.
func (p *Process) launch(spec Spec) (err error) {
	p.cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	if spec.Path == shell && len(spec.Args) > 0 {
		// cmd.exe does not undo the quoting that Go gives arguments.
		p.cmd.SysProcAttr.CmdLine = shell + ` /d /s /c "` + spec.Args[len(spec.Args)-1] + `"`
	}
	if spec.Terminal != nil {
		err = p.startInConsole(spec)
	} else if err = p.connectPipes(spec); err == nil {
		p.cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
		err = p.cmd.Start()
	}
	if err == nil {
		if err = p.group.adopt(uint32(p.Pid())); err != nil {
			err = errors.Join(fmt.Errorf("making its job object: %w", err), p.cmd.Process.Kill())
		}
	}
	if err != nil {
		p.group.close()
	}
	return err
}

func (p *Process) startInConsole(spec Spec) error {
	console, err := conpty.New(spec.Terminal.Columns, spec.Terminal.Rows, 0)
	if err != nil {
		return errors.Join(ErrNoTerminal, err)
	}
	p.group.console, p.Stdin = console, console
	// The console closes its own handle of the output, and what it writes last must still be read.
	var output windows.Handle
	self := windows.CurrentProcess()
	if err := windows.DuplicateHandle(self, windows.Handle(console.OutPipeReadFd()), self, &output, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return err
	}
	p.streams.read(os.NewFile(uintptr(output), "console"), nil, spec.Stdout)
	pid, handle, err := console.Spawn(p.cmd.Path, p.cmd.Args, &syscall.ProcAttr{Dir: p.cmd.Dir, Env: p.cmd.Env, Sys: p.cmd.SysProcAttr})
	if err != nil {
		return err
	}
	p.cmd.Process, err = os.FindProcess(pid)
	return errors.Join(err, windows.CloseHandle(windows.Handle(handle)))
}

// A group is a child and its descendants, in a job object. Windows ends them when its handle is closed, also by piverify's own end.
type group struct {
	mu      sync.Mutex
	leader  uint32
	job     windows.Handle
	console *conpty.ConPty
}

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// adopt puts a suspended process into a new job, and lets it run.
func (g *group) adopt(pid uint32) (err error) {
	if g.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, pid)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	g.leader = pid
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (g *group) askToEnd() {
	// The event reaches only the processes of piverify's own console.
	if g.console != nil || windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.leader) != nil {
		g.kill()
	}
}

// killedCode is the exit code of a process that SIGKILL ends on other systems.
const killedCode = 128 + 9

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.job != 0 {
		_ = windows.TerminateJobObject(g.job, killedCode)
	}
}

// close ends what has outlived the leader.
func (g *group) close() {
	g.kill()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.job != 0 {
		_, g.job = windows.CloseHandle(g.job), 0
	}
	if g.console != nil {
		_ = g.console.Close()
	}
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// Resize changes the size of the child's terminal.
func (p *Process) Resize(size Size) error {
	g := &p.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.job == 0 {
		return os.ErrProcessDone
	}
	return g.console.Resize(size.Columns, size.Rows)
}

// CanSeal returns nil if the kernel enforces a Seal here, and otherwise the reason.
func CanSeal() error { return errors.New("piverify has no seal for the kernel of Windows") }

// KillMarked does nothing here, where a job object leaves no process behind.
func KillMarked(string) {}
