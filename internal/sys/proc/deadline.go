package proc

import (
	"errors"
	"fmt"
	"time"
)

const (
	// pulse is how often a deadline looks at the clock.
	pulse = 250 * time.Millisecond
	// stall is how late a pulse must be to show that piverify itself was not running.
	stall = 2 * time.Second
)

// ErrSuspended says that a wait ran out while piverify was stopped, as by Ctrl-Z.
// The child may have been waiting for piverify, so this says nothing about it.
var ErrSuspended = errors.New("piverify itself was suspended past a timeout")

// A TimeoutError says what did not happen in time.
type TimeoutError struct {
	Name  string
	After time.Duration
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("timed out after %s waiting for %s", e.After, e.Name)
}

// Deadline bounds the wait for what name says. Once the limit has passed,
// expired gives a *TimeoutError or ErrSuspended. The caller calls stop.
func Deadline(name string, limit time.Duration) (expired <-chan error, stop func()) {
	return deadlineOn(time.Now, name, limit)
}

func deadlineOn(now func() time.Time, name string, limit time.Duration) (<-chan error, func()) {
	expired, stopped := make(chan error, 1), make(chan struct{})
	last := now()
	go func() {
		for left := limit; left > 0; {
			select {
			case <-stopped:
				return
			case <-time.After(min(left, pulse)):
			}
			passed := now().Sub(last)
			last = last.Add(passed)
			switch {
			case passed < stall:
				left -= passed
			case passed >= left:
				expired <- fmt.Errorf("%w\n  fix: run again", ErrSuspended)
				return
			} // a shorter suspension is not charged to the child
		}
		expired <- &TimeoutError{Name: name, After: limit}
	}()
	return expired, func() { close(stopped) }
}
