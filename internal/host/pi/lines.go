package pi

import (
	"bytes"
	"fmt"
	"slices"
)

// maxRecord is the longest record that Pi or the probe may send, in bytes.
const maxRecord = 32 << 20

var errRecordTooLong = fmt.Errorf("a record from Pi is longer than the limit of %d MiB\n  fix: have the tool or message carry less; no model accepts as much", maxRecord>>20)

// A lineWriter splits what is written to it on LF alone, since JSON may hold other line separators.
type lineWriter struct {
	limit int
	// line gets each line, which is valid only during the call.
	line func(data []byte)
	// overflow gets the start of a line that passes the limit. Its middle is dropped, and tail, if set, gets its end.
	overflow func(start []byte)
	tail     func(end []byte)
	// unfinished, if set, gets a last line that has no LF, in place of line.
	unfinished func(data []byte)

	// parts is the unfinished line. Pieces, unlike one growing slice, take no more memory than they hold.
	parts    [][]byte
	size     int
	dropping bool
	// last is the end of the line that is being dropped.
	last []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte{'\n'})
		rest = after
		switch {
		case w.dropping:
			w.drop(part)
		case w.size+len(part) > w.limit:
			pieces := slices.Concat(w.parts, [][]byte{part})
			w.overflow(pieces[0])
			for _, piece := range pieces {
				w.drop(piece)
			}
			w.parts, w.size, w.dropping = nil, 0, true
		case ended && w.size == 0:
			w.line(part)
		case len(part) > 0:
			w.keep(part)
		}
		if ended {
			w.end(w.line)
		}
	}
	return len(data), nil
}

func (w *lineWriter) keep(part []byte) {
	const smallPiece = 4 << 10
	if last := len(w.parts) - 1; last >= 0 && len(w.parts[last]) < smallPiece {
		w.parts[last] = append(w.parts[last], part...)
	} else {
		w.parts = append(w.parts, bytes.Clone(part))
	}
	w.size += len(part)
}

func (w *lineWriter) drop(part []byte) {
	const tailSize = 64 << 10
	w.last = append(w.last, part...)
	w.last = w.last[max(0, len(w.last)-tailSize):]
}

// flush ends the stream.
func (w *lineWriter) flush() {
	if w.unfinished != nil {
		w.end(w.unfinished)
	}
	w.end(w.line)
}

func (w *lineWriter) end(deliver func([]byte)) {
	if w.dropping && w.tail != nil {
		w.tail(w.last)
	}
	line := bytes.Join(w.parts, nil)
	w.parts, w.size, w.dropping, w.last = nil, 0, false, nil
	if len(line) > 0 {
		deliver(line)
	}
}
