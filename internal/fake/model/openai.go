package model

import (
	"crypto/rand"
	"io"
	"net/http"
	"slices"

	"github.com/piverify/piverify/internal/sys/slicex"
)

func writeChat(w http.ResponseWriter, request Request, reply Reply) {
	message, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	if reply.Thinking != "" {
		message["reasoning_content"] = reply.Thinking
	}
	var calls []object
	for i, call := range reply.Calls {
		calls = append(calls, object{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.Arguments)}})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	input, output := tokens(request, reply)
	choice := object{"index": 0, "finish_reason": finish}
	response := object{
		"id": "chatcmpl-" + rand.Text(), "model": request.Model, "choices": []object{choice},
		"usage": object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output},
	}
	if !request.streamed {
		response["object"], choice["message"] = "chat.completion", message
		writeJSON(w, response)
		return
	}
	response["object"], choice["delta"] = "chat.completion.chunk", message
	if !reply.Whole {
		for _, delta := range chatDeltas(reply) {
			writeEvent(w, with(response, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}, "usage": nil}))
		}
		keepAlive(w, reply)
		writeEvent(w, with(response, object{"choices": []object{with(choice, object{"delta": object{}})}, "usage": nil}))
		response["choices"] = []object{}
	}
	writeEvent(w, response)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

func chatDeltas(reply Reply) []object {
	deltas := []object{{"role": "assistant", "content": ""}}
	for _, part := range reply.deltas(reply.Thinking) {
		deltas = append(deltas, object{"reasoning_content": part})
	}
	for _, part := range reply.deltas(reply.Text) {
		deltas = append(deltas, object{"content": part})
	}
	for i, call := range reply.Calls {
		deltas = append(deltas, object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for _, part := range reply.deltas(string(call.Arguments)) {
			deltas = append(deltas, object{"tool_calls": []object{{"index": i, "function": object{"arguments": part}}}})
		}
	}
	return deltas
}

func writeResponses(w http.ResponseWriter, request Request, reply Reply) {
	response := object{"id": "resp_" + rand.Text(), "object": "response", "model": request.Model}
	events := []object{{"type": "response.created", "response": with(response, object{"status": "in_progress", "output": []object{}})}}
	items := []object{}
	// add appends an item, with what it lacks at first and the events that fill it.
	add := func(item, empty object, filling ...object) {
		item["status"], empty["status"] = "completed", "in_progress"
		at := object{"output_index": len(items), "item_id": item["id"]}
		events = append(events, with(at, object{"type": "response.output_item.added", "item": with(item, empty)}))
		for _, event := range append(filling, object{"type": "response.output_item.done", "item": item}) {
			events = append(events, with(at, event))
		}
		items = append(items, item)
	}
	deltas := func(kind, text string) []object {
		return slicex.Map(reply.deltas(text), func(part string) object { return object{"type": kind, "content_index": 0, "delta": part} })
	}
	if reply.Thinking != "" {
		add(object{"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []object{{"type": "summary_text", "text": reply.Thinking}}}, object{"summary": []object{}})
	}
	if reply.Text != "" {
		part := object{"type": "output_text", "text": reply.Text, "annotations": []object{}}
		add(object{"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "content": []object{part}}, object{"content": []object{}}, slices.Concat(
			[]object{{"type": "response.content_part.added", "content_index": 0, "part": with(part, object{"text": ""})}},
			deltas("response.output_text.delta", reply.Text),
			[]object{{"type": "response.output_text.done", "content_index": 0, "text": reply.Text}, {"type": "response.content_part.done", "content_index": 0, "part": part}},
		)...)
	}
	for _, call := range reply.Calls {
		arguments := string(call.Arguments)
		add(object{"type": "function_call", "id": "fc_" + rand.Text(), "call_id": call.ID, "name": call.Name, "arguments": arguments}, object{"arguments": ""},
			append(deltas("response.function_call_arguments.delta", arguments), object{"type": "response.function_call_arguments.done", "arguments": arguments})...)
	}
	input, output := tokens(request, reply)
	response["status"], response["output"] = "completed", items
	response["usage"] = object{"input_tokens": input, "output_tokens": output, "total_tokens": input + output}
	if !request.streamed {
		writeJSON(w, response)
		return
	}
	keepAlive(w, reply)
	for i, event := range append(events, object{"type": "response.completed", "response": response}) {
		writeEvent(w, with(event, object{"sequence_number": i}))
	}
}
