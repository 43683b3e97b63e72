// Package pi runs a real Pi in a sandbox and tells what it does. An embedded
// probe extension gives one stream of events in all of Pi's modes, and hides the
// differences between its versions.
package pi

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
)

// ErrGone says that Pi has ended or was stopped. Close says why.
var ErrGone = errors.New("pi has ended")

// A RefusedError is Pi's reason for not doing what a step asked.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// A Session is a running Pi. Its methods are for one goroutine.
//
// A step's error is ErrGone, a *RefusedError, or one of which [Hung]
// is true, after which Pi has been stopped. Any other error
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
	loaded    bool
	// patience is how long a step waits for an idle Pi to end its work. Zero is the whole timeout.
	patience time.Duration
	// hung is the wait that was given up, after which Pi was stopped. hungIn is what was running then.
	hung   error
	hungIn evidence.Claim
	// endless holds a token once a step has passed its limit of requests.
	endless chan struct{}

	mu   sync.Mutex
	seen observed
}

// observed is what a session has shown so far.
type observed struct {
	// broken is why the probe cannot follow this Pi's internals.
	broken string
	// rpcErrors are Pi's own account of the errors, for a Pi that the probe cannot follow.
	rpcErrors []thrown
	// wide is the last line that was too wide. refusals are the errors that the machine may be to blame for.
	uncaught, exit, wide *evidence.Error
	refusals             []evidence.Error
	noise                string
	// printer is the last place at which the package printed, or started a program that may.
	printer thrown
	// running are the calls of entry points that have not returned, and entered those since the last look.
	running []entered
	entered []evidence.Claim
	// denials are all that the seal has refused, and newDenials those since the last look.
	denials, newDenials []evidence.Denial
	// events and eventBytes count what the step has sent.
	events, eventBytes int
	// requestsLeft is negative where there is no limit.
	requestsLeft int
	// lacking is a service of a plugin's host that it needs, and that the probe cannot provide.
	lacking string
	// last is the loader's state when Pi exited.
	last  *Snapshot
	calls evidence.Calls
}

// Loaded reports whether Pi got through its start-up.
func (s *Session) Loaded() bool { return s.loaded }
