package smoke

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A driver decides what the model, the tools and the user do in a scenarioEnv.
// Its methods are called with the run's lock held.
type driver interface {
	reply() model.Reply
	decide(pi.Call) pi.Directive
	answer(pi.Dialog) pi.Answer
	observe(pi.Event)
}

// A piSession is a running [pi.Session] or, in tests, a recording of one.
type piSession interface {
	Loaded() bool
	SetTimeout(time.Duration)
	Prompt(text string) error
	Bash(command string) error
	Keys(keys ...string) error
	NewSession() error
	Reload() error
	Do(evidence.Word) error
	Settle() error
	Screen() string
	Picture() [][]report.Span
	Await(limit time.Duration, holds func(screen string) bool) error
	Close() (pi.End, error)
}

// A scenarioEnv is one prepared HOME with its servers, and the Pi that runs in it, one at a time.
type scenarioEnv struct {
	*scenarioRun
	driver   driver
	home     *sandbox.Home
	closers  []func()
	modelURL string
	// piSetup is arranged in each Pi process.
	piSetup pi.Setup
	session piSession

	// The run's lock guards the rest.
	vars variables
	log  []observation
	// logged is the size of all that was offered to the log.
	logged int
	// callsMade numbers the model's calls.
	callsMade int
	// sessionFile is where Pi saves the session that a later process continues.
	sessionFile string
	// states has the last word on each subject that is a state.
	states map[pi.Kind]json.RawMessage
}

// enterSession keeps the last saved session, for a later process to resume.
func (s *scenarioEnv) enterSession(file string) {
	if file != s.sessionFile && fsx.Exists(s.sessionFile) {
		s.piSetup.Earlier = s.sessionFile
	}
	s.sessionFile = file
}

// newEnv sets up a scenarioEnv. The caller must close it.
func (r *scenarioRun) newEnv(ctx context.Context, d driver) (*scenarioEnv, error) {
	options := sandbox.HomeOptions{With: r.options.Companions}
	if live := r.scenario.Live; live != nil {
		options.Env, options.Hosts = live.Env, live.hosts()
	}
	install := r.install
	if r.onBaseline {
		install = r.options.Baseline.Unshared()
	}
	home, err := install.NewHome(options)
	if err != nil {
		return nil, err
	}
	s := &scenarioEnv{scenarioRun: r, driver: d, home: home, vars: variables{}, states: map[pi.Kind]json.RawMessage{}}
	if r.options.Timeline && r.timeline == nil {
		r.timeline = &pi.Timeline{Mask: home.Mask}
	}
	s.piSetup.Watch, s.piSetup.Events = true, r.wantsEvents()
	s.vars.setText("package", home.Package)
	s.vars.setText("project", home.Project)
	s.vars.setText("home", home.Dir)
	// Git and the setup run before a stub can take a program's name.
	for _, prepare := range []func() error{
		s.serveModel, s.serveHTTP, s.writeFiles, func() error { return s.commit(ctx) }, s.configure, func() error { return s.runSetup(ctx) }, s.stubPrograms,
	} {
		if err := prepare(); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *scenarioEnv) close() {
	if s.session != nil {
		_, _ = s.session.Close() // the error that cut the run short is already on its way
	}
	for _, closer := range s.closers {
		closer()
	}
	open := s.home.Close()
	s.locked(func() { s.result.Open = cmp.Or(s.result.Open, open) })
}

// launch describes one Pi process.
type launch struct {
	mode        Mode
	dir, prompt string
}

func (s *scenarioEnv) start(ctx context.Context, how launch) error {
	options := pi.Options{
		Home: s.home, Mode: pi.Mode(how.mode), Dir: how.dir, Prompt: how.prompt, Timeout: max(s.options.Timeout, s.scenario.Timeout),
		Size:     proc.Size{Columns: cmp.Or(s.scenario.Columns, 80), Rows: cmp.Or(s.scenario.Rows, 24)},
		ModelURL: s.modelURL, Model: s.scenario.Provider,
		OnEvent: func(event pi.Event) { s.locked(func() { s.note(event) }) },
		OnDialog: func(dialog pi.Dialog) (answer pi.Answer) {
			s.locked(func() { answer = s.driver.answer(dialog) })
			return answer
		},
		OnCall: func(call pi.Call) (directive pi.Directive) {
			s.locked(func() { directive = s.driver.decide(call) })
			return directive
		},
	}
	s.locked(func() {
		s.keep(observation{subject: processes, name: string(how.mode)}, 0)
		options.Args, options.Setup = s.args(), new(s.piSetup)
		if live := s.scenario.Live; live != nil {
			options.Model, options.Live = s.options.Live, true
			options.Setup.Requests = new(live.turns() - s.result.Usage.Turns)
		}
	})
	session, err := s.startSession(ctx, options)
	if err != nil {
		return err
	}
	s.session = session
	s.session.SetTimeout(s.stepTimeout())
	s.piSetup.Entries = nil // they are now part of the session
	s.result.Reached.Terminal = s.result.Reached.Terminal || how.mode == TUI
	return nil
}

func (s *scenarioEnv) args() []string {
	args := s.vars.texts(s.scenario.Args)
	if s.sessionFile != "" && fsx.Exists(s.sessionFile) {
		args = append(args, "--session", s.sessionFile)
	}
	// This one release asks about trust and has no setting for the answer.
	if s.home.Runtime.Version == "0.79.0" {
		args = append(args, map[bool]string{true: "--approve", false: "--no-approve"}[s.scenario.Trust])
	}
	return args
}

// stop ends Pi, if it is running, and keeps how it went.
func (s *scenarioEnv) stop() (pi.End, error) {
	if s.session == nil {
		return pi.End{}, nil
	}
	end, err := s.session.Close()
	s.session = nil
	if end.Process.Purpose = evidence.ForScenario; err == nil {
		s.locked(func() { s.result.Processes = append(s.result.Processes, end.Process) })
	}
	return end, err
}

func (s *scenarioEnv) serveModel() error {
	server, err := model.Start(func(request model.Request) (reply model.Reply) {
		s.locked(func() {
			s.noteRequest(request)
			if request.Main {
				reply = s.driver.reply()
			} else {
				reply = s.sideReply(request)
			}
			s.traced("reply", reply)
		})
		return reply
	})
	if err != nil {
		return err
	}
	s.closers, s.modelURL = append(s.closers, server.Close), server.URL
	s.vars.setText("model", server.URL)
	return s.home.Allow(server.URL)
}

func (s *scenarioEnv) traced(kind string, data any) {
	s.trace.add(kind, data, s.home.Mask)
}

func (s *scenarioEnv) entries(entries []Entry) []pi.Entry {
	return mapped(entries, func(e Entry) pi.Entry {
		return pi.Entry{Type: e.Type, Data: s.vars.value(e.Data), Role: e.Role, Text: s.vars.text(e.Text)}
	})
}

var (
	// dormantTools are built into Pi, and inactive until a user asks for them.
	dormantTools = []string{"grep", "find", "ls"}
	builtInTools = append([]string{"read", "bash", "edit", "write", "powershell"}, dormantTools...)
)

// activate turns a dormant tool on, so that naming it in a guard or a mock is enough.
func (s *scenarioEnv) activate(tool string) {
	if slices.Contains(dormantTools, tool) && !slices.Contains(s.piSetup.Tools, tool) {
		s.piSetup.Tools = append(s.piSetup.Tools, tool)
	}
}
