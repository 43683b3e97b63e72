// Package record turns a session that a person had with Pi into a scenario, and adds that to a config's text. It is pure.
package record

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
)

// A Session is what happened while a person used Pi.
type Session struct {
	Events []evidence.Event
	// Folders gives the variable that stands for each folder of the sandbox.
	Folders map[string]string
	// Mask hides the secrets that are known.
	Mask func(string) string
	// DefaultReply is what the model said when it had nothing to do.
	DefaultReply string
}

// A part is one thing that the person did, or else a wait, with what followed.
type part struct {
	typed string
	keys  []key
	wait  bool
	// drawn is the component that was waiting for keys at its end.
	drawn   string
	replies []reply
	dialogs []*dialog
	seen    []evidence.Event
}

// A key has a name, or is text.
type key struct{ name, text string }

type reply struct {
	says  string
	calls []*call
}

type call struct {
	ID, Name  string
	Arguments json.RawMessage
	// result is nil if it never ended.
	result  *evidence.Call
	aborted bool
	saves   []scenario.Save
}

type dialog struct {
	evidence.Dialog
	answered bool
	answer   json.RawMessage
}

// A splitter divides events into parts.
type splitter struct {
	// The first part is Pi's start-up.
	parts   []*part
	calls   []*call
	dialogs []*dialog
	idle    bool
}

// unplayable are Pi's own commands that end it or need an account.
var unplayable = []string{"", "/quit", "/exit", "/login", "/logout", "/share"}

func split(events []evidence.Event) []*part {
	s := &splitter{parts: []*part{{}}}
	for _, event := range events {
		s.add(event)
	}
	var kept []*part
	dropping := false
	for _, part := range s.parts[1:] {
		if part.keys == nil && !part.wait {
			command, _, _ := strings.Cut(part.typed, " ")
			dropping = slices.Contains(unplayable, command)
		}
		if !dropping {
			kept = append(kept, part)
		}
	}
	// In a scenario, the start-up belongs to the first step.
	if start := s.parts[0]; len(kept) > 0 {
		kept[0].replies, kept[0].dialogs, kept[0].seen = slices.Concat(start.replies, kept[0].replies), slices.Concat(start.dialogs, kept[0].dialogs), slices.Concat(start.seen, kept[0].seen)
	}
	return kept
}

func (s *splitter) last() *part { return s.parts[len(s.parts)-1] }

func (s *splitter) begin(next *part) { s.parts, s.idle = append(s.parts, next), false }

// current returns the part that an effect belongs to, which is a wait once Pi has been idle.
func (s *splitter) current() *part {
	if s.idle && len(s.parts) > 1 && !s.last().wait {
		s.begin(&part{wait: true})
	}
	return s.last()
}

func (s *splitter) add(event evidence.Event) {
	// The keys that work one of Pi's own dialogs are told by its answer.
	inDialog := slices.ContainsFunc(s.dialogs, func(d *dialog) bool { return !d.answered })
	switch kind := event.Kind; {
	case kind == evidence.KindTyped:
		s.begin(&part{typed: strings.TrimSpace(event.Text)})
	case kind == evidence.KindFocus && !inDialog:
		s.last().drawn = event.Text
	case kind == evidence.KindKey && !inDialog:
		s.addKey(key{event.Key, event.Text})
	case kind == evidence.KindIdle:
		s.idle = !inDialog
	case kind == evidence.KindReply:
		r := reply{says: event.Text}
		_ = json.Unmarshal(event.Data, &r.calls) // A call with no object of arguments has none.
		part := s.current()
		part.replies, s.calls = append(part.replies, r), append(s.calls, r.calls...)
	case kind == evidence.KindCall || kind == evidence.KindEscape:
		s.endCalls(event.Call)
	case kind == evidence.KindDialog:
		part, d := s.current(), &dialog{Dialog: *event.Dialog}
		part.dialogs, s.dialogs = append(part.dialogs, d), append(s.dialogs, d)
	case kind == evidence.KindAnswer:
		if i := slices.IndexFunc(s.dialogs, func(d *dialog) bool { return !d.answered && d.Title == event.Key }); i >= 0 {
			s.dialogs[i].answered, s.dialogs[i].answer = true, event.Data
		}
	case (kind == evidence.KindStatus || kind == evidence.KindWidget) && (s.idle || s.last().wait):
		// These may be a clock's or a spinner's.
	case slices.Contains([]evidence.EventKind{evidence.KindNotify, evidence.KindStatus, evidence.KindWidget, evidence.KindEntry, evidence.KindBash}, kind) || kind == evidence.KindMessage && event.Role == "custom":
		part := s.current()
		part.seen = append(part.seen, event)
	}
}

func (s *splitter) addKey(k key) {
	if last := s.last(); last.keys == nil || last.drawn != "" || len(last.replies)+len(last.dialogs)+len(last.seen) > 0 {
		s.begin(&part{})
	}
	part := s.last()
	if n := len(part.keys) - 1; n >= 0 && k.name == "" && part.keys[n].name == "" {
		part.keys[n].text += k.text
	} else {
		part.keys = append(part.keys, k)
	}
	s.idle = false
}

// endCalls gives a running call its result. With none, it marks them all as aborted.
func (s *splitter) endCalls(result *evidence.Call) {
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
