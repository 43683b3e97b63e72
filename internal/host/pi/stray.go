package pi

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// maxStray is how many characters of stray text are kept.
const maxStray = 120

// A strayText gathers what is printed while Pi has the terminal, and is not in one of its frames.
type strayText struct {
	parser *ansi.Parser
	// Pi turns bracketed paste on for as long as it has the terminal, and draws each frame as synchronized output.
	inUse, inFrame bool
	text           []rune
}

func newStrayText() *strayText {
	s := &strayText{parser: ansi.NewParser()}
	s.parser.SetHandler(ansi.Handler{Print: s.print, Execute: func(byte) { s.print(' ') }, HandleCsi: s.setMode})
	return s
}

func (s *strayText) write(data []byte) {
	for _, b := range data {
		s.parser.Advance(b)
	}
}

func (s *strayText) print(r rune) {
	if s.inUse && !s.inFrame && len(s.text) < maxStray && (len(s.text) > 0 || r != ' ') {
		s.text = append(s.text, r)
	}
}

func (s *strayText) setMode(cmd ansi.Cmd, params ansi.Params) {
	if cmd.Prefix() != '?' || cmd.Final() != 'h' && cmd.Final() != 'l' {
		return
	}
	switch mode, _, _ := params.Param(0, 0); ansi.DECMode(mode) {
	case ansi.ModeBracketedPaste:
		s.inUse = cmd.Final() == 'h'
	case ansi.ModeSynchronizedOutput:
		s.inFrame = cmd.Final() == 'h'
	}
}

func (t *terminal) takeStrayText() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.stray.text))
	t.stray.text = nil
	return text
}
