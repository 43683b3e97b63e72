package proc

import (
	"bytes"
	"fmt"
	"sync"
)

const (
	// kept is how many bytes a Capture holds of the head, and of the tail.
	kept = 128 << 10
)

// A Capture is a writer that keeps the head and the tail of what it is given.
// The zero value is ready, and safe for concurrent use.
type Capture struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (c *Capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(data))
	fits := min(len(data), kept-len(c.head))
	c.head = append(c.head, data[:fits]...)
	c.tail = append(c.tail, last(data[fits:], kept)...)
	if len(c.tail) > 2*kept {
		c.tail = append(c.tail[:0], last(c.tail, kept)...)
	}
	return len(data), nil
}

// String returns what was kept, with a line that stands for what was not.
func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	head, tail := c.head, last(c.tail, kept)
	if c.total == int64(len(head)+len(tail)) {
		return string(head) + string(tail)
	}
	// Cutting between words leaves no half of a secret, which masking would miss.
	head = head[:bytes.LastIndexAny(head, " \n")+1]
	if i := bytes.IndexAny(tail, " \n"); i >= 0 {
		tail = tail[i+1:]
	}
	return fmt.Sprintf("%s\n… %d bytes left out …\n%s", head, c.total-int64(len(head)+len(tail)), tail)
}

func last(data []byte, n int) []byte {
	return data[max(0, len(data)-n):]
}
