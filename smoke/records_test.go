package smoke_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// A record is one line of a file in testdata/recorded: one exchange between the runner and a real Pi.
type record struct {
	// Do is a call of the runner's, such as `Prompt "Hi"`. Done is the end of that call.
	Do   string `json:"do,omitempty"`
	Done *done  `json:"done,omitempty"`

	Event *evidence.Event `json:"event,omitempty"`
	Error *evidence.Error `json:"error,omitempty"`

	// Dialog, Call and Request are Pi's questions. Answer is what the runner said to one.
	Dialog  *evidence.Dialog `json:"dialog,omitempty"`
	Call    *evidence.Call   `json:"call,omitempty"`
	Request *request         `json:"request,omitempty"`
	Answer  string           `json:"answer,omitempty"`
}

// done holds what a call returned, and the files that were written during it.
type done struct {
	Loaded  bool                `json:"loaded,omitempty"`
	Screen  string              `json:"screen,omitempty"`
	Look    *look               `json:"look,omitempty"`
	End     *pi.End             `json:"end,omitempty"`
	Tools   map[string][]string `json:"tools,omitempty"` // by extension, in place of the End's snapshot
	Gone    bool                `json:"gone,omitempty"`
	Refused *pi.RefusedError    `json:"refused,omitempty"`
	Timeout *proc.TimeoutError  `json:"timeout,omitempty"`
	Hung    *proc.TimeoutError  `json:"hung,omitempty"` // the End's
	Files   map[string]string   `json:"files,omitempty"`
}

// A look is a pi.Look with the field that is not from the probe.
type look struct {
	pi.Look
	Entered []evidence.Claim `json:",omitempty"`
}

func (d *done) setError(err error) {
	d.Gone = errors.Is(err, pi.ErrGone)
	d.Refused, _ = errors.AsType[*pi.RefusedError](err)
	d.Timeout, _ = errors.AsType[*proc.TimeoutError](err)
}

func (d *done) err() error {
	switch {
	case d.Gone:
		return pi.ErrGone
	case d.Refused != nil:
		return d.Refused
	case d.Timeout != nil:
		return d.Timeout
	}
	return nil
}

// A request is a model request, written as its difference from the one before.
type request struct {
	Main  bool   `json:"main,omitempty"`
	Model string `json:"model"`
	// Context is nil when it has not changed.
	Context *requestContext `json:"context,omitempty"`
	// Kept is how many of the earlier messages come before Messages.
	Kept     int             `json:"kept,omitempty"`
	Messages []model.Message `json:"messages,omitempty"`
}

type requestContext struct {
	System string       `json:"system,omitempty"`
	Tools  []model.Tool `json:"tools,omitempty"`
}

func describeStart(o pi.Options) string {
	setup := *o.Setup
	if setup.BaseURL != "" {
		setup.BaseURL = map[bool]string{true: "the model", false: "a stub"}[setup.BaseURL == o.ModelURL]
	}
	return fmt.Sprintf("Start %s %s in %s, model %q, prompt %q, setup %s", o.Mode, o.Args, cmp.Or(o.Dir, o.Home.Project), o.Model, o.Prompt, jsonx.String(setup))
}

// askModel posts a request to the scripted model. The answer is what matters of the response, streamed or not.
func askModel(url string, body []byte) (response *http.Response, content []byte, answer string, err error) {
	if response, err = http.Post(url+"/chat/completions", "application/json", bytes.NewReader(body)); err != nil {
		return nil, nil, "", err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	var text string
	var names, arguments []string
	for line := range strings.Lines(string(content)) {
		message := gjson.Get(strings.TrimPrefix(line, "data: "), "[error,choices.0.delta,choices.0.message].0")
		text += message.Get("[message,content].0").Str
		for _, call := range message.Get("tool_calls.#.function").Array() {
			if name := call.Get("name").Str; name != "" {
				names, arguments = append(names, name), append(arguments, "")
			}
			arguments[len(arguments)-1] += call.Get("arguments").Str
		}
	}
	parts := []any{text}
	if names != nil {
		parts = append(parts, names, arguments)
	}
	return response, content, fmt.Sprint(response.StatusCode, " ", jsonx.String(parts)), err
}

// recordingOf returns the file for the running subtest.
func recordingOf(t *testing.T) string {
	return filepath.Join("testdata", "recorded", path.Base(t.Name())+".jsonl")
}

func readLines(t *testing.T, file string) []string {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

const howToRecord = "if that is meant, run `go test ./smoke -run TestRecordsAreCurrent -update`"
