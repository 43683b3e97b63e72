package pi

import (
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// Command returns the Spec of a confined process in a Home. The caller adds its Path and Args.
func Command(home *sandbox.Home, name string) proc.Spec {
	return proc.Spec{Name: name, Dir: home.Project, Env: home.Environ(), Confine: home.Policy()}
}

// Prompt does what a user does who types text, which may be a slash command, and waits for all that follows.
func (s *Session) Prompt(text string) error {
	const waitingFor = "the turn to end"
	if s.options.Mode == TUI {
		return s.submit(waitingFor, text)
	}
	const toTake = "Pi to take the prompt"
	var err error
	switch {
	case s.options.Hold:
		err = s.ask(toTake, "prompt", text, nil)
	case s.patience > 0 && strings.HasPrefix(text, "/"):
		err = s.beginCommand(toTake, text)
	default:
		_, err = s.command(toTake, "prompt", map[string]any{"message": text})
	}
	if err != nil {
		return err
	}
	return s.settle(waitingFor, false)
}

// Bash runs the user's own shell command through Pi. Its result is an event of KindBash.
func (s *Session) Bash(command string) error {
	const waitingFor = "the shell command to end"
	if s.options.Mode == TUI {
		return s.submit(waitingFor, "!"+command)
	}
	if _, err := s.command(waitingFor, "bash", map[string]any{"command": command}); err != nil {
		return err
	}
	return s.settle(waitingFor, false)
}

// NewSession does what /new does.
func (s *Session) NewSession() error {
	const waitingFor = "a new session to start"
	if s.options.Mode == TUI {
		return s.submit(waitingFor, "/new")
	}
	if _, err := s.command(waitingFor, "new_session", nil); err != nil {
		return err
	}
	return s.settle(waitingFor, false)
}

// Reload does what /reload does, and tells of the extensions that Pi then carries on without. It does
// nothing on a Pi whose internals the probe cannot follow, of which the Snapshot tells.
func (s *Session) Reload() (err error) {
	switch {
	case s.options.Mode == TUI:
		err = s.submit("the reload to end", "/reload")
	case s.bound.fired():
		err = s.Do(scenario.Reload)
	default:
		return nil
	}
	var snapshot Snapshot
	if err == nil {
		err = s.ask("Pi's inventory", "loadErrors", nil, &snapshot.Errors)
	}
	for _, e := range snapshot.LoadErrors(s.options.Home, evidence.Reload) {
		s.options.OnError(e)
	}
	return err
}

// Settle waits until Pi has no work in hand, for a caller that has changed something from outside.
func (s *Session) Settle() error {
	return s.settle("Pi to be idle", true)
}

// settle waits until Pi is idle. In a terminal it also stops at a dialog that
// waits for keys: one that has just opened, or with anyDialog an older one too.
func (s *Session) settle(waitingFor string, anyDialog bool) (err error) {
	// Pi is idle too while a program of the package's waits for a core, which must not use up the patience.
	const maxRounds = 20
	for range maxRounds {
		if s.options.Mode == TUI {
			err = s.settleScreen(waitingFor, anyDialog)
		} else {
			err = s.ask(waitingFor, "settle", map[string]any{"patience": s.patience.Milliseconds()}, nil)
		}
		if err != nil || s.patience == 0 || s.running().Kind == "" || !s.process.ProgramsWorking() {
			break
		}
		anyDialog = true
	}
	return err
}
