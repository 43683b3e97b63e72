package observe

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
)

// keepEvent notes the errors and refusals of the current visit.
func (p *stopRunner) keepEvent(event pi.Event) {
	p.locked(func(v *visit) {
		v.timeline.AddEvent(event)
		switch call := event.Call; {
		case event.Kind == pi.KindError:
			e := pi.HandlerError(p.home, *event.Error)
			if v.add(e); e.Origin == evidence.Command {
				v.obstacle = "it threw: " + e.Message
			}
		case event.Kind == pi.KindMessage && event.Role == "assistant":
			v.failure = event.Failure
		case event.Kind == pi.KindNotify && event.Key == "error" && v.subject.Name != "":
			p.keepShown(v, event.Text, true)
		case event.Kind != pi.KindCall || v.subject.Kind != evidence.Tools || call.Name != v.subject.Name:
		case call.Outcome != pi.Ran && call.Outcome != pi.Threw:
			v.obstacle = fmt.Sprintf("its call ended as %q", call.Outcome)
		case call.Error != nil:
			e := pi.Place(p.home, evidence.ToolCall, *call.Error)
			e.Name, e.Arguments = call.Name, string(call.Arguments)
			v.ran, v.obstacle = true, "it threw: "+e.Message
			v.add(e)
		default:
			v.ran = true
			p.keepShown(v, call.Text, call.IsError)
		}
	})
}

func (v *visit) add(e evidence.Error) { v.errors = append(v.errors, stepError{e, len(v.played)}) }

// keepShown looks for an error that the package caught and showed as text, its own or that of a program that it ran.
func (p *stopRunner) keepShown(v *visit, text string, refuses bool) {
	shown := evidence.FirstLine(text)
	if refuses {
		v.obstacle = "it refused: " + proc.Excerpt(shown, 1)
	}
	for line := range strings.Lines(text) {
		if strings.Contains(line, p.home.Package) && evidence.ImportError.MatchString(line) {
			shown = line
			break
		}
	}
	origin := evidence.CommandText
	if v.subject.Kind == evidence.Tools {
		origin = evidence.ToolText
	}
	e := pi.Place(p.home, origin, pi.Thrown{Message: shown})
	e.Name, e.File, e.Line = v.subject.Name, v.subject.File, 0
	v.add(e)
}

// keepEnd adds to the last visit why Pi died. A command may be there to quit.
func (p *stopRunner) keepEnd(ended evidence.Process) {
	fatal := ended.From(evidence.Load, evidence.Uncaught, evidence.Exit)
	if len(fatal) == 0 {
		fatal = []evidence.Error{{Origin: evidence.Silence, Detail: ended.Stderr}}
	}
	if ended.ExitCode != 0 || fatal[0].Origin == evidence.Uncaught {
		p.visits[len(p.visits)-1].add(fatal[0])
	}
}

// An errorKey is the same for errors that come of one mistake.
type errorKey struct {
	file, what string
	line       int
}

var numbers = regexp.MustCompile(`\d+`)

func keyOf(e evidence.Error) errorKey {
	if e.Line > 0 {
		return errorKey{e.File, fmt.Sprint(e.Origin == evidence.Uncaught, e.Origin == evidence.WideLine), e.Line}
	}
	return errorKey{e.File, fmt.Sprint(e.Origin, e.Name, numbers.ReplaceAllString(e.Message, "")), 0}
}

// keep adds a walk to the evidence, with those of its errors that are new and look like bugs.
func (t *tour) keep(ctx context.Context, how launch, w walk) error {
	t.TourHosts = append(t.TourHosts, w.Refused...)
	if t.used != nil && !t.used.upgraded() {
		t.used.keepBaselineErrors(w)
		return nil
	}
	kept := w.Process
	kept.Purpose, kept.End, kept.ExitCode, kept.CutShort = evidence.ForTour, evidence.Exited, 0, false
	kept.Errors, kept.Refused, kept.Timeout, kept.Stderr = nil, nil, "", ""
	if t.used != nil && w.End == evidence.NeverStarted && w.Timeout != "" && how.args == nil && !how.print {
		kept.End, kept.Timeout = w.End, w.Timeout // On a fresh HOME, the life cycle would have shown this.
	}
	for n, v := range w.visits {
		for _, e := range v.errors {
			if t.known[keyOf(e.Error)] || !e.IsBug() && !t.used.suspects(e.Error, n == 0) {
				continue
			}
			t.known[keyOf(e.Error)] = true
			last := *v
			last.played = v.played[:e.after]
			needed, confirmed, err := t.fewestVisits(ctx, how, append(slices.Clone(w.visits[:n]), &last), e.Error)
			if err != nil {
				return err
			}
			if anyway, err := t.used.happensAnyway(ctx, how, needed, e.Error); err != nil {
				return err
			} else if anyway {
				continue
			}
			e.Repeat = repeatOf(how, needed, confirmed, w.visits[:n+1])
			if kept.Errors = append(kept.Errors, e.Error); e.IsFatal() {
				kept.End, kept.ExitCode = w.End, w.ExitCode
			}
		}
	}
	t.Processes = append(t.Processes, kept)
	t.keepStops(how, w, kept.Errors)
	return nil
}
