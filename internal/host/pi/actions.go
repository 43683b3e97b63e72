package pi

import (
	"errors"
	"time"

	"github.com/piverify/piverify/internal/evidence"
)

// narrowColumns is the width of a split pane or a phone.
const narrowColumns = 40

// Do does something to the session, and waits for all that follows. Pi may refuse it.
func (s *Session) Do(word evidence.Word) error {
	waitingFor := "Pi to " + string(word)
	switch word {
	case evidence.Narrow:
		return s.resize(narrowColumns)
	case evidence.Widen:
		return s.resize(s.options.Size.Columns)
	}
	if err := s.ask(waitingFor, "begin", word, nil); err != nil {
		return err
	}
	if err := s.settle(waitingFor, false); err != nil {
		return err
	}
	return s.ask(waitingFor, "outcome", nil, nil)
}

func (s *Session) resize(columns int) error {
	if s.terminal == nil {
		return &RefusedError{Reason: "there is no terminal to resize"}
	}
	size := s.options.Size
	size.Columns = columns
	s.terminal.resize(size)
	if err := s.process.Resize(size); err != nil {
		return errors.Join(ErrGone, err)
	}
	return s.Settle()
}

// A Look is the state of Pi after a step.
type Look struct {
	// Busy says that Pi still has work in hand, and Open that a component waits for keys.
	Busy, Open bool
	// Since the last look, the package has made a component (Drew), or started a program, or left a timer or a request (LeftWork).
	Drew, LeftWork bool
}

// Look returns the state of Pi.
func (s *Session) Look() (look Look, err error) {
	err = s.ask("Pi's state", "look", nil, &look)
	return look, err
}

// Prepare empties the editor, selects the scripted model, and offers it the tool if one is named.
// It reports whether that tool had been inactive.
func (s *Session) Prepare(tool string) (activated bool, err error) {
	err = s.ask("Pi to get ready", "prepare", tool, &activated)
	return activated, err
}

// Submit is Prompt without the typing, so that it works in every mode and with any editor.
func (s *Session) Submit(text string) error {
	if err := s.ask("Pi to take the prompt", "submit", text, nil); err != nil {
		return err
	}
	return s.settle("the turn to end", false)
}

// Abort does what Escape does to a turn.
func (s *Session) Abort() error {
	if err := s.ask("Pi to abort", "abort", nil, nil); err != nil {
		return err
	}
	return s.settle("the turn to end", false)
}

// SetPatience makes a step return once Pi has waited that long for something, with the work still in hand.
func (s *Session) SetPatience(patience time.Duration) { s.patience = patience }

// Arguments are what a command may be given.
type Arguments struct {
	// Ignored says that its code never looks at them, and Completes that it offers completions.
	Ignored, Completes bool
	// Words are those that its code or description names.
	Completions, Words []string
}

// ArgumentsOf asks a command what may follow a prefix.
func (s *Session) ArgumentsOf(command, prefix string) (arguments Arguments, err error) {
	err = s.ask("the command's completions", "argumentsOf", map[string]string{"name": command, "prefix": prefix}, &arguments)
	return arguments, err
}
