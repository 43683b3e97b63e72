package smoke_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

var update = flag.Bool("update", false, "rewrite testdata/recorded from a real Pi")

// A recorder stands between the runner and a real Pi, and writes down what passes.
type recorder struct {
	*pi.Session
	t    *testing.T
	mode pi.Mode
	gone bool

	mu       sync.Mutex
	home     *sandbox.Home
	lines    []string
	files    map[string]string
	sessions []string
	context  requestContext
	messages []model.Message
}

func (r *recorder) start(ctx context.Context, options pi.Options) (smoke.PiSession, error) {
	r.mu.Lock()
	r.home, r.files = options.Home, map[string]string{}
	r.mu.Unlock()
	r.mode = options.Mode
	r.changedFiles()
	call, runner := describeStart(options), options
	if options.ModelURL = r.proxy(runner.ModelURL); options.Setup.BaseURL == runner.ModelURL {
		options.Setup.BaseURL = options.ModelURL
	}
	options.OnEvent = func(event evidence.Event) {
		// Pi's own events are full of times and paths.
		if runner.OnEvent(event); event.Kind != evidence.KindEvent {
			r.add(record{Event: &event})
		}
	}
	options.OnError = func(e evidence.Error) {
		runner.OnError(e)
		r.add(record{Error: &e})
	}
	options.OnDialog = func(dialog evidence.Dialog) pi.Answer {
		answer := runner.OnDialog(dialog)
		r.add(record{Dialog: &dialog, Answer: jsonx.String(answer)})
		return answer
	}
	options.OnCall = func(call evidence.Call) pi.Directive {
		directive := runner.OnCall(call)
		r.add(record{Call: &call, Answer: jsonx.String(directive)})
		return directive
	}
	return r, r.do(call, func(result *done) (err error) {
		r.Session, err = pi.Start(ctx, options)
		result.Loaded = err == nil && r.Loaded()
		return err
	})
}

func (r *recorder) do(call string, work func(*done) error) error {
	r.add(record{Do: call})
	var result done
	err := work(&result)
	if result.setError(err); result.Screen != "" && (r.gone || result.Gone) {
		result.Screen = "Pi's crash report, whose paths are cut at each line's end."
	}
	result.Files, r.gone = r.changedFiles(), result.Gone
	r.add(record{Done: &result})
	return err
}

func (r *recorder) Prompt(text string) error {
	return r.do("Prompt "+text, func(*done) error { return r.Session.Prompt(text) })
}

func (r *recorder) Bash(command string) error {
	return r.do("Bash "+command, func(*done) error { return r.Session.Bash(command) })
}

func (r *recorder) Keys(keys ...string) error {
	return r.do(fmt.Sprintf("Keys %q", keys), func(*done) error { return r.Session.Keys(keys...) })
}

func (r *recorder) NewSession() error {
	return r.do("NewSession", func(*done) error { return r.Session.NewSession() })
}

func (r *recorder) Reload() error {
	return r.do("Reload", func(*done) error { return r.Session.Reload() })
}

func (r *recorder) Do(word string) error {
	return r.do("Do "+word, func(*done) error { return r.Session.Do(word) })
}

func (r *recorder) Settle() error {
	return r.do("Settle", func(*done) error { return r.Session.Settle() })
}

func (r *recorder) Look() (seen pi.Look, err error) {
	err = r.do("Look", func(result *done) (err error) {
		seen, err = r.Session.Look()
		result.Look = &look{Entered: seen.Entered}
		return err
	})
	return seen, err
}

func (r *recorder) Screen() string {
	screen := r.Session.Screen()
	_ = r.do("Screen", func(result *done) error { result.Screen = screen; return nil })
	return screen
}

func (r *recorder) Await(limit time.Duration, holds func(string) bool) error {
	return r.do("Await", func(result *done) error {
		return r.Session.Await(limit, func(screen string) bool { result.Screen = screen; return holds(screen) })
	})
}

func (r *recorder) Close() (end pi.End, err error) {
	err = r.do("Close", func(result *done) (err error) {
		end, err = r.Session.Close()
		result.End, result.Tools, result.Look = new(end), toolsByExtension(end.Snapshot), &look{Entered: end.Look.Entered}
		result.End.Look = pi.Look{}
		result.Hung, _ = errors.AsType[*proc.TimeoutError](end.Hung)
		if result.End.Snapshot = nil; r.mode != pi.Print {
			result.End.Result = proc.Result{} // the runner reads only print mode's output
		}
		return err
	})
	return end, err
}

func toolsByExtension(snapshot *pi.Snapshot) map[string][]string {
	if snapshot == nil {
		return nil
	}
	tools := map[string][]string{}
	for _, extension := range snapshot.Extensions {
		for _, tool := range extension.Tools {
			tools[extension.Path] = append(tools[extension.Path], tool.Name)
		}
	}
	return tools
}

