package smoke

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// ofKind reads one item from each event of a kind.
func ofKind(kind evidence.EventKind, read func(evidence.Event) match.Item) func(evidence.Event) []match.Item {
	return func(event evidence.Event) []match.Item {
		if event.Kind != kind {
			return nil
		}
		return []match.Item{read(event)}
	}
}

func resultText(event evidence.Event) []match.Item {
	if event.Kind == evidence.KindBash || event.Kind == evidence.KindMessage && event.Role == "assistant" && event.Text != "" {
		return match.TextItems(event.Text)
	}
	return nil
}

func customMessage(event evidence.Event) []match.Item {
	if event.Kind != evidence.KindMessage || event.Role != "custom" {
		return nil
	}
	return []match.Item{match.RecordItem(map[string]any{"type": event.Key, "text": event.Text, "details": event.Data}, event.Text)}
}

// callItem has no fields for a call that neither ran nor was blocked.
func callItem(event evidence.Event) match.Item {
	call := event.Call
	blocked := call.Outcome == evidence.Blocked || call.Outcome == evidence.HookThrew
	if !call.Started() && !blocked {
		return match.TextItems(call.Name)[0]
	}
	return match.RecordItem(map[string]any{
		"tool": call.Name, "with": call.Arguments, "text": call.Text, "details": call.Details,
		"error": call.IsError, "mocked": call.Mocked, "blocked": blocked,
		"updates": append([]json.RawMessage{}, call.Updates...), "images": append([]json.RawMessage{}, call.Images...),
	}, call.Name)
}

// objectItems reads each object as the text of one of its fields.
func objectItems(objects []json.RawMessage, field string) []match.Item {
	return slicex.Map(objects, func(object json.RawMessage) match.Item {
		value := gjson.ParseBytes(object)
		return match.Item{Texts: []string{value.Get(field).Str}, Value: value}
	})
}

func eventItem(event evidence.Event) match.Item {
	return match.RecordItem(map[string]any{"type": event.Key, "data": event.Data}, event.Key)
}

func noticeItem(event evidence.Event) match.Item {
	return match.RecordItem(map[string]any{"text": event.Text, "level": event.Key}, event.Text)
}

func dialogItem(event evidence.Event) match.Item {
	d := event.Dialog
	fields := map[string]any{"kind": d.Method, "title": d.Title, "message": d.Message, "options": append([]string{}, d.Options...)}
	return match.RecordItem(fields, append(nonEmpty(d.Title, d.Message), d.Options...)...)
}

func statusItem(event evidence.Event) match.Item {
	return match.RecordItem(map[string]any{"key": event.Key, "text": event.Text, "cleared": event.Cleared}, event.Text)
}

func entryItem(event evidence.Event) match.Item {
	return match.RecordItem(map[string]any{"type": event.Key, "data": event.Data}, nonEmpty(event.Key, string(event.Data))...)
}

// nonEmpty returns the first text, and those of the others that are not empty.
func nonEmpty(first string, others ...string) []string {
	return append([]string{first}, slices.DeleteFunc(others, func(text string) bool { return text == "" })...)
}

func systemItems(request model.Request) []match.Item { return match.TextItems(request.System) }
func userItems(request model.Request) []match.Item   { return match.TextItems(userTexts(request)...) }

func messageItems(request model.Request) []match.Item {
	return slicex.Map(request.Messages, func(message model.Message) match.Item {
		return match.RecordItem(map[string]any{"role": message.Role, "text": message.Text}, message.Text)
	})
}

func toolItems(request model.Request) []match.Item {
	return slicex.Map(request.Tools, func(tool model.Tool) match.Item {
		fields := map[string]any{"name": tool.Name, "description": tool.Description, "parameters": gjson.ParseBytes(tool.Parameters).Value()}
		return match.RecordItem(fields, tool.Name)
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
func modelRequestItem(request model.Request) match.Item {
	texts := slicex.Map(request.Messages, func(message model.Message) string { return message.Text })
	slices.Reverse(texts)
	return match.RecordItem(map[string]any{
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
