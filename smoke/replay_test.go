package smoke_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

// A replay stands in for Pi. It says what the real one said, and fails the test
// when the runner asks or answers anything other than it did then.
type replay struct {
	// PiSession is nil, for the methods that no recorded scenario calls.
	smoke.PiSession
	t                *testing.T
	lines            []string
	played           int
	options          pi.Options
	paths            *strings.Replacer
	loaded, diverged bool

	context  requestContext
	messages []model.Message
}

func newReplay(t *testing.T) *replay {
	r := &replay{t: t, lines: readLines(t, recordingOf(t))}
	t.Cleanup(func() {
		if !t.Failed() && r.played < len(r.lines) {
			t.Errorf("%s:%d: the runner stopped before this record; %s", recordingOf(t), r.played+1, howToRecord)
		}
	})
	return r
}

func (r *replay) start(_ context.Context, options pi.Options) (smoke.PiSession, error) {
	options.Home.Package = fsx.Real("testdata/tickets")
	escaped := func(path string) string { return strings.Trim(jsonx.String(path), `"`) }
	r.options, r.paths = options, strings.NewReplacer("<package>", escaped(options.Home.Package), "<sandbox>", escaped(filepath.Dir(options.Home.Dir)))
	result := r.do(describeStart(options))
	r.loaded = result.Loaded
	return r, result.err()
}

// do plays the records up to the end of a call.
func (r *replay) do(call string) *done {
	for {
		if r.played == len(r.lines) {
			r.expect("nothing more", call)
		}
		var next record
		must(r.t, json.Unmarshal([]byte(r.paths.Replace(r.lines[r.played])), &next))
		r.played++
		switch {
		case next.Do != "":
			r.expect(next.Do, call)
		case next.Event != nil:
			r.options.OnEvent(*next.Event)
		case next.Error != nil:
			r.options.OnError(*next.Error)
		case next.Dialog != nil:
			r.expect(next.Answer, jsonx.String(r.options.OnDialog(*next.Dialog)))
		case next.Call != nil:
			r.expect(next.Answer, jsonx.String(r.options.OnCall(*next.Call)))
		case next.Request != nil:
			_, _, answer, err := askModel(r.options.ModelURL, r.body(*next.Request)) //nolint:bodyclose // askModel has closed it
			must(r.t, err)
			r.expect(next.Answer, answer)
		default:
			for path, content := range next.Done.Files {
				must(r.t, fsx.WriteFile(path, []byte(content), 0o644))
			}
			return next.Done
		}
	}
}

func (r *replay) expect(recorded, got string) {
	if recorded != got {
		r.diverged = true
		r.t.Fatalf("%s:%d: the runner differs from its recording; %s\nrecorded: %s\n     got: %s", recordingOf(r.t), r.played, howToRecord, recorded, got)
	}
}

// body rebuilds a request in the form of OpenAI's chat API.
func (r *replay) body(request request) []byte {
	if request.Context != nil {
		r.context = *request.Context
	}
	r.messages = append(r.messages[:request.Kept], request.Messages...)
	type object = map[string]any
	messages, tools := []object{{"role": "system", "content": r.context.System}}, []object{}
	for _, message := range r.messages {
		messages = append(messages, object{"role": message.Role, "content": message.Text})
	}
	for _, tool := range r.context.Tools {
		tools = append(tools, object{"function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.Parameters}})
	}
	return []byte(jsonx.String(object{"piverify_main": request.Main, "model": request.Model, "messages": messages, "tools": tools}))
}

func (r *replay) Loaded() bool              { return r.loaded }
func (r *replay) SetLimits(pi.Limits)       {}
func (r *replay) Prompt(text string) error  { return r.do("Prompt " + text).err() }
func (r *replay) Bash(command string) error { return r.do("Bash " + command).err() }
func (r *replay) Keys(keys ...string) error { return r.do(fmt.Sprintf("Keys %q", keys)).err() }
func (r *replay) NewSession() error         { return r.do("NewSession").err() }
func (r *replay) Reload() error             { return r.do("Reload").err() }
func (r *replay) Do(word string) error      { return r.do("Do " + word).err() }
func (r *replay) Settle() error             { return r.do("Settle").err() }
func (r *replay) Picture() [][]report.Span  { return nil }
func (r *replay) Screen() string            { return r.do("Screen").Screen }

func (r *replay) Look() (pi.Look, error) {
	result := r.do("Look")
	return pi.Look{Entered: result.Look.Entered}, result.err()
}

func (r *replay) Await(_ time.Duration, holds func(string) bool) error {
	result := r.do("Await")
	r.expect(fmt.Sprint("the screen holds: ", result.err() == nil), fmt.Sprint("the screen holds: ", holds(result.Screen)))
	return result.err()
}

func (r *replay) Close() (pi.End, error) {
	if r.diverged {
		return pi.End{}, nil // the runner is cleaning up after a difference
	}
	result := r.do("Close")
	for path, names := range result.Tools {
		extension := pi.Extension{Path: path}
		for _, name := range names {
			extension.Tools = append(extension.Tools, pi.Tool{Name: name})
		}
		result.End.Snapshot = cmp.Or(result.End.Snapshot, &pi.Snapshot{})
		result.End.Snapshot.Extensions = append(result.End.Snapshot.Extensions, extension)
	}
	if result.End.Look.Entered = result.Look.Entered; result.Hung != nil {
		result.End.Hung = result.Hung
	}
	return *result.End, nil
}
