package pi

import (
	"cmp"
	"context"
	"time"

	"github.com/piverify/piverify/internal/sys/proc"
)

// Await waits until holds is true. It is given the screen, which is empty outside
// the terminal mode. Pi keeps running after a *proc.TimeoutError.
func (s *Session) Await(limit time.Duration, holds func(screen string) bool) error {
	var gone error
	err := proc.Poll(s.ctx, limit, func() bool {
		ended, screen := s.probeRead.fired(), ""
		if s.terminal != nil {
			screen = s.Screen()
		}
		if holds(screen) {
			return true
		}
		if ended {
			gone = cmp.Or(context.Cause(s.ctx), ErrGone)
		}
		return ended
	})
	return cmp.Or(err, gone)
}
