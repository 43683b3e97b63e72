//go:build !linux

package proc

import (
	"errors"
	"os/exec"
)

// CanSeal returns nil if the kernel enforces a Seal here, and otherwise the reason.
func CanSeal() error { return errors.New("only Linux can seal the programs that a package starts") }

func startSealed(*exec.Cmd, *Policy, string) error { return CanSeal() }
