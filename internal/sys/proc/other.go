//go:build !linux

package proc

import (
	"errors"
	"os/exec"
	"time"
)

// CanConfine returns nil if a Policy is enforced here, and otherwise the reason.
func CanConfine() error { return errors.New("confinement needs Linux") }

func startConfined(cmd *exec.Cmd, _ *Policy) error { return cmd.Start() }

func awaitExit(int) {}

// Queued returns zero here: the wait for a core is not counted.
func (*Process) Queued() time.Duration { return 0 }

// KillMarked does nothing here: other processes' environments cannot be read.
func KillMarked(string) {}

// AdoptOrphans does nothing here: orphans always go to the system.
func AdoptOrphans() (killAll func()) { return func() {} }
