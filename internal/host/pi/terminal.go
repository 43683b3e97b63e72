package pi

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
)

// marker is what the probe writes behind Pi's last drawing. A terminal shows nothing for it.
const marker = "piverify"

// A terminal is the other end of Pi's pseudo-terminal.
type terminal struct {
	mu       sync.Mutex
	emulator *vt.Emulator
	// raw keeps the output itself, because a crash's message scrolls off the screen.
	raw   proc.Capture
	stray *strayText
	// marked holds a token when a marker has arrived.
	marked chan struct{}
	// dialogs is how many dialogs Pi had opened at the end of the last step.
	dialogs int
	columns int

	keyboard io.Writer
	typing   sync.Mutex
	typed    int
}

func newTerminal(size proc.Size) *terminal {
	t := &terminal{columns: size.Columns, emulator: vt.NewEmulator(size.Columns, size.Rows), marked: make(chan struct{}, 1), stray: newStrayText()}
	t.emulator.SetScrollbackSize(1)
	t.emulator.RegisterApcHandler(func(data []byte) bool {
		if string(data) == marker {
			offer(t.marked)
		}
		return true
	})
	return t
}

func offer(token chan struct{}) {
	select {
	case token <- struct{}{}:
	default:
	}
}

func (t *terminal) Write(data []byte) (n int, err error) {
	_, _ = t.raw.Write(data)
	t.mu.Lock()
	defer t.mu.Unlock()
	// The emulator panics on some sequences that a package could write, and piverify must outlive them.
	defer func() { _ = recover() }()
	t.stray.write(data)
	return t.emulator.Write(data)
}

// answerQueries passes on what the emulator replies when Pi asks about the terminal.
func (t *terminal) answerQueries(input io.Writer) {
	buffer := make([]byte, 1<<10)
	for {
		n, err := t.emulator.Read(buffer)
		if err != nil {
			return
		}
		t.send(input, string(buffer[:n]))
	}
}

// send types text, and returns how many bytes have been typed in all.
func (t *terminal) send(input io.Writer, text string) int {
	t.typing.Lock()
	defer t.typing.Unlock()
	if file, ok := input.(interface{ SetWriteDeadline(time.Time) error }); ok {
		_ = file.SetWriteDeadline(time.Now().Add(evidence.ExitGrace)) // a Pi that has stopped reading shows as a timeout later
	}
	_, _ = io.WriteString(input, text)
	t.typed += len(text)
	return t.typed
}

func (t *terminal) resize(size proc.Size) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.columns = size.Columns
	t.emulator.Resize(size.Columns, size.Rows)
}

func (t *terminal) close() {
	if replies, ok := t.emulator.InputPipe().(io.Closer); ok {
		_ = replies.Close()
	}
}

func (t *terminal) output() string {
	return ansi.Strip(t.raw.String())
}

// Screen returns the text on the screen, in the terminal mode. It stays valid after Pi has ended.
func (s *Session) Screen() string {
	t := s.terminal
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(t.emulator.String(), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \r")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// Keys types each of the given texts or escape sequences, and waits for its effect.
func (s *Session) Keys(keys ...string) error {
	for _, key := range keys {
		s.terminal.send(s.terminal.keyboard, key)
		if err := s.settle("Pi to act on the keys", true); err != nil {
			return err
		}
	}
	return nil
}

// submit puts text in the place of the editor's draft, and presses Enter.
func (s *Session) submit(waitingFor, text string) error {
	var inEditor bool
	if err := s.ask("Pi to take the text", "setEditor", text, &inEditor); err != nil {
		return err
	}
	// Pasted into a dialog, its newlines stay text.
	if !inEditor {
		if err := s.Keys(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd); err != nil {
			return err
		}
	}
	s.terminal.send(s.terminal.keyboard, "\r")
	return s.settle(waitingFor, false)
}

func (s *Session) settleScreen(waitingFor string, anyDialog bool) error {
	t := s.terminal
	after := t.dialogs
	if anyDialog {
		after = 0
	}
	wait := map[string]any{"typed": t.send(t.keyboard, ""), "after": after, "marker": "\x1b_" + marker + "\x1b\\", "columns": t.columns, "patience": s.patience.Milliseconds()}
	if err := s.ask(waitingFor, "settle", wait, &t.dialogs); err != nil {
		return err
	}
	_, err := step(s, "Pi to draw", t.marked)
	return err
}
