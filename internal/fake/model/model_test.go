package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"
)

// Pi itself exercises the streamed form. An extension's own client may ask for the plain one.
func TestPlainRequest(t *testing.T) {
	server, err := Start(func(r Request) Reply {
		if r.System == "fail" {
			return Reply{Status: http.StatusTooManyRequests, Text: "slow down"}
		}
		return Reply{Text: fmt.Sprint(r.Main, " ", r.System, r.Messages, r.Tools[0].Name)}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for body, want := range map[string]string{
		`{"messages": [{"role": "developer", "content": "be brief"}, {"role": "user", "content": [{"text": "a"}, {"type": "image_url"}, {"text": "b"}]}],
		  "tools": [{"function": {"name": "greet"}}]}`: "200 false be brief[{user a\nb}]greet",
		`{"messages": [{"role": "system", "content": "fail"}]}`: "429 slow down",
		`{`: "400 the scripted model cannot read the request: it is not JSON",
	} {
		status, data := post(t, server.URL+"/chat/completions", body)
		if got := fmt.Sprintf("%d %s", status, gjson.GetBytes(data, "[choices.0.message.content,error.message].0")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachAPIIsReadAlike(t *testing.T) {
	const schema = `{"type":"object"}`
	want := Request{
		Model: "m", System: "be brief", Messages: []Message{{"user", "read"}, {"assistant", ""}, {"tool", "A"}, {"tool", "B"}},
		Tools: []Tool{{"read", "Reads.", json.RawMessage(schema)}},
	}
	for _, api := range []struct{ path, answer, body string }{
		{"/chat/completions", "choices.0.message.[content,tool_calls.0.function.name]", `{"model": "m",
			"tools": [{"function": {"name": "read", "description": "Reads.", "parameters": SCHEMA}}],
			"messages": [{"role": "system", "content": "be brief"}, {"role": "user", "content": "read"}, {"role": "assistant", "content": null},
				{"role": "tool", "content": "A"}, {"role": "tool", "content": "B"}]}`},
		{"/responses", "output.[0.content.0.text,1.name]", `{"model": "m", "instructions": "be brief",
			"tools": [{"type": "function", "name": "read", "description": "Reads.", "parameters": SCHEMA}, {"type": "web_search"}],
			"input": [{"role": "user", "content": [{"text": "read"}]}, {"type": "reasoning"}, {"type": "function_call"}, {"type": "function_call"},
				{"type": "function_call_output", "output": "A"}, {"type": "function_call_output", "output": [{"text": "B"}]}]}`},
		{"/v1/messages", "content.[0.text,1.name]", `{"model": "m", "system": [{"text": "be brief"}],
			"tools": [{"name": "read", "description": "Reads.", "input_schema": SCHEMA}],
			"messages": [{"role": "user", "content": "read"}, {"role": "assistant", "content": [{"type": "tool_use"}]},
				{"role": "user", "content": [{"type": "tool_result", "content": "A"}, {"type": "tool_result", "content": [{"text": "B"}]}]}]}`},
		{"/models/m:generateContent", "candidates.0.content.parts.[0.text,1.functionCall.name]", `{"systemInstruction": {"parts": [{"text": "be brief"}]},
			"tools": [{"functionDeclarations": [{"name": "read", "description": "Reads.", "parametersJsonSchema": SCHEMA}]}],
			"contents": [{"parts": [{"text": "read"}]}, {"role": "model", "parts": [{"functionCall": {}}]},
				{"role": "user", "parts": [{"functionResponse": {"response": {"output": "A"}}}, {"functionResponse": {"response": {"error": "B"}}}]}]}`},
	} {
		server, err := Start(func(got Request) Reply {
			if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Request{}, "Raw", "Path", "streamed")); diff != "" {
				t.Errorf("%s (-want +got):\n%s", api.path, diff)
			}
			return Reply{Text: "Hi", Calls: []Call{{Name: "ls"}}}
		})
		if err != nil {
			t.Fatal(err)
		}
		_, data := post(t, server.URL+api.path, strings.Replace(api.body, "SCHEMA", schema, 1))
		if got := gjson.GetBytes(data, api.answer).Raw; got != `["Hi","ls"]` {
			t.Errorf("%s answered %s", api.path, data)
		}
		server.Close()
	}
}

func TestAnotherAPIIsRefusedAndKept(t *testing.T) {
	server, err := Start(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	status, _ := post(t, server.URL+"/generate", "hello")
	if kept := server.Unanswered(); status != http.StatusNotFound || len(kept) != 1 || string(kept[0].Raw) != "hello" || server.Unanswered() != nil {
		t.Errorf("got status %d, and kept %+v", status, kept)
	}
}

func post(t *testing.T, url, body string) (status int, data []byte) {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	data, _ = io.ReadAll(response.Body)
	return response.StatusCode, data
}
