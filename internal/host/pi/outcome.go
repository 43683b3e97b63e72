package pi

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// excerptLines is how much of Pi's output is kept as evidence.
const excerptLines = 14

// outcome describes the process once it has ended, and returns the errors that came with its end.
func (s *Session) outcome(how ending, result proc.Result) (evidence.Process, []evidence.Error) {
	home := s.options.Home
	p := evidence.Process{Print: s.options.Mode == Print, ExitCode: result.ExitCode, Noise: excerpt.Of(s.seen.noise, 4), Calls: s.calls()}
	var last []evidence.Error
	// The two accounts of the errors come in no order, so only now is it known whether the probe followed this Pi.
	if !s.bound.fired() {
		last = slicex.Map(s.seen.rpcErrors, func(t thrown) evidence.Error { return place(home, t, evidence.ToPi) })
	}
	for _, handle := range how.handles {
		e := place(home, handle, "")
		e.Origin, e.RaisedBy = evidence.OpenHandle, ""
		last = append(last, e)
	}
	fatal := s.fatalErrors()
	switch {
	case !s.loaded && (s.hung != nil || !s.bound.fired()):
		p.End = evidence.NeverStarted
	case s.hung != nil:
		p.End = evidence.Hung
	case how.stopped && how.asked:
		// Whether it beat the short grace is chance, and must not show in the evidence.
		p.End, p.ExitCode = evidence.Exited, 0
	case how.stopped:
		p.End = evidence.Stopped
	case how.lingered:
		p.End = evidence.Lingered
	// Print mode exits with 1 after a provider's error too, which is no crash.
	case how.asked && (result.ExitCode == 0 || p.Print && result.ExitCode == 1 && len(fatal) == 0):
		p.End = evidence.Exited
	default:
		p.End = evidence.Died
	}
	p.CutShort = p.End == evidence.NeverStarted || p.End == evidence.Hung || p.Print && !how.asked && !how.stopped
	switch output := excerpt.Of(result.Stderr, excerptLines); {
	case s.hung != nil:
		last = append(last, s.hangError(output))
	case p.Dead() && len(fatal) == 0:
		last = append(last, evidence.Error{Code: evidence.CodeSilence, Went: evidence.EndedPi, Detail: output})
	case p.Dead():
		last = append(last, fatal...)
	}
	return p, last
}

// hangError names what was running when the wait for Pi was given up.
func (s *Session) hangError(output string) evidence.Error {
	e := evidence.Error{Went: evidence.Stuck, Message: s.hung.Error()}
	if errors.Is(s.hung, ErrEndless) {
		e.Went = evidence.Endless
	}
	if !s.loaded && s.terminal == nil {
		e.Detail = output
	}
	return attributed(e, s.hungIn)
}

// attributed makes an error that of an entry point.
func attributed(e evidence.Error, to evidence.Claim) evidence.Error {
	e.Origin, e.Name, e.File = evidence.Origins[to.Kind], to.Name, cmp.Or(e.File, to.File)
	return e
}

// fatalErrors returns the failures to load, or the uncaught error that ended Pi, or else the package's own call of process.exit().
func (s *Session) fatalErrors() []evidence.Error {
	if !s.loaded && !s.bound.fired() && s.seen.last != nil && len(s.seen.last.Errors) > 0 {
		return s.seen.last.LoadErrors(s.options.Home, evidence.Load)
	}
	if e := s.seen.uncaught; e != nil {
		// Pi's own error has no frame of the package, and numbers that differ between versions.
		if wide := s.seen.wide; e.Code == evidence.CodeWideLine && wide != nil {
			e.Origin, e.Name, e.File, e.Line, e.Message, e.Detail = wide.Origin, wide.Name, wide.File, wide.Line, "A rendered line exceeds terminal width.", ""
		}
		return []evidence.Error{*e}
	}
	if exit := s.seen.exit; exit != nil && exit.Line > 0 {
		return []evidence.Error{*exit}
	}
	return nil
}

// LoadErrors places the errors of the extensions that failed to load, at first or at a reload.
func (s *Snapshot) LoadErrors(home *sandbox.Home, origin evidence.Origin) []evidence.Error {
	return slicex.Map(s.Errors, func(t thrown) evidence.Error {
		t.Message = strings.TrimPrefix(t.Message, "Failed to load extension: ")
		e := place(home, t, evidence.ToPi)
		if e.Origin, e.Name = origin, ""; origin == evidence.Load {
			e.Went = evidence.EndedPi
		}
		return e
	})
}

// machineFault keeps a full disk, or the length of the sandbox's path, from being blamed on the package.
func (s *Session) machineFault(last []evidence.Error) error {
	if lacking := s.seen.lacking; lacking != "" {
		return errors.New("the plugin needs " + lacking + " of Pi Harness, for which piverify has no stand-in\n  fix: test it in Pi Harness itself")
	}
	var text string
	for _, e := range slices.Concat(s.seen.refusals, last) {
		if e.Code == "ENOSPC" || e.Code == "EDQUOT" || e.Code == evidence.CodeSilence && diskFull.MatchString(e.Detail) {
			return errors.New("the disk filled up while Pi was running\n  fix: free some space, or set TMPDIR to another folder")
		}
		text += "\n" + e.Message + "\n" + e.Detail
	}
	return s.options.Home.Blame(text)
}

// diskFull matches the output of a Pi that died before the probe had loaded.
var diskFull = regexp.MustCompile(`\b(ENOSPC|EDQUOT)\b`)
