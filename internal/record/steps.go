// Package record turns a session that a person had with Pi into a scenario, and adds that to a config's text. It is pure.
package record

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/pi"
)

// A Session is what happened while a person used Pi.
type Session struct {
	Events []pi.Event
	// Folders gives the variable that stands for each folder of the sandbox.
	Folders map[string]string
	// Mask hides the secrets that are known.
	Mask func(string) string
	// DefaultReply is what the model said when it had nothing to do.
	DefaultReply string
}

// A step is one thing that the person did, or else a wait, with what followed.
type step struct {
	typed string
	keys  []key
	wait  bool
	// drawn is the component that was waiting for keys at its end.
	drawn   string
	replies []reply
	dialogs []*dialog
	seen    []pi.Event
}

// A key has a name, or is text.
type key struct{ name, text string }

type reply struct {
	says  string
	calls []*call
}

type call struct {
	ID, Name  string
	Arguments map[string]any
	// result is nil if it never ended.
	result  *pi.Call
	aborted bool
	// saves are the fields of its `save`.
	saves []string
}

type dialog struct {
	pi.Dialog
	answered bool
	answer   json.RawMessage
}

// A splitter divides events into steps.
type splitter struct {
	// The first step is Pi's start-up.
	steps   []*step
	calls   []*call
	dialogs []*dialog
	idle    bool
}

// unplayable are Pi's own commands that end it or need an account.
var unplayable = []string{"", "/quit", "/exit", "/login", "/logout", "/share"}

func split(events []pi.Event) []*step {
	s := &splitter{steps: []*step{{}}}
	for _, event := range events {
		s.add(event)
	}
	var kept []*step
	dropping := false
	for _, step := range s.steps[1:] {
		if step.keys == nil && !step.wait {
			command, _, _ := strings.Cut(step.typed, " ")
			dropping = slices.Contains(unplayable, command)
		}
		if !dropping {
			kept = append(kept, step)
		}
	}
	// In a scenario, the start-up belongs to the first step.
	if start := s.steps[0]; len(kept) > 0 {
		kept[0].replies, kept[0].dialogs, kept[0].seen = slices.Concat(start.replies, kept[0].replies), slices.Concat(start.dialogs, kept[0].dialogs), slices.Concat(start.seen, kept[0].seen)
	}
	return kept
}

func (s *splitter) last() *step { return s.steps[len(s.steps)-1] }

func (s *splitter) begin(next *step) { s.steps, s.idle = append(s.steps, next), false }

// current returns the step that an effect belongs to, which is a wait once Pi has been idle.
func (s *splitter) current() *step {
	if s.idle && len(s.steps) > 1 && !s.last().wait {
		s.begin(&step{wait: true})
	}
	return s.last()
}

func (s *splitter) add(event pi.Event) {
	// The keys that work one of Pi's own dialogs are told by its answer.
	inDialog := slices.ContainsFunc(s.dialogs, func(d *dialog) bool { return !d.answered })
	switch kind := event.Kind; {
	case kind == pi.KindTyped:
		s.begin(&step{typed: strings.TrimSpace(event.Text)})
	case kind == pi.KindFocus && !inDialog:
		s.last().drawn = event.Text
	case kind == pi.KindKey && !inDialog:
		s.addKey(key{event.Key, event.Text})
	case kind == pi.KindIdle:
		s.idle = !inDialog
	case kind == pi.KindReply:
		r := reply{says: event.Text}
		_ = json.Unmarshal(event.Data, &r.calls) // A call with no object of arguments has none.
		step := s.current()
		step.replies, s.calls = append(step.replies, r), append(s.calls, r.calls...)
	case kind == pi.KindCall || kind == pi.KindEscape:
		s.endCalls(event.Call)
	case kind == pi.KindDialog:
		step, d := s.current(), &dialog{Dialog: *event.Dialog}
		step.dialogs, s.dialogs = append(step.dialogs, d), append(s.dialogs, d)
	case kind == pi.KindAnswer:
		if i := slices.IndexFunc(s.dialogs, func(d *dialog) bool { return !d.answered && d.Title == event.Key }); i >= 0 {
			s.dialogs[i].answered, s.dialogs[i].answer = true, event.Data
		}
	case (kind == pi.KindStatus || kind == pi.KindWidget) && (s.idle || s.last().wait):
		// These may be a clock's or a spinner's.
	case slices.Contains([]pi.Kind{pi.KindNotify, pi.KindStatus, pi.KindWidget, pi.KindEntry, pi.KindBash}, kind) || kind == pi.KindMessage && event.Role == "custom":
		step := s.current()
		step.seen = append(step.seen, event)
	}
}

func (s *splitter) addKey(k key) {
	if last := s.last(); last.keys == nil || last.drawn != "" || len(last.replies)+len(last.dialogs)+len(last.seen) > 0 {
		s.begin(&step{})
	}
	step := s.last()
	if n := len(step.keys) - 1; n >= 0 && k.name == "" && step.keys[n].name == "" {
		step.keys[n].text += k.text
	} else {
		step.keys = append(step.keys, k)
	}
	s.idle = false
}

// endCalls gives a running call its result. With none, it marks them all as aborted.
func (s *splitter) endCalls(result *pi.Call) {
	for _, c := range s.calls {
		switch id, _, _ := strings.Cut(c.ID, "|"); {
		case c.result != nil:
		case result == nil:
			c.aborted = true
		case result.ID == c.ID || result.ID == id:
			c.result = result
		}
	}
}
