package proc

import (
	"fmt"
	"time"
)

// Queued returns how long the child's main thread has waited for a core while it was ready to run.
// It is zero once the child has gone, and where the kernel keeps no such count.
func (p *Process) Queued() time.Duration {
	var running, queued time.Duration
	_, _ = fmt.Sscan(string(procFile(p.Pid(), "schedstat")), &running, &queued)
	return queued
}
