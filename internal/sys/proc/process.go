package proc

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// grace is the time between the polite signal and the kill.
const grace = time.Second

// A Process is a running child.
type Process struct {
	// Stdin is set when the Spec asked for Input or a Terminal.
	Stdin io.WriteCloser

	cmd *exec.Cmd
	// mark is an environment entry that descendants inherit, and by which they
	// are found after they have left the process group.
	mark           string
	group          group
	stdout, stderr Capture
	streams        streams
	exited, done   chan struct{}
}

// Start starts a child, which is stopped when ctx ends. The caller must see it
// end, through Done or Stop.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := &Process{mark: "PIVERIFY_CHILD_" + rand.Text() + "=1", exited: make(chan struct{}), done: make(chan struct{})}
	if err := p.startAwaited(spec); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", spec.label(), err)
	}
	release := context.AfterFunc(ctx, func() { p.Stop() })
	go func() {
		awaitExit(p.Pid())
		_ = p.cmd.Wait() // the state is read from ProcessState
		awaited.CompareAndDelete(p.cmd.Process.Pid, p)
		close(p.exited)
		p.group.close()
		KillMarked(p.mark)
		p.streams.finish()
		release()
		close(p.done)
	}()
	return p, nil
}

var (
	// awaited maps the id of each child that Start waits for to its Process.
	awaited sync.Map
	// starting is held for reading until a new child is in awaited.
	starting sync.RWMutex
)

func (p *Process) startAwaited(spec Spec) error {
	starting.RLock()
	defer starting.RUnlock()
	err := p.start(spec)
	if err == nil {
		awaited.Store(p.cmd.Process.Pid, p)
	}
	return err
}

func (p *Process) start(spec Spec) error {
	env := spec.Env
	if env == nil {
		env = os.Environ()
	}
	path, err := lookPath(spec.Path, env)
	if err != nil {
		return err
	}
	command, err := pastBatchFile(append([]string{path}, spec.Args...), env)
	if err != nil {
		return err
	}
	p.cmd = &exec.Cmd{
		Path: command[0],
		Args: command,
		Env:  append(slices.Clone(env), p.mark),
		Dir:  spec.Dir,
	}
	if spec.Stdout == nil {
		spec.Stdout = &p.stdout
	}
	err = p.launch(spec)
	p.streams.closeChildEnds()
	if err != nil {
		p.streams.finish()
	}
	return err
}

// Pid returns the child's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the child and its descendants have ended and their output has been read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Result waits for the child and returns how it ended.
func (p *Process) Result() Result {
	<-p.done
	return Result{ExitCode: exitCode(p.cmd.ProcessState), Stdout: p.stdout.String(), Stderr: p.stderr.String()}
}

// Stop asks the child to end, kills it if it does not, and returns how it ended.
func (p *Process) Stop() Result {
	select {
	case <-p.exited:
		return p.Result()
	default:
	}
	p.group.askToEnd()
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.group.kill()
	}
	return p.Result()
}
