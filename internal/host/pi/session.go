// Package pi runs a real Pi in a sandbox and tells what it does. An embedded
// probe extension gives one stream of events in all of Pi's modes, and hides the
// differences between its versions.
package pi

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// Mode is one of the ways to run Pi.
type Mode string

// The modes.
const (
	RPC   Mode = "rpc"
	Print Mode = "print"
	TUI   Mode = "tui"
)

// DefaultTimeout bounds Pi's start and each step, unless the user says otherwise.
const DefaultTimeout = time.Minute

// Options describe one Pi process.
type Options struct {
	Home *sandbox.Home
	Mode Mode
	// Dir is the working folder, if it is not the Home's project.
	Dir  string
	Args []string
	// Prompt is what print mode is asked.
	Prompt string
	// Hold keeps that prompt back until Close, so that steps can be played in print mode.
	Hold bool
	// Size is the terminal's, in the terminal mode.
	Size proc.Size
	// User, if set, works that terminal in place of the steps.
	User *User
	// Timeout bounds the start and each step.
	Timeout time.Duration

	// ModelURL is the scripted model's address. It becomes the default model, for a child pi too.
	ModelURL string
	// Model selects another model, as PROVIDER/MODEL.
	Model string
	// Live says that Model is a real one, whose requests are reported and not marked.
	Live bool
	// Setup is optional.
	Setup *Setup

	// The callbacks are optional. They are called one at a time, in the order in
	// which things happened, and must not call the Session. Every event of a step
	// is delivered before the step returns, and before the main agent's next request.
	OnEvent  func(Event)
	OnDialog func(Dialog) Answer
	// OnCall decides on each tool call that the package's hooks have let through.
	OnCall func(Call) Directive
}

// ErrGone says that Pi has ended or was stopped. Close says why.
var ErrGone = errors.New("pi has ended")

// A RefusedError is Pi's reason for not doing what a step asked.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// A Session is a running Pi. Its methods are for one goroutine.
//
// A step's error is ErrGone, a *RefusedError, or a *proc.TimeoutError, after
// which Pi has been stopped and the caller reports the hang. Any other error
// means that no verdict is possible; Close returns it too.
type Session struct {
	options Options
	// ctx ends with the caller's, or with the cause that a limit was passed.
	ctx   context.Context
	abort context.CancelCauseFunc

	process    *proc.Process
	rpc, probe peer
	stdout     *lineWriter
	terminal   *terminal

	// hello: the probe runs. bound: it follows the main session. finished: Pi is shutting down.
	hello, bound, finished *signal
	// probeRead: Pi has ended, and all that the probe sent has been handled.
	probeRead *signal
	// These two belong to the goroutine that reads the probe.
	events, eventBytes int

	loaded bool
	// patience is how long a step waits for an idle Pi to end its work. Zero is the whole timeout.
	patience time.Duration
	// hung is the wait that timed out, after which Pi was stopped.
	hung *proc.TimeoutError

	mu   sync.Mutex
	seen observed
}

// observed is what a session has shown so far.
type observed struct {
	// broken is why the probe cannot follow this Pi's internals.
	broken string
	// errors come from the probe, with their stacks. rpcErrors are Pi's own account of them, without.
	errors, rpcErrors []Thrown
	uncaught, exit    *Thrown
	noise             string
	// lacking is a service of a plugin's host that it needs, and that the probe cannot provide.
	lacking string
	// last is the loader's state when Pi exited.
	last  *Snapshot
	calls evidence.Calls
}

// Loaded reports whether Pi got through its start-up.
func (s *Session) Loaded() bool { return s.loaded }

// Queued returns how long Pi has waited for a core. It is zero once Pi has gone, and off Linux.
func (s *Session) Queued() time.Duration { return s.process.Queued() }

// await waits for a value from ready, within limit.
func await[T any](s *Session, waitingFor string, limit time.Duration, ready <-chan T) (value T, err error) {
	expired, stop := proc.Deadline(waitingFor, limit)
	defer stop()
	return awaitUntil(s, expired, ready)
}

func awaitUntil[T any](s *Session, expired <-chan error, ready <-chan T) (value T, err error) {
	select {
	case value = <-ready:
		return value, nil
	case <-s.probeRead.done:
	case err := <-expired:
		if errors.Is(err, proc.ErrSuspended) {
			s.abort(err) // Nothing that this Pi does from now on is evidence.
		}
		return value, err
	}
	select {
	case value = <-ready: // it came just before the end
		return value, nil
	default:
	}
	if s.ctx.Err() != nil {
		return value, context.Cause(s.ctx)
	}
	return value, ErrGone
}

// step is await for one part of a step: it has the session's timeout, and a Pi that misses that is stopped.
func step[T any](s *Session, waitingFor string, ready <-chan T) (T, error) {
	value, err := await(s, waitingFor, s.options.Timeout, ready)
	if timeout, timedOut := errors.AsType[*proc.TimeoutError](err); timedOut {
		s.hung = timeout
		s.saveCoverage()
		s.process.Stop()
	}
	return value, err
}

func (s *Session) response(waitingFor string, answer <-chan response) (json.RawMessage, error) {
	r, err := step(s, waitingFor, answer)
	if err == nil && r.refusal != "" {
		err = &RefusedError{Reason: r.refusal}
	}
	return r.data, err
}
