package pi

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// excerptLines is how much of Pi's output is kept as evidence.
const excerptLines = 14

// outcome describes the process once it has ended.
func (s *Session) outcome(how ending, result proc.Result) evidence.Process {
	home := s.options.Home
	p := evidence.Process{Print: s.options.Mode == Print, ExitCode: result.ExitCode, Noise: proc.Excerpt(s.seen.noise, 4), Refused: home.Refused()}
	for _, thrown := range s.thrown() {
		p.Errors = append(p.Errors, handlerError(home, thrown))
	}
	if s.hung != nil {
		p.Timeout = s.hung.Error()
	}
	for _, handle := range how.handles {
		p.Errors = append(p.Errors, Place(home, evidence.OpenHandle, handle))
	}
	last := s.lastErrors()
	switch {
	case !s.loaded && (s.hung != nil || !s.bound.fired()):
		p.End = evidence.NeverStarted
		if s.seen.last != nil && s.hung == nil {
			p.Errors = append(p.Errors, s.seen.last.LoadErrors(home, evidence.Load)...)
		}
	case s.hung != nil:
		p.End = evidence.Hung
	case how.lingered:
		p.End = evidence.Lingered
	// Print mode exits with 1 after a provider's error too, which is no crash.
	case how.asked && (result.ExitCode == 0 || p.Print && result.ExitCode == 1 && len(last) == 0):
		p.End = evidence.Exited
	default:
		p.End = evidence.Died
	}
	p.CutShort = p.End == evidence.NeverStarted || p.End == evidence.Hung || p.Print && !how.asked
	if p.Dead() {
		p.Errors, p.Stderr = append(p.Errors, last...), proc.Excerpt(result.Stderr, excerptLines)
	}
	return p
}

// thrown chooses between the two accounts of the errors. Their streams are in no
// order, so only at the end is it known whether the probe followed this Pi.
func (s *Session) thrown() []Thrown {
	if s.bound.fired() {
		return s.seen.errors
	}
	return s.seen.rpcErrors
}

// lastErrors returns the uncaught error that ended Pi, or else the package's own call of process.exit().
func (s *Session) lastErrors() []evidence.Error {
	if s.seen.uncaught != nil {
		return []evidence.Error{Place(s.options.Home, evidence.Uncaught, *s.seen.uncaught)}
	}
	if exit := Place(s.options.Home, evidence.Exit, *cmp.Or(s.seen.exit, &Thrown{})); exit.File != "" {
		return []evidence.Error{exit}
	}
	return nil
}

func handlerError(home *sandbox.Home, thrown Thrown) evidence.Error {
	origin, name := evidence.Hook, thrown.Event
	if command, found := strings.CutPrefix(thrown.Path, "command:"); found {
		origin, name = evidence.Command, command
	} else if key, found := strings.CutPrefix(thrown.Event, "shortcut:"); found {
		origin, name = evidence.Shortcut, key
	} else if strings.HasPrefix(thrown.Path, "<") {
		origin = evidence.Action
	}
	e := Place(home, origin, thrown)
	e.Name = name
	return e
}

// LoadErrors places the errors of the extensions that failed to load.
func (s *Snapshot) LoadErrors(home *sandbox.Home, origin evidence.Origin) []evidence.Error {
	var placed []evidence.Error
	for _, thrown := range s.Errors {
		thrown.Message = strings.TrimPrefix(thrown.Message, "Failed to load extension: ")
		placed = append(placed, Place(home, origin, thrown))
	}
	return placed
}

var diskFull = regexp.MustCompile(`\b(ENOSPC: no space left on device|EDQUOT)\b`)

// machineFault keeps a full disk, or the length of the sandbox's path, from being blamed on the package.
func (s *Session) machineFault(p evidence.Process) error {
	thrown := p.Stderr
	for _, e := range p.Errors {
		thrown += "\n" + e.Message + "\n" + e.Detail
	}
	if diskFull.MatchString(thrown) {
		return errors.New("the disk filled up while Pi was running\n  fix: free some space, or set TMPDIR to another folder")
	}
	return s.options.Home.Blame(thrown)
}
