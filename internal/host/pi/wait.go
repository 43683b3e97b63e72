package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/piverify/piverify/internal/sys/proc"
)

// ErrEndless says that a step was given up because Pi went on asking the model.
var ErrEndless = errors.New("kept asking the model")

// errOverloaded ends a wait that the machine has stretched to many times its limit.
var errOverloaded = errors.New("the machine is too busy to run Pi\n  fix: run again when it has less to do, or with --jobs 1")

// maxStretch is how many times its limit a wait may take on a busy machine.
const maxStretch = 10

// Limits bound a step.
type Limits struct {
	// Timeout bounds each wait for Pi. The time that Pi waits for a core does not count.
	Timeout time.Duration
	// Patience, if set, ends a step once Pi and its programs have sat idle for that long, with the work still in hand.
	Patience time.Duration
	// Requests, if set, is how often the main agent may ask the model.
	Requests int
}

// SetLimits begins a step.
func (s *Session) SetLimits(limits Limits) {
	s.options.Timeout, s.patience = limits.Timeout, limits.Patience
	s.note(func(seen *observed) {
		seen.requestsLeft, seen.events, seen.eventBytes = cmp.Or(limits.Requests, -1), 0, 0
	})
}

// await waits for a value from ready, within limit.
func await[T any](s *Session, waitingFor string, limit time.Duration, ready <-chan T) (T, error) {
	began := time.Now()
	for left := limit; ; {
		queued := s.process.Queued()
		expired, stop := proc.Deadline(waitingFor, left)
		value, err := awaitUntil(s, expired, ready)
		stop()
		timeout, timedOut := errors.AsType[*proc.TimeoutError](err)
		if !timedOut {
			return value, err
		}
		if left = s.process.Queued() - queued; left < limit/20 {
			timeout.After = limit
			return value, timeout
		}
		if time.Since(began) > maxStretch*max(limit, DefaultTimeout) {
			s.abort(errOverloaded)
			return value, errOverloaded
		}
	}
}

func awaitUntil[T any](s *Session, expired <-chan error, ready <-chan T) (value T, err error) {
	select {
	case value = <-ready:
		return value, nil
	case <-s.probeRead.done:
	case <-s.endless:
		return value, ErrEndless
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
	if Hung(err) {
		s.hung, s.hungIn = err, s.running()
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

// Hung reports whether a step's error says that Pi was given up and stopped.
func Hung(err error) bool {
	_, timedOut := errors.AsType[*proc.TimeoutError](err)
	return timedOut || errors.Is(err, ErrEndless)
}

// Failed reports whether a step's error is the package's doing, rather than a reason why no verdict is possible.
func Failed(err error) bool {
	_, refused := errors.AsType[*RefusedError](err)
	return refused || Hung(err) || errors.Is(err, ErrGone)
}
