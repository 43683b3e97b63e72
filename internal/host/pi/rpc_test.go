package pi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

func idleSession(t *testing.T) *Session {
	s := &Session{bound: newSignal()}
	s.ctx, s.abort = context.WithCancelCause(t.Context())
	s.rpc.connect(io.Discard)
	return s
}

func TestResponseBehindNoise(t *testing.T) {
	s := idleSession(t)
	answer := s.rpc.request(func(int) any { return nil })
	_, _ = io.WriteString(s.rpcReader(), "{\"log\":1}\n{\"id\":\"1\",\"type\":\"bash_update\"}\nno newline{\"id\":\"1\",\"type\":\"response\",\"success\":true,\"data\":\"a\u2028b\"}\n")
	if got := string((<-answer).data); got != "\"a\u2028b\"" || s.seen.noise != "{\"log\":1}\nno newline\n" {
		t.Errorf("response %q, noise %q", got, s.seen.noise)
	}
}

func TestResponseBehindNoiseOverTheLimit(t *testing.T) {
	const response = `{"id":"1","type":"response","success":true,"data":7}` + "\n"
	// The limit is passed in the noise, or in the response.
	for _, noise := range []int{90, 1 << 17} {
		s := idleSession(t)
		answer, reader := s.rpc.request(func(int) any { return nil }), s.rpcReader()
		reader.limit = 100
		for piece := range slices.Chunk([]byte(strings.Repeat("x", noise)+response), 7) {
			_, _ = reader.Write(piece)
		}
		if len(answer) == 0 || string((<-answer).data) != "7" {
			t.Errorf("the response after %d bytes is lost", noise)
		}
	}
}

func TestARecordCutAtExitIsNoNoise(t *testing.T) {
	const record = `{"type":"message_end","message":{"content":[{"type":"text","text":"a"}]}}`
	for length := range len(record) + 1 {
		for before, want := range map[string]string{"": "", "progress": "progress\n", "{\"type\":\"own\n": "{\"type\":\"own\n"} {
			s := idleSession(t)
			reader := s.rpcReader()
			_, _ = io.WriteString(reader, before+record[:length])
			if reader.flush(); s.seen.noise != want {
				t.Errorf("%q gave the noise %q, want %q", before+record[:length], s.seen.noise, want)
			}
		}
	}
}

func TestRPCErrorThatOvertakesTheProbe(t *testing.T) {
	s := idleSession(t)
	var got []evidence.Error
	s.options.Home, s.options.OnError = &sandbox.Home{}, func(e evidence.Error) { got = append(got, e) }
	s.readRPC([]byte(`{"type":"extension_error","extensionPath":"/a.ts","event":"session_start","error":"boom"}`))
	s.readProbe([]byte(`{"kind":"bound"}`))
	s.loaded = true
	s.readProbe([]byte(`{"kind":"error","data":{"path":"/a.ts","event":"session_start","message":"boom","stack":"at /a.ts:2:1"}}`))
	if _, last := s.outcome(ending{asked: true}, proc.Result{}); len(got) != 1 || len(last) > 0 {
		t.Errorf("got %+v and then %+v, want only the probe's account", got, last)
	}
}

func TestRecordLimit(t *testing.T) {
	for start, want := range map[string]error{`{"type":"`: errRecordTooLong, "noise": nil} {
		s := idleSession(t)
		reader := s.rpcReader()
		reader.limit = 100
		_, _ = io.WriteString(reader, start+strings.Repeat("x", 100))
		if got := context.Cause(s.ctx); !errors.Is(got, want) {
			t.Errorf("a long line that starts with %s: got %v, want %v", start, got, want)
		}
	}
}

// However the stream is cut, the lines are those between LFs, less the ones over the limit.
func FuzzRPCReader(f *testing.F) {
	f.Add([]byte("{\"type\":\"response\",\"id\":\"1\"}\r\n\nx{\"type\":\"extension_error\"}\n"+strings.Repeat("y", 80)+"\nlast"), uint8(3))
	f.Add([]byte(`{"type":"extension_ui_request","method":"select","options":[1]}`), uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		const limit = 70
		s := idleSession(t)
		var got []string
		overflows := 0
		reader := &lineWriter{limit: limit, overflow: func([]byte) { overflows++ }, line: func(line []byte) {
			if len(line) > 0 {
				got = append(got, string(line))
			}
			if noise, record := splitNoise(line); !bytes.Equal(slices.Concat(noise, record), line) || len(record) > 0 && !json.Valid(record) {
				t.Errorf("%q was split into %q and %q", line, noise, record)
			}
			s.readRPC(line)
		}}
		for piece := range slices.Chunk(stream, int(size)+1) {
			_, _ = reader.Write(piece)
		}
		reader.flush()
		lines := slices.DeleteFunc(strings.Split(string(stream), "\n"), func(line string) bool { return line == "" })
		all := len(lines)
		lines = slices.DeleteFunc(lines, func(line string) bool { return len(line) > limit })
		if !slices.Equal(got, lines) || overflows != all-len(lines) {
			t.Errorf("got %q and %d overflows, want %q and %d", got, overflows, lines, all-len(lines))
		}
	})
}
