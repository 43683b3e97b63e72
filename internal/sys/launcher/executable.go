// Package launcher writes small programs that run another command.
package launcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Windows starts only an .exe without a shell, and Node's spawn uses none. So a launcher
// there is a link to this very executable, which looks for its command in a file beside it.
const (
	commandSuffix = ".piverify-command"
	copyName      = ".piverify-launcher"
)

// writeExecutable makes path a program that runs command. It depends on runIfLauncher.
func writeExecutable(path string, command []string) error {
	data, _ := json.Marshal(command) // strings always encode
	if err := fsx.WriteFile(path+commandSuffix, data, 0o644); err != nil {
		return err
	}
	// Windows removes no link to a running program, so the launchers share a copy that is not running.
	shared := filepath.Join(filepath.Dir(path), copyName)
	if !fsx.Exists(shared) {
		if err := copySelf(shared); err != nil {
			return err
		}
	}
	if os.Link(shared, path) != nil { // the disk has no hard links, or no more for one file
		return copySelf(path)
	}
	return nil
}

func copySelf(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	from, err := os.Open(self)
	if err != nil {
		return err
	}
	defer from.Close()
	return fsx.WriteWith(path, 0o755, func(to io.Writer) error {
		_, err := io.Copy(to, from)
		return err
	})
}

// runIfLauncher runs the command and exits with its code, if this process was started as a launcher.
func runIfLauncher() {
	self, _ := os.Executable()
	data, _ := os.ReadFile(self + commandSuffix)
	var command []string
	if json.Unmarshal(data, &command) != nil || len(command) == 0 {
		return
	}
	child := exec.Command(command[0], append(command[1:], os.Args[1:]...)...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := child.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(127)
	}
	os.Exit(child.ProcessState.ExitCode())
}
