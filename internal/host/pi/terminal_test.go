package pi

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/sys/proc"
)

func terminalSession(t *testing.T) *Session {
	s := idleSession(t)
	s.probeRead, s.terminal = newSignal(), newTerminal(proc.Size{Columns: 10, Rows: 3})
	t.Cleanup(s.terminal.close)
	return s
}

func TestScreenIsWhatATerminalShows(t *testing.T) {
	s := terminalSession(t)
	_, _ = io.WriteString(s.terminal, "scrolled\r\n\x1b[1mbold\x1b[0m  \r\nold\r\x1b[Knew\x1b_"+marker+"\x1b\\\r\n")
	if got := s.Screen(); got != "bold\nnew" || len(s.terminal.marked) != 1 {
		t.Errorf("the screen is %q, after %d markers", got, len(s.terminal.marked))
	}
	if got := s.terminal.output(); !strings.HasPrefix(got, "scrolled") || strings.Contains(got, "\x1b") {
		t.Errorf("the output is %q", got)
	}
}

func TestAwait(t *testing.T) {
	s := terminalSession(t)
	err := s.Await(time.Minute, func(screen string) bool {
		_, _ = io.WriteString(s.terminal, "x")
		return screen == "xxx"
	})
	if err != nil {
		t.Errorf("a screen that is drawn later: %v", err)
	}
	never := func(string) bool { return false }
	if _, timedOut := errors.AsType[*proc.TimeoutError](s.Await(0, never)); !timedOut || s.hung != nil {
		t.Error("a screen that stays wrong must time out, and leave Pi running")
	}
	s.probeRead.fire()
	if err := s.Await(time.Minute, never); !errors.Is(err, ErrGone) {
		t.Errorf("after Pi has ended: %v", err)
	}
}
