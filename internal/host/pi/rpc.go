package pi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/slicex"
)

// maxNoise is how much of the text that is not Pi's is kept as evidence, in bytes.
const maxNoise = 2 << 10

// command sends an RPC command and waits for its response.
func (s *Session) command(waitingFor, kind string, fields map[string]any) (json.RawMessage, error) {
	return s.response(waitingFor, s.rpc.request(func(id int) any {
		record := map[string]any{"id": strconv.Itoa(id), "type": kind}
		maps.Copy(record, fields)
		return record
	}))
}

// beginCommand returns once Pi has begun a slash command. Pi's own response comes only when its handler has returned.
func (s *Session) beginCommand(waitingFor, text string) error {
	s.rpc.send(map[string]any{"type": "prompt", "message": text})
	_, err := s.command(waitingFor, "get_state", nil)
	return err
}

func (s *Session) rpcReader() *lineWriter {
	// A response may follow a flood of noise on the same line.
	return &lineWriter{limit: maxRecord, line: s.readRPC, tail: s.readRPC, unfinished: s.readLastRPC, overflow: func(start []byte) {
		if bytes.HasPrefix(start, []byte(`{"`)) {
			s.abort(errRecordTooLong)
		} else {
			s.noteNoise(start)
		}
	}}
}

// splitNoise separates a line of Pi's stdout into a record and what a package
// wrote before it. Either may be empty.
func splitNoise(line []byte) (noise, record []byte) {
	// Trying every brace of a long line would take for ever.
	const tries = 16
	for start, n := 0, 0; n < tries; n++ {
		i := bytes.Index(line[start:], []byte(`{"`))
		if i < 0 {
			break
		}
		start += i
		if rest := line[start:]; gjson.GetBytes(rest, "type").Type == gjson.String && json.Valid(rest) {
			return line[:start], rest
		}
		start++
	}
	return line, nil
}

func (s *Session) readRPC(line []byte) {
	noise, record := splitNoise(line)
	s.noteNoise(noise)
	get := func(path string) gjson.Result { return gjson.GetBytes(record, path) }
	switch get("type").String() {
	case "response":
		r := response{data: json.RawMessage(get("data").Raw)}
		if !get("success").Bool() {
			r.refusal = cmp.Or(get("error").String(), "Pi gave no reason")
		}
		s.rpc.deliver(int(get("id").Int()), r)
	// The probe sees to the rest, unless it cannot follow this Pi.
	case "extension_error":
		t := thrown{Path: get("extensionPath").String(), Event: get("event").String(), Message: get("error").String()}
		s.note(func(seen *observed) {
			if len(seen.rpcErrors) < maxErrors {
				seen.rpcErrors = slicex.AppendNew(seen.rpcErrors, t)
			}
		})
	case "extension_ui_request":
		switch get("method").String() {
		case "confirm", "select", "input", "editor":
			s.rpc.send(map[string]any{"type": "extension_ui_response", "id": get("id").String(), "confirmed": true, "value": get("options.0").String()})
		}
	}
}

// recordStart matches how Pi's records begin, or as much of that as there is.
var recordStart = regexp.MustCompile(`\{"(type|id)":"|\{("(t(ype?|y)?|id?)?"?:?)?$`)

// readLastRPC reads the end of the stream. Pi 0.74 exits without waiting for
// its output to drain, so a record that is cut short there is Pi's, and no noise.
func (s *Session) readLastRPC(line []byte) {
	if start := recordStart.FindIndex(line); start != nil && !json.Valid(line[start[0]:]) {
		line = line[:start[0]]
	}
	s.readRPC(line)
}

func (s *Session) noteNoise(text []byte) {
	if len(bytes.TrimSpace(text)) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if room := maxNoise - len(s.seen.noise); room > 0 {
		s.seen.noise += string(text[:min(len(text), room)]) + "\n"
	}
}
