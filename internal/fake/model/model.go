// Package model is a scripted model behind OpenAI's chat completions API, on loopback.
package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// maxRequest is the largest request body, in bytes.
const maxRequest = 32 << 20

// A Reply is what the model does: it says Text and makes Calls, or fails.
type Reply struct {
	Text  string
	Calls []Call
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

	server *http.Server
	mu     sync.Mutex
	script func(Request) Reply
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
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		writeError(w, http.StatusNotFound, "the scripted model serves only POST /chat/completions")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err == nil && !json.Valid(body) {
		err = errors.New("it is not JSON")
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, "the scripted model cannot read the request: "+err.Error())
		return
	}
	request := ParseRequest(body)
	s.mu.Lock()
	reply := s.script(request)
	s.mu.Unlock()
	if reply.Status != 0 {
		writeError(w, reply.Status, reply.Text)
		return
	}
	writeReply(w, request, reply)
}
