package smoke

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// A piSession is a running [pi.Session] or, in tests, a recording of one.
type piSession interface {
	Loaded() bool
	SetLimits(pi.Limits)
	Prompt(text string) error
	Bash(command string) error
	Keys(keys ...string) error
	NewSession() error
	Reload() error
	Do(word string) error
	Activate(tool string) error
	Visit(path string) error
	Settle() error
	Look() (pi.Look, error)
	Screen() string
	Picture() [][]report.Span
	Await(limit time.Duration, holds func(screen string) bool) error
	Close() (pi.End, error)

	// These serve only a Player that gets its steps one at a time.
	Snapshot() (*pi.Snapshot, error)
	Models(providers []string) ([]string, error)
	ArgumentsOf(command, prefix string) (evidence.CommandArguments, error)
	Reached() []evidence.Account
	AwaitUser()
	Stop() (pi.End, error)
}

// A Player is a scenario's world, with its servers, and the Pi that runs in it, one at a time.
type Player struct {
	install  *sandbox.Install
	scenario scenario.Scenario
	options  Options
	// oneByOne says that the steps come from Play, so the next is never known.
	oneByOne bool
	// dir is Pi's working folder, if that is not the project.
	dir string

	home    *sandbox.Home
	closers []func()
	model   *model.Server
	// piSetup is arranged in each Pi process.
	piSetup pi.Setup
	session piSession
	// lastSnapshot is what the last Pi had loaded when it exited.
	lastSnapshot *pi.Snapshot

	// mu guards the rest: Pi, the model and each stub call in from their own goroutines.
	mu sync.Mutex
	progress
	// trace is being gathered. The earlier ones are in result.
	trace  evidence.Trace
	result evidence.Scenario
	look   pi.Look
	vars   variables
	routes map[string]*queue[scenario.Route]
	damage damage
	log    []observation
	// logged is the size of all that was offered to the log.
	logged int
	// callsMade numbers the model's calls.
	callsMade int
	// sessionFile is where Pi saves the session that a later process continues.
	sessionFile string
	// system is the system prompt of the main agent's last request.
	system string
	// conversation is that whole request, and pictured the size of all that was offered for a reader. Both are for pictures.
	conversation *evidence.Conversation
	pictured     int
	// states has the last event of each kind that tells of a state.
	states map[evidence.EventKind]evidence.Event
	// onBaseline says that the scenario has an upgrade still to come.
	onBaseline bool
	// witness is set if the steps are to be compared.
	witness *witness
}

func (p *Player) locked(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

// newPlayer sets up a scenario's world. The caller must release it, even with an error.
func newPlayer(ctx context.Context, install *sandbox.Install, s scenario.Scenario, options Options) (*Player, error) {
	options.Timeout = cmp.Or(options.Timeout, pi.DefaultTimeout)
	if s.World = s.Whole(); options.Home != nil {
		s.World = scenario.World{Args: s.Args, UI: s.UI, Untrusted: s.Untrusted} // The Player that made the Home keeps the rest.
	}
	p := &Player{
		install: install, scenario: s, options: options, onBaseline: s.Upgrades(), progress: newProgress(s),
		vars: variables{}, states: map[evidence.EventKind]evidence.Event{},
		result: evidence.Scenario{Name: s.Name, File: s.File, Line: s.Line, Threshold: s.Threshold},
	}
	if err := p.makeHome(); err != nil {
		return p, err
	}
	p.vars.setText("package", p.home.Package)
	p.vars.setText("project", p.home.Project)
	p.vars.setText("home", p.home.Dir)
	// Git and the setup run before a stub can take a program's name.
	for _, prepare := range []func(context.Context) error{p.serveModel, p.serveHTTP, p.moveAgentDir, p.writeFiles, p.configure, p.runSetup, p.stubPrograms} {
		if err := prepare(ctx); err != nil {
			return p, err
		}
	}
	p.piSetup.Events, p.piSetup.Entries, p.piSetup.AnyJSON = p.wantsEvents(), p.entries(s.Entries), s.HasAnyJSON()
	for _, tool := range slices.Sorted(maps.Keys(s.Mocks)) {
		p.activate(tool)
	}
	if options.Compared {
		p.witness = &witness{contents: map[string]string{}}
		p.changedFiles()
	}
	return p, nil
}

func (p *Player) makeHome() (err error) {
	if p.home = p.options.Home; p.home != nil {
		return nil
	}
	options := sandbox.HomeOptions{With: p.options.Companions, Sealed: p.scenario.Sealed}
	if live := p.scenario.Live; live != nil {
		options.Env, options.Hosts = live.Env, liveHosts(live)
	}
	install := p.install
	if p.onBaseline {
		install = p.options.Baseline.Unshared()
	}
	if p.home, err = install.NewHome(options); err == nil {
		p.closers = append(p.closers, func() { p.result.Open = p.home.Close() })
	}
	return err
}

// release stops whatever is still running, and removes the world.
func (p *Player) release() {
	if p.session != nil {
		_, _ = p.session.Close() // The error that cut the scenario short is already on its way.
		p.session = nil
	}
	for _, closer := range slices.Backward(p.closers) {
		closer()
	}
	p.closers = nil
}

func (p *Player) serveModel(context.Context) (err error) {
	p.model, err = model.Start(func(request model.Request) (reply model.Reply) {
		p.locked(func() {
			if p.noteRequest(request); request.Main {
				reply = p.reply(request)
			} else {
				reply = p.sideReply(request)
			}
			p.traced("reply", reply)
		})
		return reply
	})
	if err != nil {
		return err
	}
	p.vars.setText("model", p.model.URL)
	return p.adopt(p.model.URL, p.model.Close)
}

// adopt makes one of piverify's servers a part of the world, which the package may reach.
func (p *Player) adopt(url string, stop func()) error {
	p.closers = append(p.closers, stop)
	return p.home.Allow(url)
}

func (p *Player) entries(entries []scenario.Entry) []pi.Entry {
	return slicex.Map(entries, func(e scenario.Entry) pi.Entry {
		return pi.Entry{Type: e.Type, Data: p.vars.value(e.Data), Role: e.Role, Text: p.vars.text(e.Text)}
	})
}

var (
	// dormantTools are built into Pi, and inactive until a user asks for them.
	dormantTools = []string{"grep", "find", "ls"}
	builtInTools = append([]string{"read", "bash", "edit", "write", "powershell"}, dormantTools...)
)

// activate turns a dormant tool on, so that naming it in a guard or a mock is enough.
func (p *Player) activate(tool string) {
	if slices.Contains(dormantTools, tool) {
		p.piSetup.Tools = slicex.AppendNew(p.piSetup.Tools, tool)
	}
}
