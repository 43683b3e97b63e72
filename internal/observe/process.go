package observe

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/sandbox"
)

const (
	greeting = "Hello."
	// projectFile is there for the model to read.
	projectFile = "notes.txt"
)

// A process is one Pi, with a home and a scripted model that is content with anything.
type process struct {
	homeOptions sandbox.HomeOptions
	// files are put into the project, or after "~/" into HOME. With git, the project is committed.
	files map[string]string
	git   bool
	// routesProviders has the scripted model answer for the package's providers too.
	routesProviders bool

	*pi.Session
	home   *sandbox.Home
	server *model.Server
	// errors are those that the steps came across. The session adds its own when it ends.
	errors []evidence.Error

	mu sync.Mutex
	// script is the model's next replies to the main agent.
	script []model.Reply
	// offered are the tools of the main agent's requests.
	offered []model.Tool
	// requests are kept only with routesProviders, since those of a long session are large.
	requests []model.Request
}

// An outcome is how a process ended.
type outcome struct {
	pi.End
	offered []model.Tool
	// packages are the real folders of the installs.
	packages []string
	open     string
}

// run is runIn for a fresh home.
func (p *process) run(ctx context.Context, installs []*sandbox.Install, options pi.Options, steps func(*process) error) (outcome, error) {
	home, err := p.newHome(ctx, installs...)
	if err != nil {
		return outcome{}, err
	}
	o, err := p.runIn(ctx, home, options, steps)
	o.open = home.Close()
	return o, err
}

// newHome makes a home with the process's files. The caller must close it.
func (p *process) newHome(ctx context.Context, installs ...*sandbox.Install) (*sandbox.Home, error) {
	p.homeOptions.With = installs[1:]
	home, err := installs[0].NewHome(p.homeOptions)
	if err != nil {
		return nil, err
	}
	for name, content := range p.files {
		if err := fsx.WriteFile(pathIn(home, name), []byte(content), 0o644); err != nil {
			home.Close()
			return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
		}
	}
	if p.git {
		_ = pi.CommitProject(ctx, home, "main") // Users without Git have a plain folder too.
	}
	return home, nil
}

// pathIn returns the path of a file in the project, or after "~/" in HOME.
func pathIn(home *sandbox.Home, name string) string {
	if inHome, found := strings.CutPrefix(name, "~/"); found {
		return filepath.Join(home.Dir, inHome)
	}
	return filepath.Join(home.Project, name)
}

// runIn starts Pi, plays the steps if it loads, and shuts it down.
func (p *process) runIn(ctx context.Context, home *sandbox.Home, options pi.Options, steps func(*process) error) (o outcome, err error) {
	p.home, o.packages = home, home.Packages
	if p.server, err = model.Start(p.reply); err != nil {
		return o, err
	}
	if options.Home, options.ModelURL = p.home, p.server.URL; p.routesProviders {
		options.Setup.BaseURL = p.server.URL
	}
	if p.Session, err = pi.Start(ctx, options); err != nil {
		p.server.Close()
		return o, err
	}
	var stopped error
	if p.Loaded() {
		stopped = steps(p)
	}
	o.End, err = p.Close()
	p.server.Close()
	o.offered, o.Process.Errors = p.offered, append(p.errors, o.Process.Errors...)
	o.Process.CutShort = o.Process.CutShort || stopped != nil && o.Process.End == evidence.Died
	if err == nil && stopped != nil && !pi.Failed(stopped) {
		err = stopped
	}
	return o, err
}

// runPi runs Pi on the inspected install, and adds the process to the evidence.
func (i *inspection) runPi(ctx context.Context, purpose evidence.Purpose, options pi.Options, steps func(*process) error) (outcome, error) {
	options.Timeout = i.timeout
	p := &process{files: map[string]string{projectFile: greeting}}
	o, err := p.run(ctx, []*sandbox.Install{i.install}, options, steps)
	if err == nil {
		o.Process.Purpose = purpose
		i.Processes = append(i.Processes, o.Process)
	}
	return o, err
}

func (i *inspection) lastProcess() *evidence.Process { return &i.Processes[len(i.Processes)-1] }

func (p *process) reply(request model.Request) model.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	reply := model.Reply{Text: "OK."}
	if p.routesProviders {
		p.requests = append(p.requests, request)
	}
	if request.Main {
		if len(request.Tools) > len(p.offered) {
			p.offered = request.Tools
		}
		if len(p.script) > 0 {
			reply, p.script = p.script[0], p.script[1:]
		}
	}
	return reply
}

func (p *process) sent() []model.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// turn plays one turn, in which the model makes these calls.
func (p *process) turn(calls ...model.Call) error {
	p.plan([]model.Reply{{Text: "OK.", Calls: calls}})
	defer p.plan(nil) // The package may have kept the prompt from the model.
	return p.Prompt(greeting)
}

func (p *process) plan(script []model.Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script = script
}

// declined reports whether Pi refused a step and is still running.
func declined(err error) bool {
	_, refused := errors.AsType[*pi.RefusedError](err)
	return refused
}
