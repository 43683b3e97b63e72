package model

import (
	"net/http"
	"regexp"
)

// googlePath has the model's name, and whether the answer is streamed.
var googlePath = regexp.MustCompile(`/models/(.+):(streamG|g)enerateContent$`)

func writeGoogle(w http.ResponseWriter, request Request, reply Reply) {
	parts := []object{}
	if reply.Thinking != "" {
		parts = append(parts, object{"text": reply.Thinking, "thought": true})
	}
	reply.Whole = reply.Whole || !request.streamed
	for _, part := range reply.deltas(reply.Text) {
		parts = append(parts, object{"text": part})
	}
	for _, call := range reply.Calls {
		parts = append(parts, object{"functionCall": object{"id": call.ID, "name": call.Name, "args": call.Arguments}})
	}
	for ; !reply.Whole && len(parts) > 1; parts = parts[1:] {
		writeEvent(w, object{"modelVersion": request.Model, "candidates": []object{{"index": 0, "content": object{"role": "model", "parts": parts[:1]}}}})
	}
	input, output := tokens(request, reply)
	response := object{
		"modelVersion":  request.Model,
		"candidates":    []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": parts}}},
		"usageMetadata": object{"promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": input + output},
	}
	if request.streamed {
		writeEvent(w, response)
	} else {
		writeJSON(w, response)
	}
}
