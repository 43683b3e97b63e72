package model

import (
	"crypto/rand"
	"net/http"
)

func writeAnthropic(w http.ResponseWriter, request Request, reply Reply) {
	blocks, stop := []object{}, "end_turn"
	var events []object
	// add appends a block, with what it lacks at first and the deltas that fill it with a text.
	add := func(block, empty object, kind, field, text string) {
		events = append(events, object{"type": "content_block_start", "index": len(blocks), "content_block": with(block, empty)})
		for _, part := range reply.deltas(text) {
			events = append(events, object{"type": "content_block_delta", "index": len(blocks), "delta": object{"type": kind, field: part}})
		}
		events, blocks = append(events, object{"type": "content_block_stop", "index": len(blocks)}), append(blocks, block)
	}
	if reply.Thinking != "" {
		add(object{"type": "thinking", "thinking": reply.Thinking, "signature": ""}, object{"thinking": ""}, "thinking_delta", "thinking", reply.Thinking)
	}
	if reply.Text != "" {
		add(object{"type": "text", "text": reply.Text}, object{"text": ""}, "text_delta", "text", reply.Text)
	}
	for _, call := range reply.Calls {
		stop = "tool_use"
		add(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.Arguments}, object{"input": object{}},
			"input_json_delta", "partial_json", string(call.Arguments))
	}
	input, output := tokens(request, reply)
	usage := object{"input_tokens": input, "output_tokens": output}
	message := object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": request.Model, "content": blocks, "stop_reason": stop, "usage": usage}
	if !request.streamed {
		writeJSON(w, message)
		return
	}
	writeEvent(w, object{"type": "message_start", "message": with(message, object{"content": []object{}, "stop_reason": nil})})
	if !reply.Whole {
		writeEvent(w, object{"type": "ping"})
	}
	for _, event := range events {
		writeEvent(w, event)
	}
	writeEvent(w, object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage})
	writeEvent(w, object{"type": "message_stop"})
}
