package proc

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// These tests run on every system, with Node as their only program.

func needNode(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip(err)
	}
}

func TestDetachedDescendantEndsWithTheChild(t *testing.T) {
	needNode(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	const script = `child_process.spawn(process.execPath, ["-e", "net.connect(" + process.argv[1] + ", '127.0.0.1').resume()"], {detached: true, stdio: "ignore"});
process.stdin.resume().on("end", process.exit)`
	child, err := Start(t.Context(), Spec{Path: "node", Args: []string{"-e", script, port}, Input: true})
	if err != nil {
		t.Fatal(err)
	}
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = child.Stdin.Close()
	if result := child.Result(); result.ExitCode != 0 {
		t.Errorf("the child ended with %+v", result)
	}
	// A descendant that lived on would hold this read until the test's own limit.
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the descendant has written")
	}
}

func TestTerminalTakesKeysAndHasItsSize(t *testing.T) {
	needNode(t)
	// Wine gives the child of a console no standard handles.
	const script = `const windows = process.platform === "win32";
const input = new tty.ReadStream(windows ? fs.openSync("\\\\.\\CONIN$", "r+") : 0).setRawMode(true);
const output = new tty.WriteStream(windows ? fs.openSync("\\\\.\\CONOUT$", "r+") : 1);
input.on("data", (key) => output.write("key=" + key + "\n", () => process.exit(7)));
output.write("columns=" + output.columns + "\n")`
	screen, stdout := io.Pipe()
	child, err := Start(t.Context(), Spec{Path: "node", Args: []string{"-e", script}, Env: os.Environ(), Terminal: &Size{Columns: 61, Rows: 9}, Stdout: stdout})
	if errors.Is(err, ErrNoTerminal) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	go func() { <-child.Done(); _ = stdout.Close() }()
	var shown string
	for lines := bufio.NewScanner(screen); lines.Scan(); {
		if shown += lines.Text(); strings.Contains(lines.Text(), "columns=") {
			_, _ = io.WriteString(child.Stdin, "x")
		}
	}
	if code := child.Result().ExitCode; code != 7 || !strings.Contains(shown, "columns=61") || !strings.Contains(shown, "key=x") {
		t.Errorf("it ended with %d, and showed %q", code, shown)
	}
}
