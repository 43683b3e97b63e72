package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

// patience only ends a test that has failed, with what was on the screen.
const patience = 5 * time.Minute

// A terminal is a shell command in a real pseudo-terminal, as its user sees and works it.
type terminal struct {
	*proc.Process
	t *testing.T

	mu     sync.Mutex
	output strings.Builder
	// read is how much of the plain output has been awaited.
	read  int
	wrote chan struct{}
}

// filesIn writes the files of a txtar text into a new folder.
func filesIn(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		check(t, fsx.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o644))
	}
	return dir
}

func contentOf(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

func inTerminal(t *testing.T, dir, command string, env ...string) *terminal {
	t.Helper()
	testkit.Pi(t, "1.10.0")
	term := &terminal{t: t, wrote: make(chan struct{}, 1)}
	spec := proc.Spec{Dir: dir, Terminal: &proc.Size{Columns: 160, Rows: 50}, Stdout: term}
	spec.Env = append(append(scriptEnv(t), "PATH="+os.Getenv("PATH"), "TERM=xterm-256color"), env...)
	spec.Path, spec.Args = proc.Shell(command)
	var err error
	term.Process, err = proc.Start(t.Context(), spec)
	check(t, err)
	t.Cleanup(func() { term.Stop() })
	return term
}

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	if len(term.wrote) == 0 {
		term.wrote <- struct{}{}
	}
	return term.output.Write(data)
}

func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.output.String()
}

// await returns what was written since the last call, up to and with text.
func (term *terminal) await(text string) string {
	term.t.Helper()
	expired, stop := proc.Deadline(text, patience)
	defer stop()
	for ended := false; ; {
		unread := ansi.Strip(term.raw())[term.read:]
		if before, _, found := strings.Cut(unread, text); found {
			term.read += len(before + text)
			return before + text
		} else if ended {
			term.t.Fatalf("%q never came after:\n%s", text, unread[max(0, len(unread)-4000):])
		}
		select {
		case <-term.wrote:
		case <-term.Done():
			ended = true
		case <-expired:
			ended = true
		}
	}
}

// press types keys, and waits for their effect.
func (term *terminal) press(keys, effect string) {
	term.t.Helper()
	_, err := term.Stdin.Write([]byte(keys))
	check(term.t, err)
	term.await(effect)
}

// enter pastes a line, so that no completion takes the Enter.
func (term *terminal) enter(line, effect string) {
	term.t.Helper()
	term.press(ansi.BracketedPasteStart+line+ansi.BracketedPasteEnd+"\r", effect)
}
