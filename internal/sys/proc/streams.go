package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// After a child has ended, what it wrote is still in the pipe, and a descendant
// that escaped may hold the pipe for ever. These bound the last reads.
const (
	drainWait  = 250 * time.Millisecond
	drainReads = 32
)

// streams owns the pipes or the terminal between piverify and a child.
type streams struct {
	ours, theirs []*os.File
	pumps        sync.WaitGroup
}

func (p *Process) connectPipes(spec Spec) error {
	s := &p.streams
	if spec.Input {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return err
		}
		s.ours, s.theirs = append(s.ours, ours), append(s.theirs, theirs)
		p.Stdin, p.cmd.Stdin = ours, theirs
	}
	var err error
	if p.cmd.Stdout, err = s.pipeTo(spec.Stdout); err != nil {
		return err
	}
	p.cmd.Stderr, err = s.pipeTo(&p.stderr)
	return err
}

func (s *streams) pipeTo(sink io.Writer) (*os.File, error) {
	ours, theirs, err := os.Pipe()
	if err == nil {
		s.read(ours, theirs, sink)
	}
	return theirs, err
}

func (s *streams) read(ours, theirs *os.File, sink io.Writer) {
	s.ours, s.theirs = append(s.ours, ours), append(s.theirs, theirs)
	s.pumps.Go(func() {
		if !errors.Is(pump(sink, ours), os.ErrDeadlineExceeded) {
			return
		}
		buffer := make([]byte, 64<<10)
		for range drainReads {
			_ = ours.SetReadDeadline(time.Now().Add(drainWait))
			n, err := ours.Read(buffer)
			_, _ = sink.Write(buffer[:n])
			if err != nil {
				return
			}
		}
	})
}

// pump copies until a read fails. It outlasts a sink that fails, so that the child never blocks on it.
func pump(sink io.Writer, source io.Reader) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := source.Read(buffer)
		_, _ = sink.Write(buffer[:n])
		if err != nil {
			return err
		}
	}
}

func (s *streams) closeChildEnds() {
	for _, f := range s.theirs {
		_ = f.Close()
	}
}

// finish reads what is left and closes our ends.
func (s *streams) finish() {
	for _, f := range s.ours {
		if f.SetReadDeadline(time.Now()) != nil {
			// Without deadlines, as on Windows, only closing the file ends a read.
			defer time.AfterFunc(4*drainWait, func() { _ = f.Close() }).Stop()
		}
	}
	s.pumps.Wait()
	for _, f := range s.ours {
		_ = f.Close()
	}
}
