package stub

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/scenario"
)

// A piece is a part of a body, and the time to let pass before it.
type piece struct {
	delay time.Duration
	text  string
}

// Send answers a request as a route says. The error is that of a file that cannot be read, and then nothing is sent.
func Send(w http.ResponseWriter, r *http.Request, route scenario.Route) error {
	pieces, contentType, err := bodyOf(route)
	if err != nil || !pause(r, route.Delay) {
		return err
	}
	switch route.Fail {
	case scenario.Hangs:
		<-r.Context().Done()
		return nil
	case scenario.Refuses:
		panic(http.ErrAbortHandler) // This is net/http's way to break a connection.
	}
	w.Header().Set("Content-Type", contentType)
	if len(route.Events) == 0 && route.Fail == "" {
		w.Header().Set("Content-Length", strconv.Itoa(len(pieces[0].text)))
	}
	for header, value := range route.Headers {
		w.Header().Set(header, value)
	}
	w.WriteHeader(cmp.Or(route.Status, http.StatusOK))
	if route.Fail == scenario.Breaks {
		pieces = firstHalf(pieces)
	}
	for _, p := range pieces {
		if _ = http.NewResponseController(w).Flush(); pause(r, p.delay) {
			_, _ = w.Write([]byte(p.text))
		}
	}
	if route.Fail == scenario.Breaks {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	return nil
}

func bodyOf(route scenario.Route) (pieces []piece, contentType string, err error) {
	for _, event := range route.Events {
		var text strings.Builder
		for _, field := range [][2]string{{"event", event.Name}, {"id", event.ID}} {
			if field[1] != "" {
				fmt.Fprintf(&text, "%s: %s\n", field[0], field[1])
			}
		}
		fmt.Fprintf(&text, "data: %s\n\n", strings.ReplaceAll(event.Data, "\n", "\ndata: "))
		pieces = append(pieces, piece{event.Delay, text.String()})
	}
	if pieces != nil {
		return pieces, "text/event-stream", nil
	}
	body := []byte(route.Body)
	if route.File != "" {
		body, err = os.ReadFile(route.File)
		contentType = mime.TypeByExtension(filepath.Ext(route.File))
	}
	if gjson.ValidBytes(body) && gjson.ParseBytes(body).Type == gjson.JSON {
		contentType = "application/json"
	}
	return []piece{{text: string(body)}}, cmp.Or(contentType, http.DetectContentType(body)), err
}

func firstHalf(pieces []piece) []piece {
	if len(pieces) > 1 {
		return pieces[:len(pieces)/2]
	}
	return []piece{{pieces[0].delay, pieces[0].text[:len(pieces[0].text)/2]}}
}

// pause reports whether the client is still there after some time.
func pause(r *http.Request, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-r.Context().Done():
		return false
	}
}
