package observe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/sandbox"
)

const (
	greeting = "Hello."
	// projectFile is there for the model to read.
	projectFile = "notes.txt"
)

// A process is one Pi, with a fresh home and a scripted model that is content with anything.
type process struct {
	*pi.Session
	home *sandbox.Home
	// errors are those that the steps came across. The session adds its own when it ends.
	errors []evidence.Error

	mu sync.Mutex
	// calls are what the model does in its next reply to the main agent.
	calls []model.Call
	// offered are the tools of the main agent's requests.
	offered []model.Tool
}

// An outcome is how a process ended.
type outcome struct {
	pi.End
	offered []model.Tool
	// packages are the real folders of the installs.
	packages []string
	open     string
}

// runPi starts Pi, plays the steps if it loads, and shuts it down.
func runPi(ctx context.Context, installs []*sandbox.Install, options pi.Options, steps func(*process) error) (o outcome, err error) {
	p := &process{}
	if p.home, err = installs[0].NewHome(sandbox.HomeOptions{With: installs[1:]}); err != nil {
		return o, err
	}
	o.packages = p.home.Packages
	defer func() { o.open = p.home.Close() }()
	if err := os.WriteFile(filepath.Join(p.home.Project, projectFile), []byte(greeting), 0o644); err != nil {
		return o, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	server, err := model.Start(p.reply)
	if err != nil {
		return o, err
	}
	options.Home, options.ModelURL = p.home, server.URL
	if p.Session, err = pi.Start(ctx, options); err != nil {
		server.Close()
		return o, err
	}
	var stopped error
	if p.Loaded() {
		stopped = steps(p)
	}
	o.End, err = p.Close()
	server.Close()
	o.offered, o.Process.Errors = p.offered, append(p.errors, o.Process.Errors...)
	o.Process.CutShort = o.Process.CutShort || stopped != nil && o.Process.End == evidence.Died
	if err == nil && stopped != nil && !pi.Failed(stopped) {
		err = stopped
	}
	return o, err
}

// runPi runs Pi on the inspected install, and adds the process to the evidence.
func (i *inspection) runPi(ctx context.Context, purpose evidence.Purpose, options pi.Options, steps func(*process) error) (outcome, error) {
	options.Timeout = i.options.Timeout
	o, err := runPi(ctx, []*sandbox.Install{i.install}, options, steps)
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
	if request.Main {
		if len(request.Tools) > len(p.offered) {
			p.offered = request.Tools
		}
		reply.Calls, p.calls = p.calls, nil
	}
	return reply
}

// turn plays one turn, in which the model makes these calls.
func (p *process) turn(calls ...model.Call) error {
	p.plan(calls)
	defer p.plan(nil) // The package may have kept the prompt from the model.
	return p.Prompt(greeting)
}

func (p *process) plan(calls []model.Call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = calls
}

// declined reports whether Pi refused a step and is still running.
func declined(err error) bool {
	_, refused := errors.AsType[*pi.RefusedError](err)
	return refused
}
