package proc

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestDeadlineChargesNoSuspension(t *testing.T) {
	const limit = time.Minute
	for _, c := range []struct {
		suspension time.Duration
		suspended  bool
	}{{0, false}, {20 * time.Second, false}, {limit, true}} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			// Ten seconds in, the clock jumps as it does for a process that was stopped.
			now := func() time.Time {
				if time.Since(start) > 10*time.Second {
					return time.Now().Add(c.suspension)
				}
				return time.Now()
			}
			expired, stop := deadlineOn(now, "Pi", limit)
			defer stop()
			err := <-expired
			_, timedOut := errors.AsType[*TimeoutError](err)
			if errors.Is(err, ErrSuspended) != c.suspended || timedOut == c.suspended || timedOut && time.Since(start) < limit {
				t.Errorf("with %s suspended: %v, after running for %s", c.suspension, err, time.Since(start))
			}
		})
	}
}
