package proc

import (
	"os"
	"os/exec"
	"slices"

	"github.com/piverify/piverify/internal/sys/seatbelt"
)

// CanSeal returns nil if the kernel enforces a Seal here, and otherwise the reason.
func CanSeal() error {
	_, err := os.Stat(seatbelt.Program)
	return err
}

// startSealed starts a child under a Seatbelt profile, which its descendants inherit.
func startSealed(cmd *exec.Cmd, policy *Policy) error {
	profile := seatbelt.Profile{
		Hidden: policy.Hidden, Read: policy.Read, Write: policy.Write,
		Ports: policy.Seal.Ports, Outside: policy.Seal.Outside, Sockets: policy.Seal.Sockets,
	}
	if terminal, isFile := cmd.Stdin.(*os.File); isFile && cmd.SysProcAttr.Setctty {
		profile.Terminal = terminal.Name()
	}
	cmd.Path, cmd.Args = seatbelt.Program, slices.Concat([]string{seatbelt.Program}, profile.Args(), []string{"--"}, cmd.Args)
	return cmd.Start()
}

// startConfined confines nothing here, where the limits on files come with the Seal.
func startConfined(cmd *exec.Cmd, _ *Policy) error { return cmd.Start() }
