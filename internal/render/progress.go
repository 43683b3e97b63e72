package render

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/piverify/piverify/report"
)

// Progress shows the work under way: in one status line when it is live, and
// otherwise in a line for each piece that ends. It is safe for concurrent use.
type Progress struct {
	mu       sync.Mutex
	w        io.Writer
	live     bool
	running  []*string
	finished int
	drawn    bool // the status line is on the screen
	midLine  bool // a log line is unfinished, and drawing would erase it
	closed   bool
}

// NewProgress returns a Progress that writes to w. Set live when w is a terminal.
func NewProgress(w io.Writer, live bool) *Progress {
	return &Progress{w: w, live: live}
}

// Start announces a piece of work. Calls of done after the first do nothing.
func (p *Progress) Start(label string) (done func(ok bool)) {
	label = Plain(label)
	began := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = append(p.running, &label)
	p.redraw()
	return func(ok bool) { p.finish(&label, ok, time.Since(began)) }
}

func (p *Progress) finish(label *string, ok bool, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.running, label)
	if i < 0 || p.closed {
		return
	}
	p.running = slices.Delete(p.running, i, i+1)
	p.finished++
	if p.live {
		p.redraw()
		return
	}
	status := report.Failed
	if ok {
		status = report.Passed
	}
	fmt.Fprintf(p.w, "%s %s (%s)\n", mark(status), *label, duration(took.Milliseconds()))
}

// Write passes log lines through, above the status line.
func (p *Progress) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	n, err := p.w.Write(b)
	if n > 0 {
		p.midLine = b[n-1] != '\n'
	}
	p.redraw()
	return n, err
}

// Close removes the status line for good. Log lines still pass through.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.closed = true
}

func (p *Progress) erase() {
	if p.drawn {
		fmt.Fprint(p.w, "\r"+ansi.EraseLineRight)
		p.drawn = false
	}
}

func (p *Progress) redraw() {
	p.erase()
	if !p.live || p.closed || p.midLine || len(p.running) == 0 {
		return
	}
	line := fmt.Sprintf("[%d done] %s", p.finished, *p.running[0])
	for _, label := range p.running[1:] {
		line += " · " + *label
	}
	// A line that wraps could not be erased.
	fmt.Fprint(p.w, ansi.Truncate(line, p.width()-1, "…"))
	p.drawn = true
}

func (p *Progress) width() int {
	if file, ok := p.w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}
