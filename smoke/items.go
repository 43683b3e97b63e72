package smoke

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
)

// ofKind reads one item from each event of a kind.
func ofKind(kind pi.Kind, read func(pi.Event) item) func(pi.Event) []item {
	return func(event pi.Event) []item {
		if event.Kind != kind {
			return nil
		}
		return []item{read(event)}
	}
}

func resultText(event pi.Event) []item {
	if event.Kind == pi.KindBash || event.Kind == pi.KindMessage && event.Role == "assistant" && event.Text != "" {
		return textItems(event.Text)
	}
	return nil
}

func customMessage(event pi.Event) []item {
	if event.Kind != pi.KindMessage || event.Role != "custom" {
		return nil
	}
	return []item{recordItem(map[string]any{"type": event.Key, "text": event.Text, "details": event.Data}, event.Text)}
}

func ran(call pi.Call) bool { return call.Outcome == pi.Ran || call.Outcome == pi.Threw }

// callItem has no fields for a call that neither ran nor was blocked.
func callItem(event pi.Event) item {
	call := event.Call
	blocked := call.Outcome == pi.Blocked || call.Outcome == pi.HookThrew
	if !ran(*call) && !blocked {
		return textItems(call.Name)[0]
	}
	return recordItem(map[string]any{
		"tool": call.Name, "with": call.Arguments, "text": call.Text, "details": call.Details,
		"error": call.IsError, "mocked": call.Mocked, "blocked": blocked,
		"updates": append([]json.RawMessage{}, call.Updates...), "images": append([]json.RawMessage{}, call.Images...),
	}, call.Name)
}

// objectItems reads each object as the text of one of its fields.
func objectItems(objects []json.RawMessage, field string) []item {
	return mapped(objects, func(object json.RawMessage) item {
		value := gjson.ParseBytes(object)
		return item{texts: []string{value.Get(field).Str}, value: value}
	})
}

func eventItem(event pi.Event) item {
	return recordItem(map[string]any{"type": event.Key, "data": event.Data}, event.Key)
}

func noticeItem(event pi.Event) item {
	return recordItem(map[string]any{"text": event.Text, "level": event.Key}, event.Text)
}

func dialogItem(event pi.Event) item {
	d := event.Dialog
	fields := map[string]any{"kind": d.Method, "title": d.Title, "message": d.Message, "options": append([]string{}, d.Options...)}
	return recordItem(fields, append(nonEmpty(d.Title, d.Message), d.Options...)...)
}

func statusItem(event pi.Event) item {
	return recordItem(map[string]any{"key": event.Key, "text": event.Text, "cleared": event.Cleared}, event.Text)
}

func entryItem(event pi.Event) item {
	return recordItem(map[string]any{"type": event.Key, "data": event.Data}, nonEmpty(event.Key, string(event.Data))...)
}

// nonEmpty returns the first text, and those of the others that are not empty.
func nonEmpty(first string, others ...string) []string {
	return append([]string{first}, slices.DeleteFunc(others, func(text string) bool { return text == "" })...)
}

func systemItems(request model.Request) []item { return textItems(request.System) }
func userItems(request model.Request) []item   { return textItems(userTexts(request)...) }

func messageItems(request model.Request) []item {
	return mapped(request.Messages, func(message model.Message) item {
		return recordItem(map[string]any{"role": message.Role, "text": message.Text}, message.Text)
	})
}

func toolItems(request model.Request) []item {
	return mapped(request.Tools, func(tool model.Tool) item {
		fields := map[string]any{"name": tool.Name, "description": tool.Description, "parameters": gjson.ParseBytes(tool.Parameters).Value()}
		return recordItem(fields, tool.Name)
	})
}

func userTexts(request model.Request) []string {
	texts := []string{}
	for _, message := range request.Messages {
		if message.Role == "user" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// modelRequestItem reads as any of the request's messages, and shows as the last.
func modelRequestItem(request model.Request) item {
	texts := mapped(request.Messages, func(message model.Message) string { return message.Text })
	slices.Reverse(texts)
	return recordItem(map[string]any{
		"model": request.Model, "system": request.System,
		"user": userTexts(request), "body": request.Raw,
	}, append(texts, request.System)...)
}

// withJSON adds the field "json" if content is JSON.
func withJSON(fields map[string]any, content []byte) map[string]any {
	if json.Valid(content) {
		fields["json"] = json.RawMessage(content)
	}
	return fields
}
