package pi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"regexp"
	"time"

	"github.com/piverify/piverify/internal/evidence"
)

// A step's events are limited, since whoever listens keeps them.
const (
	maxEvents     = 200_000
	maxEventBytes = 48 << 20
	// maxErrors bounds each list of errors that a session keeps.
	maxErrors = 200
)

// errTooMuch says that a step passed its limits.
var errTooMuch = fmt.Errorf("the package sent more than the limit of %d events or %d MiB in one step\n  fix: look for a loop around a notice, a dialog or an entry", maxEvents, maxEventBytes>>20)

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

// serveProbe reads the probe's records until Pi has ended. They come on its connection, unless they are spooled.
func (s *Session) serveProbe(listener net.Listener, token string, spooled *spool) {
	defer s.probeRead.fire()
	defer func() { <-s.process.Done() }()
	if spooled != nil {
		defer spooled.remove()
	}
	conn := acceptProbe(listener, token)
	if conn == nil {
		return
	}
	defer func() { _ = conn.Close() }()
	s.probe.connect(conn)
	var records io.Reader = conn
	if spooled != nil {
		spooled.bell, records = conn, spooled
	}
	_, _ = io.Copy(&lineWriter{limit: maxRecord, line: s.readProbe, overflow: func([]byte) { s.abort(errRecordTooLong) }}, records)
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
	// These keep nothing, and come with every call of a hook and every frame.
	switch record.Kind {
	case "enter":
		s.enter(decode[entered](record.Data))
		return
	case "drawn":
		_, _ = s.terminal.Write(decode[[]byte](record.Data))
		return
	case "leave":
		s.leave(decode[entered](record.Data).ID)
		return
	}
	var tooMuch bool
	s.note(func(seen *observed) {
		seen.events, seen.eventBytes = seen.events+1, seen.eventBytes+len(line)
		tooMuch = seen.events > maxEvents || seen.eventBytes > maxEventBytes
	})
	if tooMuch {
		s.abort(errTooMuch)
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
		e := s.keepError(decode[thrown](record.Data), evidence.Uncaught)
		s.note(func(seen *observed) { seen.uncaught = cmp.Or(seen.uncaught, &e) })
	case "exit":
		e := s.keepError(decode[thrown](record.Data), evidence.EndedPi)
		s.note(func(seen *observed) { seen.exit = cmp.Or(seen.exit, &e) })
	case "error":
		s.options.OnError(s.keepError(decode[thrown](record.Data), evidence.ToPi))
	case "breach":
		s.options.OnError(s.keepError(decode[thrown](record.Data), evidence.Noticed))
	case "printer":
		s.note(func(seen *observed) { seen.printer = decode[thrown](record.Data) })
	case "caught":
		// An error with frames only in a bundled dependency is that one's own affair.
		if e := s.keepError(decode[thrown](record.Data), evidence.Caught); e.Line > 0 {
			s.options.OnError(e)
		}
	case "programsWorking":
		return s.process.ProgramsWorking()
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
		call := decode[evidence.Call](record.Data)
		call.ID = modelsID(call.ID)
		return s.options.OnCall(call)
	default:
		return s.handleEvent(record)
	}
	return nil
}

func (s *Session) handleEvent(record probeRecord) any {
	event := decode[evidence.Event](record.Data)
	event.Kind = evidence.EventKind(record.Kind)
	if event.Call != nil {
		event.Call.ID = modelsID(event.Call.ID)
	}
	if event.Kind == evidence.KindRequest {
		s.note(func(seen *observed) {
			if seen.requestsLeft--; seen.requestsLeft == -1 {
				offer(s.endless)
			}
		})
	}
	if event.Dialog != nil {
		return s.options.OnDialog(*event.Dialog)
	}
	s.options.OnEvent(event)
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

// itemID is what Pi adds to the id of a call that came through OpenAI's Responses API.
var itemID = regexp.MustCompile(`\|fc_\w+`)

// modelsID returns the id that the model gave a call.
func modelsID(id string) string { return itemID.ReplaceAllString(id, "") }
