package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// A Request is what the model received.
type Request struct {
	// Main says that the main agent asked, rather than an extension, a child pi or compaction.
	Main        bool
	Path, Model string
	System      string
	Messages    []Message // without the system prompt
	Tools       []Tool
	Raw         json.RawMessage

	streamed bool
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

// ParseRequest reads a request in any of the APIs, which keep their parts under different
// keys. It also reads what Pi hands to Google's client, where some are under "config".
func ParseRequest(body []byte) Request {
	doc := gjson.ParseBytes(body)
	// The probe adds this mark.
	request := Request{Main: doc.Get("piverify_main").Bool(), Model: doc.Get("model").String(), Raw: body, streamed: doc.Get("stream").Bool()}
	var system []string
	for _, text := range doc.Get("[system,instructions,systemInstruction.parts,config.systemInstruction]").Array() {
		system = append(system, textOf(text))
	}
	for _, item := range doc.Get("[messages,input,contents]|@flatten").Array() {
		for _, message := range messagesOf(item) {
			last := len(request.Messages) - 1
			switch {
			case message.Role == "system" || message.Role == "developer":
				system = append(system, message.Text)
			// In Responses, each call of one reply is an item of its own.
			case item.Get("type").Str == "function_call" && last >= 0 && request.Messages[last].Role == "assistant":
			default:
				request.Messages = append(request.Messages, message)
			}
		}
	}
	request.System = strings.Join(system, "\n")
	for _, entry := range doc.Get("[tools,config.tools]|@flatten").Array() {
		for _, tool := range entry.Get("[function,functionDeclarations,@this]|@flatten|#(name)#").Array() {
			request.Tools = append(request.Tools, Tool{
				Name:        tool.Get("name").String(),
				Description: tool.Get("description").String(),
				Parameters:  json.RawMessage(tool.Get("[parameters,input_schema,parametersJsonSchema].0").Raw),
			})
		}
	}
	return request
}

// messagesOf reads one item of a conversation. Anthropic and Google put the results of calls into a user's.
func messagesOf(item gjson.Result) (messages []Message) {
	switch kind := item.Get("type").Str; {
	case item.Type == gjson.String:
		return []Message{{"user", item.Str}}
	case kind == "function_call":
		return []Message{{Role: "assistant"}}
	case kind == "function_call_output":
		return []Message{{"tool", textOf(item.Get("output"))}}
	}
	role, content := item.Get("role").Str, item.Get("[content,parts].0")
	if role == "model" {
		role = "assistant"
	} else if item.Get("parts").Exists() {
		role = cmp.Or(role, "user")
	}
	for _, block := range content.Array() {
		if result := block.Get("functionResponse.response"); result.Exists() {
			messages = append(messages, Message{"tool", result.Get("[output,error].0").String()})
		} else if block.Get("type").Str == "tool_result" {
			messages = append(messages, Message{"tool", textOf(block.Get("content"))})
		}
	}
	if text := textOf(content); role != "" && (messages == nil || text != "") {
		messages = append(messages, Message{role, text})
	}
	return messages
}

// textOf reads content that is a text, or a list of blocks whose texts it joins.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var blocks []string
	for _, text := range content.Get("#.text").Array() {
		blocks = append(blocks, text.String())
	}
	return strings.Join(blocks, "\n")
}
