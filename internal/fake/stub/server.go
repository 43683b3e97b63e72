// Package stub stands in for what a package talks to: programs on PATH and
// HTTP servers. It carries calls and answers; its caller decides them.
package stub

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

const maxBody = 16 << 20

// A Server listens on loopback.
type Server struct {
	// URL has no final slash.
	URL    string
	server *http.Server
}

// A Handler gets each request with its body read.
type Handler = func(w http.ResponseWriter, r *http.Request, body []byte)

// Serve starts a server.
func Serve(handle Handler) (*Server, error) {
	return serve(handle, func(listener net.Listener) net.Listener { return listener })
}

func serve(handle Handler, wrap func(net.Listener) net.Listener) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting a stub server on loopback: %w", err)
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
			if err != nil {
				http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
				return
			}
			handle(w, r, body)
		}),
	}
	go server.Serve(wrap(listener)) //nolint:errcheck // it only returns once the server is closed
	return &Server{URL: "http://" + listener.Addr().String(), server: server}, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() error {
	return s.server.Close()
}
