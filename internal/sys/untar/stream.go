package untar

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
)

func decompress(archive io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(archive, 64<<10)
	if !startsGzip(buffered) {
		return buffered, nil
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, err
	}
	unzipped.Multistream(false)
	return &gzipMembers{raw: buffered, current: unzipped}, nil
}

// gzipMembers reads gzip streams that follow each other and, like npm, ignores padding after the last.
type gzipMembers struct {
	raw     *bufio.Reader
	current *gzip.Reader
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	n, err := g.current.Read(p)
	if errors.Is(err, io.EOF) && startsGzip(g.raw) {
		err = g.current.Reset(g.raw)
		g.current.Multistream(false)
	}
	return n, err
}

func startsGzip(r *bufio.Reader) bool {
	magic, _ := r.Peek(2)
	return bytes.Equal(magic, []byte{0x1f, 0x8b})
}

// A limitedReader counts expanded bytes, headers and skipped entries included, so that
// no part of an archive can be a bomb.
type limitedReader struct {
	ctx         context.Context
	from        io.Reader
	read, limit int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if err := l.ctx.Err(); err != nil {
		return 0, err
	}
	if l.read > l.limit {
		return 0, tooLarge(l.limit)
	}
	n, err := l.from.Read(p)
	l.read += int64(n)
	return n, err
}
