package proc

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
)

const (
	// kept is how many bytes a Capture holds of the head, and of the tail.
	kept = 128 << 10
	// excerptWidth is the longest line of an Excerpt, in bytes.
	excerptWidth = 400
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

// Excerpt shortens output for a report to about the given number of lines,
// taken from its head and its tail, and shortens each long line.
func Excerpt(text string, lines int) string {
	all := strings.Split(strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	if len(all) > lines+1 {
		head, tail := all[:lines/2:lines/2], all[len(all)-(lines-lines/2):]
		all = append(append(head, fmt.Sprintf("… %d lines left out …", len(all)-lines)), tail...)
	}
	for i, line := range all {
		if len(line) > excerptWidth {
			// As above, the cut falls between words.
			all[i] = line[:strings.LastIndexAny(line[:excerptWidth], " \t,\"'")+1] + "…"
		}
	}
	return strings.TrimRight(strings.Join(all, "\n"), " \n")
}
