package pi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"time"
)

// A session's events are limited, since whoever listens keeps them.
const (
	maxEvents     = 200_000
	maxEventBytes = 48 << 20
	// maxErrors bounds the distinct errors that are kept. Refusals of made-up input count too.
	maxErrors = 200
)

// ErrTooMuch says that a session passed its limits.
var ErrTooMuch = fmt.Errorf("the package sent more than the limit of %d events or %d MiB in one session\n  fix: look for a loop around a notice, a dialog or an entry", maxEvents, maxEventBytes>>20)

// A probeRecord is an event (Kind), a question (Kind and ID) or a response (Reply).
type probeRecord struct {
	Kind  string          `json:"kind"`
	ID    int             `json:"id"`
	Reply int             `json:"reply"`
	Data  json.RawMessage `json:"data"`
	Error string          `json:"error"`
}

// ask calls one of the probe's handlers and decodes its result into result, which may be nil.
func (s *Session) ask(waitingFor, method string, params, result any) error {
	if !s.hello.fired() {
		return ErrGone
	}
	data, err := s.response(waitingFor, s.probe.request(func(id int) any {
		return map[string]any{"id": id, "method": method, "data": params}
	}))
	if err != nil || result == nil || len(data) == 0 {
		return err
	}
	return json.Unmarshal(data, result)
}

// serveProbe reads the probe's connection until Pi has ended.
func (s *Session) serveProbe(listener net.Listener, token string) {
	defer s.probeRead.fire()
	defer func() { <-s.process.Done() }()
	conn := acceptProbe(listener, token)
	if conn == nil {
		return
	}
	defer func() { _ = conn.Close() }()
	s.probe.connect(conn)
	_, _ = io.Copy(&lineWriter{limit: maxRecord, line: s.readProbe, overflow: func([]byte) { s.abort(errRecordTooLong) }}, conn)
}

// acceptProbe waits for the connection that knows the token: others on this machine can reach the port too.
func acceptProbe(listener net.Listener, token string) net.Conn {
	greeting := `{"token":"` + token + "\"}\n"
	for {
		conn, err := listener.Accept()
		if err != nil {
			return nil
		}
		received := make([]byte, len(greeting))
		_ = conn.SetReadDeadline(time.Now().Add(30 * time.Second))
		if _, err := io.ReadFull(conn, received); err == nil && string(received) == greeting {
			_ = conn.SetReadDeadline(time.Time{})
			return conn
		}
		_ = conn.Close()
	}
}

func (s *Session) readProbe(line []byte) {
	var record probeRecord
	if json.Unmarshal(line, &record) != nil {
		return
	}
	if record.Reply != 0 {
		s.probe.deliver(record.Reply, response{data: record.Data, refusal: record.Error})
		return
	}
	s.events, s.eventBytes = s.events+1, s.eventBytes+len(line)
	if s.events > maxEvents || s.eventBytes > maxEventBytes {
		s.abort(ErrTooMuch)
		return
	}
	if answer := s.handle(record); record.ID != 0 {
		s.probe.send(map[string]any{"id": record.ID, "data": answer})
	}
}

// handle acts on a record, and returns the answer if it is a question.
func (s *Session) handle(record probeRecord) any {
	switch record.Kind {
	case "hello":
		s.note(func(seen *observed) { seen.broken = decode[struct{ Broken string }](record.Data).Broken })
		s.hello.fire()
	case "bound":
		s.bound.fire()
	case "finished":
		s.finished.fire()
	case "snapshot":
		s.note(func(seen *observed) { seen.last = new(decode[Snapshot](record.Data)) })
	case "uncaught":
		s.note(func(seen *observed) { seen.uncaught = cmp.Or(seen.uncaught, new(decode[Thrown](record.Data))) })
	case "exit":
		s.note(func(seen *observed) { seen.exit = cmp.Or(seen.exit, new(decode[Thrown](record.Data))) })
	case "error":
		thrown := decode[Thrown](record.Data)
		s.note(func(seen *observed) { seen.errors = addError(seen.errors, thrown) })
		s.options.OnEvent(Event{Kind: KindError, Error: &thrown})
	case "lacking":
		s.note(func(seen *observed) {
			seen.lacking = cmp.Or(seen.lacking, decode[struct{ What string }](record.Data).What)
		})
	case "package":
		return s.options.Home.Package
	case "entryPoint":
		s.keepEntryPoint(record.Data)
	case "coverage":
		s.keepCoverage(record.Data)
	case "decide":
		call := decode[Call](record.Data)
		call.ID = modelsID(call.ID)
		return s.options.OnCall(call)
	default:
		return s.handleEvent(record)
	}
	return nil
}

func (s *Session) handleEvent(record probeRecord) any {
	event := decode[Event](record.Data)
	event.Kind = Kind(record.Kind)
	if event.Call != nil {
		event.Call.ID = modelsID(event.Call.ID)
	}
	s.options.OnEvent(event)
	if event.Dialog != nil {
		return s.options.OnDialog(*event.Dialog)
	}
	return nil
}

// decode keeps the fields that fit: a package can put any value anywhere.
func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func (s *Session) note(change func(*observed)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.seen)
}

// addError adds an error to a bounded list, unless it is a repeat.
func addError(list []Thrown, thrown Thrown) []Thrown {
	if len(list) >= maxErrors || slices.ContainsFunc(list, func(known Thrown) bool {
		return known.Path == thrown.Path && known.Event == thrown.Event && known.Message == thrown.Message
	}) {
		return list
	}
	return append(list, thrown)
}

// itemID is what Pi adds to the id of a call that came through OpenAI's Responses API.
var itemID = regexp.MustCompile(`\|fc_\w+`)

// modelsID returns the id that the model gave a call.
func modelsID(id string) string { return itemID.ReplaceAllString(id, "") }
