// Package proc runs every child process: with no shell, in its own process
// group, under a deadline, with capped output, and with nothing left running
// once it has ended.
package proc

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

// defaultTimeout bounds a Run whose caller named no limit.
const defaultTimeout = 10 * time.Minute

// A Spec describes a child process.
type Spec struct {
	// Name says what is being waited for, in errors.
	Name string
	// Path is a file, or a name to find on the child's own PATH.
	Path string
	Args []string
	// Env is the whole environment; nil inherits piverify's.
	Env []string
	Dir string
	// Timeout bounds Run. A caller of Start bounds each of its own waits.
	Timeout time.Duration
	// Stdout receives standard output, which is otherwise captured.
	Stdout io.Writer
	// Input opens a pipe to standard input, which is otherwise empty.
	Input bool
	// Terminal attaches all three streams to a pseudo-terminal, whose output goes to Stdout. On Windows that is a ConPTY.
	Terminal *Size
	// Confine limits the files that the child and its descendants can use,
	// where CanConfine says that this is possible, or it has a Seal.
	Confine *Policy
}

// Size is the size of a terminal.
type Size struct{ Columns, Rows int }

// A Policy lists the files and trees that a child may use. Paths that do not exist are ignored.
type Policy struct {
	Read  []string // read and execute
	Write []string // read, execute and change
	// Hidden is for Seatbelt, under which all else can be read too. Read and Write open what lies in it.
	Hidden []string
	Seal   *Seal // optional
}

// A Result is how a child ended. Long output keeps its head and its tail.
type Result struct {
	// ExitCode is 128 plus the signal's number when a signal ended the child.
	ExitCode int
	Stdout   string
	Stderr   string
}

// Output returns both streams as one text.
func (r Result) Output() string {
	return strings.TrimSpace(strings.TrimSpace(r.Stdout) + "\n" + strings.TrimSpace(r.Stderr))
}

// ErrNoTerminal says that this system has no pseudo-terminal to give.
var ErrNoTerminal = errors.New("no pseudo-terminal is available")

// Run runs a child to its end. An exit code other than zero is no error: the
// error is a failure to start, one from Deadline, or the context's.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if spec.Timeout <= 0 {
		spec.Timeout = defaultTimeout
	}
	child, err := Start(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	expired, stop := Deadline(spec.label(), spec.Timeout)
	defer stop()
	select {
	case <-child.Done():
		return child.Result(), ctx.Err()
	case err := <-expired:
		return child.Stop(), err
	}
}

func (s Spec) label() string {
	if s.Name != "" {
		return s.Name
	}
	return s.Path
}
