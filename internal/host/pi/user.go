package pi

import (
	"cmp"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/internal/sys/proc"
)

// A User is a person's terminal, in raw mode.
type User struct {
	Input  io.Reader
	Output io.Writer
	Size   func() proc.Size
}

// resizeInterval is how often the user's terminal is asked for its size, which works on every system.
const resizeInterval = 100 * time.Millisecond

// AwaitUser waits until Pi has ended, and keeps its terminal the size of the user's.
func (s *Session) AwaitUser() {
	ticker := time.NewTicker(resizeInterval)
	defer ticker.Stop()
	for size := s.options.Size; ; {
		select {
		case <-s.process.Done():
			return
		case <-ticker.C:
		}
		if now := s.options.User.Size(); now != size {
			size = now
			s.terminal.resize(size)
			_ = s.process.Resize(size) // It fails only if Pi has just ended.
		}
	}
}

// defaultModes undoes what a Pi that was killed leaves on: a held frame, the mouse, pasting, newer key codes and styles.
const defaultModes = ansi.ResetModeSynchronizedOutput + ansi.ResetModeMouseNormal + ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseAnyEvent +
	ansi.ResetModeMouseExtSgr + ansi.ResetModeFocusEvent + ansi.ResetModeBracketedPaste + "\x1b[?2031l" + "\x1b[=0;1u" + ansi.ResetModifyOtherKeys +
	ansi.ResetModeWin32Input + ansi.SetModeAutoWrap + ansi.ResetStyle + ansi.ShowCursor

// releaseUser leaves the user's terminal as a shell expects it, however Pi has ended.
func (s *Session) releaseUser() {
	reset := defaultModes + "\r\n"
	if s.terminal.emulator.IsAltScreen() {
		reset = defaultModes + ansi.ResetModeAltScreenSaveCursor + reset // Each screen has its own key codes.
	}
	_, _ = io.WriteString(s.options.User.Output, reset)
}

// colors returns what the terminal can show, as COLORTERM says it.
func (o Options) colors() string {
	if o.User != nil {
		return os.Getenv("COLORTERM")
	}
	return cmp.Or(o.Home.Getenv("COLORTERM"), "truecolor")
}
