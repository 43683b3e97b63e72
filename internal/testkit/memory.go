package testkit

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// PeakMemory watches a process until done is closed, and returns the most memory
// that it held, in bytes, or 0 without Linux's /proc. The usage that comes with
// an exit status will not do, since it includes the process's children.
func PeakMemory(pid int, done <-chan struct{}) (peak int64) {
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, value, _ := strings.Cut(string(status), "VmHWM:")
		var kilobytes int64
		_, _ = fmt.Sscan(value, &kilobytes)
		peak = max(peak, kilobytes<<10)
		select {
		case <-done:
			return peak
		case <-ticker.C:
		}
	}
}
