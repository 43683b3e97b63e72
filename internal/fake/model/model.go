// Package model is a scripted model on loopback. It speaks OpenAI's Chat Completions
// and Responses, Anthropic's Messages and Google's generateContent.
package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

const (
	// maxRequest is the largest request body, in bytes.
	maxRequest = 32 << 20
	// maxUnanswered is how many requests in other APIs are kept.
	maxUnanswered = 8
	// mainPath begins the path of the main agent's requests to a package's provider. The probe puts it there.
	mainPath = "/piverify-main/"
)

// A Reply is what the model does: it says Text and makes Calls, or fails.
type Reply struct {
	Thinking, Text string
	Calls          []Call
	// Whole sends a streamed reply in as few events as its API allows, and at once. Cut and Stall end it halfway.
	Whole, Cut, Stall bool
	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status int
}

// A Call asks for a tool to be run.
type Call struct {
	ID        string
	Name      string
	Arguments json.RawMessage
}

// A Server answers each request with what its script returns.
type Server struct {
	// URL is the API's base, such as http://127.0.0.1:4000/v1.
	URL string

	server     *http.Server
	mu         sync.Mutex
	script     func(Request) Reply
	unanswered []Request
}

// Start starts a server. It calls script for one request at a time.
func Start(script func(Request) Reply) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot listen on loopback for the scripted model: %w", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String() + "/v1", script: script}
	s.server = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// Close stops the server. Once it has returned, the script is not called again.
func (s *Server) Close() {
	_ = s.server.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = func(Request) Reply { return Reply{Status: http.StatusServiceUnavailable} }
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	write := writerFor(r)
	if write != nil && err == nil && !json.Valid(body) {
		err = errors.New("it is not JSON")
	}
	if write == nil || err != nil {
		s.mu.Lock()
		if len(s.unanswered) < maxUnanswered {
			s.unanswered = append(s.unanswered, Request{Path: r.URL.Path, Raw: body})
		}
		s.mu.Unlock()
		if write == nil {
			writeError(w, http.StatusNotFound, "the scripted model speaks only OpenAI's Chat Completions and Responses, Anthropic's Messages and Google's generateContent")
		} else {
			writeError(w, http.StatusBadRequest, "the scripted model cannot read the request: "+err.Error())
		}
		return
	}
	request := ParseRequest(body)
	request.Path, request.Main = r.URL.Path, request.Main || strings.HasPrefix(r.URL.Path, mainPath)
	if match := googlePath.FindStringSubmatch(r.URL.Path); match != nil {
		request.Model, request.streamed = match[1], match[2] == "streamG"
	}
	s.mu.Lock()
	reply := s.script(request)
	s.mu.Unlock()
	if reply.Status != 0 {
		writeError(w, reply.Status, reply.Text)
		return
	}
	whole := httptest.NewRecorder()
	write(whole, request, reply.complete())
	w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
	deliver(r.Context(), w, whole.Body.Bytes(), reply)
}

// writerFor returns what answers in the API that a request is for, or nil.
func writerFor(r *http.Request) func(http.ResponseWriter, Request, Reply) {
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/chat/completions"):
		return writeChat
	case strings.HasSuffix(path, "/responses"):
		return writeResponses
	case strings.HasSuffix(path, "/v1/messages"):
		return writeAnthropic
	case googlePath.MatchString(path):
		return writeGoogle
	}
	return nil
}

// Unanswered returns the requests since the last call that were in no API of the server's. They have only Path and Raw.
func (s *Server) Unanswered() (requests []Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.unanswered = s.unanswered, nil
	return requests
}
