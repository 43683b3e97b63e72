package main

// The scripts about the sandbox also have:
//
//	decoy    starts a process that lasts as long as the script, with the id $DECOY

import (
	"os/exec"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["decoy"] = cmdDecoy }

func cmdDecoy(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 0, "decoy")
	decoy := exec.Command("cat")
	input, err := decoy.StdinPipe()
	ts.Check(err)
	ts.Check(decoy.Start())
	// A process that had been killed and not collected would still answer `kill -0`.
	go func() { _ = decoy.Wait() }()
	ts.Defer(func() { _ = input.Close() })
	ts.Setenv("DECOY", strconv.Itoa(decoy.Process.Pid))
}
