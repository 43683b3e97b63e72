package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func script(command string) Spec {
	path, args := Shell(command)
	return Spec{Name: "the script", Path: path, Args: args}
}

// startAndRead starts a script and returns its first line, by which it says that it is ready.
func startAndRead(ctx context.Context, t *testing.T, command string) (*Process, string) {
	t.Helper()
	reader, writer := io.Pipe()
	spec := script(command)
	spec.Stdout, spec.Input = writer, true
	child, err := Start(ctx, spec)
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(reader).ReadString('\n')
	_ = reader.Close()
	return child, strings.TrimSpace(line)
}

// awaitDeath fails the test if the process outlives a wait that a killed one never needs.
func awaitDeath(t *testing.T, pid string) {
	t.Helper()
	id, err := strconv.Atoi(pid)
	if err != nil {
		t.Fatal(err)
	}
	fd, err := unix.PidfdOpen(id, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	n := 0
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		n, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 60_000)
	}
	if n == 0 {
		_ = syscall.Kill(id, syscall.SIGKILL)
		t.Errorf("process %d is still running", id)
	}
}

func TestRun(t *testing.T) {
	got, err := Run(t.Context(), Spec{Path: "sh", Args: []string{"-c", `echo "$1 $HOME"; echo err >&2; exit 7`, "-", "$(not run)"}, Env: []string{"PATH=/usr/bin:/bin"}})
	if want := (Result{ExitCode: 7, Stdout: "$(not run) \n", Stderr: "err\n"}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Run(t.Context(), Spec{Path: "sh", Env: []string{"PATH=" + t.TempDir()}}); err == nil {
		t.Error("a program that is not on the child's PATH was found")
	}
}

func TestTimeoutNamesWhatItWaitedFor(t *testing.T) {
	spec := script("exec sleep 1000")
	spec.Timeout = time.Millisecond
	if _, err := Run(t.Context(), spec); err == nil || err.Error() != "timed out after 1ms waiting for the script" {
		t.Errorf("got %v", err)
	}
}

func TestStopIsPoliteAndThenKills(t *testing.T) {
	polite, _ := startAndRead(t.Context(), t, "echo ready; read x")
	if code := polite.Stop().ExitCode; code != 128+int(syscall.SIGTERM) {
		t.Errorf("exit code %d after the polite signal", code)
	}
	ctx, cancel := context.WithCancel(t.Context())
	deaf, _ := startAndRead(ctx, t, "trap '' TERM; echo ready; read x")
	cancel()
	if code := deaf.Result().ExitCode; code != 128+int(syscall.SIGKILL) {
		t.Errorf("exit code %d from a child that ignores it", code)
	}
}

func TestDescendantsEndWithTheChild(t *testing.T) {
	for name, start := range map[string]string{"in its group": "env -i", "detached": "setsid"} {
		t.Run(name, func(t *testing.T) {
			child, pid := startAndRead(t.Context(), t, start+` /bin/sh -c 'echo $$; while :; do sleep 1; done' & read x`)
			_ = child.Stdin.Close()
			<-child.Done()
			awaitDeath(t, pid)
		})
	}
}

func TestOrphanThatHoldsThePipes(t *testing.T) {
	killAll := AdoptOrphans()
	child, pid := startAndRead(t.Context(), t, `setsid env -i /bin/sh -c 'echo $$; exec sleep 1000' & read x; echo last words >&2`)
	_ = child.Stdin.Close()
	if got := child.Result().Stderr; got != "last words\n" {
		t.Errorf("stderr is %q", got)
	}
	killAll()
	awaitDeath(t, pid)
}

func TestOrphanThatEndsIsReaped(t *testing.T) {
	defer AdoptOrphans()()
	child, id := startAndRead(t.Context(), t, `(setsid sleep 1000 & echo $!); read x; exit 3`)
	pid, _ := strconv.Atoi(id)
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if err := Poll(t.Context(), time.Minute, func() bool { return syscall.Kill(pid, 0) != nil }); err != nil {
		t.Errorf("the orphan stayed a zombie: %v", err)
	}
	_ = child.Stdin.Close()
	if got := child.Result().ExitCode; got != 3 {
		t.Errorf("our own child's exit code is %d", got)
	}
}

func TestConfine(t *testing.T) {
	if err := CanConfine(); err != nil {
		t.Skip(err)
	}
	writable, readable, other := t.TempDir(), t.TempDir(), t.TempDir()
	for _, dir := range []string{readable, other} {
		if err := os.WriteFile(filepath.Join(dir, "f"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for command, allowed := range map[string]bool{
		"mkdir d && touch f && mv f d/ && cat $R/f": true,
		"touch $R/new":                false,
		"rm $R/f":                     false,
		"cat $O/f":                    false,
		"ln -s $O link && cat link/f": false,
	} {
		spec := script(command)
		spec.Dir, spec.Env = writable, []string{"PATH=/usr/bin:/bin", "R=" + readable, "O=" + other}
		spec.Confine = &Policy{Read: []string{"/usr", "/bin", "/lib", "/lib64", "/etc", "/no/such/path", readable}, Write: []string{writable}}
		if result, err := Run(t.Context(), spec); err != nil || (result.ExitCode == 0) != allowed {
			t.Errorf("%s: %+v, %v", command, result, err)
		}
	}
	if _, err := os.ReadFile(filepath.Join(other, "f")); err != nil {
		t.Errorf("the parent was confined too: %v", err)
	}
}
