// Package serve is the binary's end of piverify/test. It reads requests and writes responses as lines of JSON,
// and calls the test's functions in the same way. It adds nothing to what a playbook can do.
package serve

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// A request opens a session, plays steps in one or closes one. With no Session it is the Result of a function.
type request struct {
	ID      int
	Session int
	Open    json.RawMessage
	Steps   json.RawMessage
	// Lcov is the file to which a session that is closed adds its coverage.
	Lcov   string
	Result json.RawMessage
}

// A response ends the request with its ID or, with a Function, is a call of that.
type response struct {
	ID       int             `json:"id"`
	Function string          `json:"function,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
	Error    string          `json:"error,omitempty"`
	// Findings are those that the Error describes. Dir is what their files are relative to.
	Findings []report.Finding `json:"findings,omitempty"`
	Dir      string           `json:"dir,omitempty"`
}

type server struct {
	testbed func() (*pipeline.Testbed, error)

	mu       sync.Mutex
	out      *json.Encoder
	sessions map[int]*session
	// calls has a channel for the result of each call of a function that is under way.
	calls    map[int]chan json.RawMessage
	lastCall int
}

var errGone = errors.New("the test has ended")

// Serve answers requests until its input ends, as it does when the test is killed, and then ends all that it has started.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options pipeline.Options, testRun string) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &server{out: json.NewEncoder(out), sessions: map[int]*session{}, calls: map[int]chan json.RawMessage{}}
	s.testbed = sync.OnceValues(func() (*pipeline.Testbed, error) { return pipeline.OpenTestbed(ctx, options, testRun) })
	requests := make(chan request)
	go func() {
		defer cancel(errGone)
		for decoder := json.NewDecoder(in); ; {
			var r request
			if decoder.Decode(&r) != nil {
				return
			}
			requests <- r
		}
	}()
	var handling sync.WaitGroup
	for ctx.Err() == nil {
		select {
		case r := <-requests:
			handling.Go(func() { s.handle(ctx, r) })
		case <-ctx.Done():
		}
	}
	handling.Wait()
	for _, open := range s.sessions {
		_, _ = open.Close() // Nobody is left to tell.
	}
	if testbed, err := s.testbed(); err == nil {
		testbed.Close(ctx)
	}
}

func (s *server) handle(ctx context.Context, r request) {
	if r.Session == 0 {
		s.locked(func() {
			if result := s.calls[r.ID]; result != nil {
				result <- r.Result
				delete(s.calls, r.ID)
			}
		})
		return
	}
	done := response{ID: r.ID}
	testbed, err := s.testbed()
	if err == nil {
		done.Dir = testbed.Dir()
		done.Value, err = s.act(ctx, testbed, r)
	}
	if failure, is := errors.AsType[*pipeline.Failure](err); is {
		var text strings.Builder
		_ = render.Findings(&text, failure.Findings, render.Options{}) // A Builder does not fail.
		done.Error, done.Findings = strings.TrimSpace(text.String()), failure.Findings
	} else if err != nil {
		done.Error = err.Error()
	}
	s.send(done)
}

// call returns the result of a function of the test's.
func (s *server) call(ctx context.Context, function string, received []byte) ([]byte, error) {
	id, result := 0, make(chan json.RawMessage, 1)
	s.locked(func() {
		s.lastCall++
		id, s.calls[s.lastCall] = s.lastCall, result
	})
	s.send(response{ID: id, Function: function, Value: received})
	select {
	case value := <-result:
		if value == nil {
			return nil, errors.New("it threw")
		}
		return value, nil
	case <-ctx.Done():
		return nil, errGone
	}
}

func (s *server) send(r response) {
	s.locked(func() { _ = s.out.Encode(r) }) // If the test has gone, the input ends too.
}

func (s *server) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}