// proxy returns the address of a model that passes each request on to url.
func (r *recorder) proxy(url string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		body, _ := io.ReadAll(incoming.Body)
		response, content, answer, err := askModel(url, body) //nolint:bodyclose // askModel has closed it
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		r.add(record{Request: r.difference(model.ParseRequest(body)), Answer: answer})
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.StatusCode)
		_, _ = w.Write(content)
	}))
	r.t.Cleanup(server.Close)
	return server.URL + "/v1"
}

// fromTheTest finds the lines of a system prompt that the package or a playbook put there. The rest is Pi's own text.
var fromTheTest = regexp.MustCompile(`.*(<name>triage|CANARY).*`)

func (r *recorder) difference(whole model.Request) *request {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := requestContext{System: strings.Join(fromTheTest.FindAllString(whole.System, -1), "\n")}
	for _, tool := range whole.Tools {
		if tool.Name != "ticket_create" {
			tool = model.Tool{Name: tool.Name}
		}
		current.Tools = append(current.Tools, tool)
	}
	change := request{Main: whole.Main, Model: gjson.GetBytes(whole.Raw, "model").Str}
	if jsonx.String(current) != jsonx.String(r.context) {
		change.Context = &current
	}
	for change.Kept < min(len(r.messages), len(whole.Messages)) && r.messages[change.Kept] == whole.Messages[change.Kept] {
		change.Kept++
	}
	change.Messages, r.context, r.messages = whole.Messages[change.Kept:], current, whole.Messages
	return &change
}

// changedFiles returns what has been written since the last call. Of a saved session only its presence matters.
func (r *recorder) changedFiles() map[string]string {
	changed := map[string]string{}
	for _, dir := range []string{r.home.Project, r.home.Dir, filepath.Join(r.home.AgentDir, "sessions")} {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			content, err := os.ReadFile(path)
			if filepath.Ext(path) == ".jsonl" {
				content = nil
			}
			if before, known := r.files[path]; err == nil && (!known || before != string(content)) {
				changed[path], r.files[path] = string(content), string(content)
			}
			return nil
		})
	}
	return changed
}

var (
	sessionFile = regexp.MustCompile(`sessions/[^" ]+\.jsonl`)
	// otherFrame is a stack frame outside the package, in JSON.
	otherFrame = regexp.MustCompile(`\\n +at (?:[^\\"<]|<(?:anonymous|shared)>)*(\\n|")`)
	// screenPath is a path on a screen, which may be cut at any point.
	screenPath = regexp.MustCompile(`\\n/[^\\"]*`)
)

// add writes a record down, with nothing in it that belongs to this machine or this run.
func (r *recorder) add(next record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if next.Event != nil && next.Event.Kind == evidence.KindContext {
		next.Event = &evidence.Event{Kind: evidence.KindContext} // It has Pi's whole prompt, which no scenario reads.
	}
	line := strings.NewReplacer(r.home.Package, "<package>", filepath.Dir(r.home.Dir), "<sandbox>", r.home.Shared(), "<shared>").Replace(jsonx.String(next))
	for otherFrame.MatchString(line) {
		line = otherFrame.ReplaceAllString(line, "$1")
	}
	line = sessionFile.ReplaceAllStringFunc(line, func(file string) string {
		if !slices.Contains(r.sessions, file) {
			r.sessions = append(r.sessions, file)
		}
		return fmt.Sprintf("sessions/%d.jsonl", slices.Index(r.sessions, file)+1)
	})
	line = screenPath.ReplaceAllLiteralString(line, `\n<path>`)
	for _, dir := range append([]string{filepath.Dir(r.home.Shared()), os.TempDir() + "/"}, r.home.Runtime.Read...) {
		if *update && dir != "" && strings.Contains(line, dir) {
			r.t.Errorf("a record names %s: %s", dir, line)
		}
	}
	r.lines = append(r.lines, line)
}

// check fails the test unless the real Pi did what is saved.
func (r *recorder) check() {
	file := recordingOf(r.t)
	if *update {
		must(r.t, fsx.WriteFile(file, []byte(strings.Join(r.lines, "\n")+"\n"), 0o644))
	}
	if diff := cmp.Diff(repeatable(r.t, readLines(r.t, file)), repeatable(r.t, r.lines)); diff != "" {
		r.t.Errorf("Pi no longer gives %s; %s (-saved +real)\n%s", file, howToRecord, diff)
	}
}

// repeatable returns Pi's events, questions and endings, less what differs from run to run: the order
// of calls that run at once, token counts, and how a Pi that hung was stopped. The tests themselves check screens and output.
func repeatable(t *testing.T, lines []string) []string {
	var kept []string
	for _, line := range lines {
		var r record
		must(t, json.Unmarshal([]byte(line), &r))
		switch {
		case r.Do != "" || r.Done != nil && r.Done.End == nil:
			continue
		case r.Done != nil && r.Done.Hung != nil:
			r.Done = &done{Hung: r.Done.Hung}
		case r.Done != nil:
			r.Done.Files = nil
		case r.Event != nil:
			r.Event.Usage = report.Usage{}
		}
		kept = append(kept, jsonx.String(r))
	}
	slices.Sort(kept)
	return kept
}
