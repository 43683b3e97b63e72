package model

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// A Request is what the model received.
type Request struct {
	// Main says that the main agent asked, rather than an extension, a child pi or compaction.
	Main     bool
	System   string
	Messages []Message // without the system prompt
	Tools    []Tool
	Raw      json.RawMessage
}

// A Message is one message's role (user, assistant or tool) and its text blocks, joined.
type Message struct {
	Role string
	Text string
}

// A Tool is a tool as it was offered to the model.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

// ParseRequest reads the body of a chat completions request.
func ParseRequest(body []byte) Request {
	doc := gjson.ParseBytes(body)
	// The probe adds this mark.
	request := Request{Main: doc.Get("piverify_main").Bool(), Raw: body}
	var system []string
	for _, message := range doc.Get("messages").Array() {
		role, text := message.Get("role").String(), TextOf(message.Get("content"))
		if role == "system" || role == "developer" {
			system = append(system, text)
		} else {
			request.Messages = append(request.Messages, Message{Role: role, Text: text})
		}
	}
	request.System = strings.Join(system, "\n")
	for _, tool := range doc.Get("tools.#.function").Array() {
		request.Tools = append(request.Tools, Tool{
			Name:        tool.Get("name").String(),
			Description: tool.Get("description").String(),
			Parameters:  json.RawMessage(tool.Get("parameters").Raw),
		})
	}
	return request
}

// TextOf reads content that is a text, or a list of blocks whose texts it joins.
func TextOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var blocks []string
	for _, text := range content.Get("#.text").Array() {
		blocks = append(blocks, text.String())
	}
	return strings.Join(blocks, "\n")
}
