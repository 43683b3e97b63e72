package model

import (
	"context"
	"net/http"
	"slices"
	"unicode/utf8"
)

const (
	// maxDeltas bounds the events for one text, since Pi draws and hooks run for each.
	maxDeltas = 4
	// A reply goes out in about maxChunks chunks, of at least minChunk bytes.
	maxChunks, minChunk = 16, 61
)

// deltas splits a text between its characters.
func (r Reply) deltas(text string) (parts []string) {
	runes := []rune(text)
	size := len(runes)
	if !r.Whole {
		size = (size + maxDeltas - 1) / maxDeltas
	}
	for part := range slices.Chunk(runes, max(size, 1)) {
		parts = append(parts, string(part))
	}
	return parts
}

// chunks cuts a body as a network may: in mid-line, and within a character where it has a long one.
func chunks(body []byte) (parts [][]byte) {
	size := max(minChunk, len(body)/maxChunks)
	for len(body) > 0 {
		end := min(size, len(body))
		if inside := slices.IndexFunc(body[1:end], func(b byte) bool { return !utf8.RuneStart(b) }); inside >= 0 && len(parts) < 2*maxChunks {
			end = inside + 1
		}
		parts, body = append(parts, body[:end]), body[end:]
	}
	return parts
}

func deliver(ctx context.Context, w http.ResponseWriter, body []byte, reply Reply) {
	if reply.Whole {
		_, _ = w.Write(body)
		return
	}
	if reply.Cut || reply.Stall {
		body = body[:len(body)/2]
	}
	for _, chunk := range chunks(body) {
		_, _ = w.Write(chunk)
		_ = http.NewResponseController(w).Flush()
	}
	switch {
	case reply.Cut:
		panic(http.ErrAbortHandler) // This is net/http's way to break a connection.
	case reply.Stall:
		<-ctx.Done()
	}
}

// keepAlive writes the comment with which a server holds a stream open.
func keepAlive(w http.ResponseWriter, reply Reply) {
	if !reply.Whole {
		_, _ = w.Write([]byte(": keep-alive\n\n"))
	}
}
