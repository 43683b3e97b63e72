package pi

import (
	"errors"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
)

// narrowColumns is the width of a split pane or a phone.
const narrowColumns = 40

// Do does something to the session, and waits for all that follows. Pi may refuse it.
func (s *Session) Do(word string) error {
	waitingFor := "Pi to " + word
	switch word {
	case scenario.Narrow:
		return s.resize(narrowColumns)
	case scenario.Widen:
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
	if s.options.relaysTerminal() {
		s.probe.send(map[string]any{"id": -1, "method": "resize", "data": columns})
	}
	return s.Settle()
}

// ArgumentsOf asks a command what may follow a prefix.
func (s *Session) ArgumentsOf(command, prefix string) (arguments evidence.CommandArguments, err error) {
	err = s.ask("the command's completions", "argumentsOf", map[string]string{"name": command, "prefix": prefix}, &arguments)
	return arguments, err
}

// Activate offers a tool to the model. Pi may refuse it.
func (s *Session) Activate(tool string) error {
	return s.ask("Pi to activate "+tool, "activate", tool, nil)
}

// Visit requests a path of each web server that the package has open. With none, Pi refuses.
func (s *Session) Visit(path string) error {
	if err := s.ask("the package's server", "visit", path, nil); err != nil {
		return err
	}
	return s.Settle()
}

// Models returns the models of these providers, each as PROVIDER/MODEL.
func (s *Session) Models(providers []string) (models []string, err error) {
	err = s.ask("the providers' models", "models", providers, &models)
	return models, err
}
