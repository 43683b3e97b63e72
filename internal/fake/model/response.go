package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// bytesPerToken gives a scripted run plausible token counts.
const bytesPerToken = 4

type object = map[string]any

// complete gives each call an id and arguments.
func (r Reply) complete() Reply {
	r.Calls = slices.Clone(r.Calls)
	for i, call := range r.Calls {
		r.Calls[i] = Call{cmp.Or(call.ID, "call_"+rand.Text()), call.Name, json.RawMessage(cmp.Or(string(call.Arguments), "{}"))}
	}
	return r
}

func tokens(request Request, reply Reply) (input, output int) {
	size := len(reply.Text)
	for _, call := range reply.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return len(request.Raw) / bytesPerToken, size/bytesPerToken + 1
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	// OpenAI's and Anthropic's clients would otherwise repeat the request and use up the script's next reply.
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"message": message}})
}

func writeJSON(w http.ResponseWriter, response object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(response)
}

// writeEvent writes a server-sent event, which is named after its type if it has one.
func writeEvent(w http.ResponseWriter, event object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name, named := event["type"]; named {
		_, _ = fmt.Fprintf(w, "event: %s\n", name)
	}
	data, _ := json.Marshal(event) // Arguments that are not JSON give an event that the client refuses.
	_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
}

// with returns a copy of an object with some fields set.
func with(base, fields object) object {
	changed := maps.Clone(base)
	maps.Copy(changed, fields)
	return changed
}
