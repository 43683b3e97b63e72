package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// bytesPerToken gives a scripted run plausible token counts.
const bytesPerToken = 4

type object = map[string]any

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	// OpenAI's client would otherwise repeat the request and use up the script's next reply.
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"message": message}})
}

func writeReply(w http.ResponseWriter, request Request, reply Reply) {
	message, finish, size := reply.message()
	input, output := len(request.Raw)/bytesPerToken, size/bytesPerToken+1
	choice := object{"index": 0, "finish_reason": finish}
	response := object{
		"id":      "chatcmpl-" + rand.Text(),
		"model":   gjson.GetBytes(request.Raw, "model").String(),
		"choices": []object{choice},
		"usage":   object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output},
	}
	if !gjson.GetBytes(request.Raw, "stream").Bool() {
		response["object"], choice["message"] = "chat.completion", message
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(response)
		return
	}
	response["object"], choice["delta"] = "chat.completion.chunk", message
	chunk, _ := json.Marshal(response) // it holds only strings and numbers
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk)
}

func (r Reply) message() (message object, finish string, size int) {
	message, size = object{"role": "assistant", "content": r.Text}, len(r.Text)
	if len(r.Calls) == 0 {
		return message, "stop", size
	}
	calls := make([]object, len(r.Calls))
	for i, call := range r.Calls {
		calls[i] = object{
			"index":    i,
			"id":       cmp.Or(call.ID, "call_"+rand.Text()),
			"type":     "function",
			"function": object{"name": call.Name, "arguments": cmp.Or(string(call.Arguments), "{}")},
		}
		size += len(call.Name) + len(call.Arguments)
	}
	message["tool_calls"] = calls
	return message, "tool_calls", size
}
