package model

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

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
		response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		data, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if got := fmt.Sprintf("%d %s", response.StatusCode, gjson.GetBytes(data, "[choices.0.message.content,error.message].0")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
