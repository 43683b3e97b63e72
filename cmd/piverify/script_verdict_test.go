package main

// The commands of the verdict group:
//
//	counter start   starts a loopback server, at $COUNTER, that counts its requests
//	counter PATH N  it has had N for PATH
//	utf16 FILE      saves the file as UTF-16, with a byte order mark

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func init() {
	commands["counter"], commands["utf16"] = cmdCounter, cmdUTF16
}

// A counter counts requests by their path.
type counter struct {
	mu   sync.Mutex
	hits map[string]int
}

func (c *counter) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hits[request.URL.Path]++
}

func cmdCounter(ts *testscript.TestScript, negate bool, args []string) {
	c := &stateOf(ts).counter
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Equal(args, []string{"start"}) {
		c.hits = map[string]int{}
		server := httptest.NewServer(c)
		ts.Defer(server.Close)
		ts.Setenv("COUNTER", server.URL)
		ts.Setenv("COUNTER_PORT", strings.TrimPrefix(server.URL, "http://127.0.0.1:"))
		return
	}
	need(ts, !negate && len(args) == 2 && c.hits != nil, "counter start, then counter PATH N")
	if strconv.Itoa(c.hits[args[0]]) != args[1] {
		ts.Fatalf("the requests were %v", c.hits)
	}
}

func cmdUTF16(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 1, "utf16 FILE")
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ts.ReadFile(args[0]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
