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
		p.Errors = append(p.Errors, HandlerError(home, thrown))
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

const tooWide = "exceeds terminal width"

// lastErrors returns the uncaught error that ended Pi, or else the package's own call of process.exit().
func (s *Session) lastErrors() []evidence.Error {
	if s.seen.uncaught != nil {
		e := Place(s.options.Home, evidence.Uncaught, *s.seen.uncaught)
		e.Replacing = s.seen.uncaught.Replacing
		for _, thrown := range s.seen.errors {
			// Pi's own error has no frame of the package, and numbers that differ between versions.
			if wide := HandlerError(s.options.Home, thrown); wide.Origin == evidence.WideLine && strings.Contains(e.Message, tooWide) {
				e.Name, e.File, e.Line, e.Message, e.Detail = wide.Name, wide.File, wide.Line, "A rendered line "+tooWide+".", ""
			}
		}
		return []evidence.Error{e}
	}
	if exit := Place(s.options.Home, evidence.Exit, *cmp.Or(s.seen.exit, &Thrown{})); exit.File != "" {
		return []evidence.Error{exit}
	}
	return nil
}

// origins are the kinds in the Event of what the probe has caught.
var origins = map[string]evidence.Origin{
	"mcp": evidence.Server, "mount": evidence.Mount, "panel": evidence.Panel, "leak": evidence.Leak,
	"shortcut": evidence.Shortcut, "renderCall": evidence.RenderCall, "renderResult": evidence.RenderResult, "renderer": evidence.Renderer, "wide": evidence.WideLine,
}

// HandlerError places an error that Pi or the probe has caught.
func HandlerError(home *sandbox.Home, thrown Thrown) evidence.Error {
	origin, name := evidence.Hook, thrown.Event
	if command, found := strings.CutPrefix(thrown.Path, "command:"); found {
		origin, name = evidence.Command, command
	} else if kind, rest, _ := strings.Cut(thrown.Event, ":"); origins[kind] != "" {
		origin, name = origins[kind], rest
	} else if strings.HasPrefix(thrown.Path, "<") {
		origin = evidence.Action
	}
	e := Place(home, origin, thrown)
	if e.Name, e.CallFailed = name, thrown.CallFailed; origin == evidence.WideLine {
		_, e.Name, _ = strings.Cut(name, ":")
	}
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
	if lacking := s.seen.lacking; lacking != "" {
		return errors.New("the plugin needs " + lacking + " of Pi Harness, for which piverify has no stand-in\n  fix: test it in Pi Harness itself")
	}
	thrown := p.Stderr
	for _, e := range p.Errors {
		thrown += "\n" + e.Message + "\n" + e.Detail
	}
	if diskFull.MatchString(thrown) {
		return errors.New("the disk filled up while Pi was running\n  fix: free some space, or set TMPDIR to another folder")
	}
	return s.options.Home.Blame(thrown)
}
