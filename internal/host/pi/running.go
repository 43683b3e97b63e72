package pi

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// An entered is a call of one of the package's entry points.
type entered struct {
	ID int
	evidence.Claim
	Path string
}

// enter notes a hook, tool, command or shortcut that Pi has called.
func (s *Session) enter(call entered) {
	call.File, _ = Relative(s.options.Home, call.Path)
	s.note(func(seen *observed) {
		if seen.running = append(seen.running, call); call.Kind != evidence.Hooks {
			seen.entered = slicex.AppendNew(seen.entered, call.Claim)
		}
	})
}

func (s *Session) leave(id int) {
	s.note(func(seen *observed) {
		seen.running = slices.DeleteFunc(seen.running, func(call entered) bool { return call.ID == id })
	})
}

// running returns the entry point that Pi called last of those that have not returned, or the zero value.
func (s *Session) running() (claim evidence.Claim) {
	s.note(func(seen *observed) {
		if last := len(seen.running) - 1; last >= 0 {
			claim = seen.running[last].Claim
		}
	})
	return claim
}

// keepError places an error. One with no origin of its own is that of the entry point that is running.
func (s *Session) keepError(t thrown, went evidence.Fate) evidence.Error {
	e := place(s.options.Home, t, went)
	if e.Denial == nil {
		e.Denial = s.sealDenial(t)
	}
	if e.Origin == evidence.Background && (e.Line == 0 || went == evidence.Caught) && went != evidence.Noticed {
		e = attributed(e, s.running())
	}
	s.note(func(seen *observed) {
		if t.Code == evidence.CodeWideLine { // The probe knows the component, and Pi does not.
			seen.wide = &e
		}
		if e.RaisedBy == evidence.ByWorld && went != evidence.Caught && len(seen.refusals) < maxErrors {
			seen.refusals = append(seen.refusals, e)
		}
	})
	return e
}
