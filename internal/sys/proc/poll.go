package proc

import (
	"context"
	"time"
)

// pollInterval is the pause between looks at something that announces no change, such as a file.
const pollInterval = 10 * time.Millisecond

// Poll returns once holds is true. Otherwise its error is a *TimeoutError, or the cause of ctx's end.
func Poll(ctx context.Context, limit time.Duration, holds func() bool) error {
	for deadline := time.Now().Add(limit); !holds(); {
		if !time.Now().Before(deadline) {
			return &TimeoutError{Name: "the wait", After: limit}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
	return nil
}
