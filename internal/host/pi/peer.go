package pi

import (
	"encoding/json"
	"io"
	"sync"
)

// A response answers one request, to Pi or to the probe.
type response struct {
	data    json.RawMessage
	refusal string
}

// A peer is the sending half of a stream of JSON lines, with the requests that await their responses.
type peer struct {
	mu      sync.Mutex
	lastID  int
	waiting map[int]chan response

	writing sync.Mutex
	out     io.Writer
}

// request sends the record made for a new id, and returns where its response will arrive.
func (p *peer) request(record func(id int) any) <-chan response {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting == nil {
		p.waiting = map[int]chan response{}
	}
	p.lastID++
	answer := make(chan response, 1)
	p.waiting[p.lastID] = answer
	p.send(record(p.lastID))
	return answer
}

// send does not wait for a Pi that has stopped reading. A failed write shows as a missing response.
func (p *peer) send(record any) { go p.write(record) }

func (p *peer) write(record any) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = json.NewEncoder(p.out).Encode(record)
}

func (p *peer) connect(out io.Writer) {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.out = out
}

func (p *peer) deliver(id int, r response) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if answer, found := p.waiting[id]; found {
		answer <- r
		delete(p.waiting, id)
	}
}

// A signal is an event that happens once.
type signal struct {
	once sync.Once
	done chan struct{}
}

func newSignal() *signal { return &signal{done: make(chan struct{})} }

func (s *signal) fire() { s.once.Do(func() { close(s.done) }) }

func (s *signal) fired() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}
